import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { gatewayUrl } from "./api";

export interface Outcome {
  succeeded: boolean;
  output: string;
}

export function npmrcFor(token: string): string {
  const registry = `${gatewayUrl()}npm/default/`;
  return `registry=${registry}\n${registry.replace("http:", "")}:_authToken=${token}\n`;
}

/** Runs the real npm in `project`, with no configuration but `npmrc`. */
export async function npmInstall(
  project: string,
  npmrc: string,
  ...specs: string[]
): Promise<Outcome> {
  await mkdir(project, { recursive: true });
  await writeFile(join(project, "package.json"), "{}");
  await writeFile(join(project, ".npmrc"), npmrc);
  const flags = ["--no-audit", "--no-fund", "--no-update-notifier", "--noproxy=127.0.0.1"];
  const env = { PATH: process.env.PATH, HOME: project };
  return new Promise((resolve) => {
    execFile("npm", ["install", ...flags, ...specs], { cwd: project, env }, (error, out, err) =>
      resolve({ succeeded: !error, output: out + err }),
    );
  });
}
