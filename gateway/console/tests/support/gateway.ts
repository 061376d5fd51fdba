import { spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join, resolve } from "node:path";

import { expect } from "@playwright/test";

import { PASSWORD, PEOPLE } from "./api";
import { writeFeeds } from "./feeds";
import { listenOnLoopback } from "./registry";

const WORKSPACE = resolve(import.meta.dirname, "../../../..");
const REMOTES = [
  "npm",
  "pypi/simple",
  "go",
  "maven",
  "nuget/v3/index.json",
  "cargo",
  "composer",
  "rubygems",
];

export function builtProgram(): string {
  const { E2E_BIN_DIR, CARGO_TARGET_DIR = "target" } = process.env;
  return resolve(WORKSPACE, E2E_BIN_DIR ?? join(CARGO_TARGET_DIR, "debug"), "package-gateway");
}

export async function freeOrigin(): Promise<string> {
  const probe = createServer();
  const origin = await listenOnLoopback(probe);
  await once(probe.close(), "close");
  return origin;
}

async function settings(folder: string, url: URL, registry: string) {
  const { PATH, CONSOLE_DIR } = process.env;
  const remotes = REMOTES.map((path): [string, string] => [
    `DEFAULT_REMOTE_${path.replace(/\/.*/, "").toUpperCase()}`,
    `${registry}/${path}${path.endsWith(".json") ? "" : "/"}`,
  ]);
  await mkdir(join(folder, "cache"));
  await mkdir(join(folder, "tokens"));
  await writeFile(join(folder, "tokens", "127.0.0.1"), "a-token");
  return {
    PATH,
    CONSOLE_DIR: CONSOLE_DIR && resolve(CONSOLE_DIR),
    HOME: folder,
    DATA_DIR: join(folder, "data"),
    LISTEN_ADDR: url.host,
    PUBLIC_URL: url.href,
    REPLICA_NAME: "gateway-0",
    ADMIN_EMAIL: PEOPLE.security,
    ADMIN_PASSWORD: PASSWORD,
    // As after an upgrade: the seed writes the policies, and the console offers the baseline.
    STARTER_POLICIES: "false",
    JOB_MAX_ATTEMPTS: "1",
    ARTIFACT_CACHE_DIR: join(folder, "cache"),
    ARTIFACT_CACHE_ENABLED: "true",
    ARTIFACT_CACHE_MAX_SIZE_GB: "2",
    UPSTREAM_TOKEN_DIR: join(folder, "tokens"),
    // Whatever a test types into a form, a call beyond loopback ends at the stand-in.
    HTTP_PROXY: registry,
    HTTPS_PROXY: registry,
    NO_PROXY: "127.0.0.1,localhost",
    ...Object.fromEntries(remotes),
    ...(await writeFeeds(join(folder, "feeds"))),
  };
}

/** Starts the built gateway on its private PostgreSQL, under a path prefix. */
export async function startGateway(folder: string, registry: string, otherSettings = {}) {
  const url = new URL("/packages/", await freeOrigin());
  const log = createWriteStream(join(folder, "gateway.log"));
  await once(log, "open");
  const child = spawn(builtProgram(), ["serve"], {
    env: { ...(await settings(folder, url, registry)), ...otherSettings },
    stdio: ["ignore", log, log],
  });
  await once(child, "spawn");
  const ended = once(child, "exit");
  async function stop(): Promise<void> {
    child.kill();
    await ended;
  }

  const isReady = () =>
    fetch(new URL("readyz", url)).then(
      ({ ok }) => ok,
      () => false,
    );
  try {
    await expect
      .poll(async () => child.exitCode !== null || isReady(), {
        timeout: 120_000,
        intervals: [200],
      })
      .toBe(true);
    const page = await (await fetch(url)).text();
    if (!page.startsWith("<!doctype html>")) throw new Error(page);
  } catch (cause) {
    await stop();
    throw new Error(
      `The gateway serves no console. Its log:\n${await readFile(log.path, "utf8")}`,
      { cause },
    );
  }
  return { url: url.href, stop };
}
