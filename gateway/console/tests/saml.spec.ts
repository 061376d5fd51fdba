import { spawn } from "node:child_process";
import { existsSync, readlinkSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

import { bodyOf, gatewayUrl } from "./support/api";
import { expect, test } from "./support/fixtures";
import { freeOrigin } from "./support/gateway";

const { XDG_CACHE_HOME = join(homedir(), ".cache") } = process.env;
const { PACKAGE_GATEWAY_TOOLS = join(XDG_CACHE_HOME, "package-gateway/tools") } = process.env;
const PYTHON = join(PACKAGE_GATEWAY_TOOLS, "bin/python-pysaml2");
const PROVIDER = resolve(import.meta.dirname, "../../../e2e/src/identity/saml.py");

test("a SAML sign-in survives the provider's cross-site post", async ({ page, api, refusals }) => {
  test.skip(!existsSync(PYTHON), "pysaml2 is not installed");
  refusals.push(401);
  const cwd = test.info().outputPath();
  const ours = await (await fetch(`${gatewayUrl()}api/auth/saml/portal/metadata`)).text();
  const scene = { subject: "1", email: "portal@example.com", serviceProviders: [ours] };
  await mkdir(cwd, { recursive: true });
  await writeFile(join(cwd, "scene.json"), JSON.stringify(scene));

  // To a browser, `localhost` is another site than the gateway's 127.0.0.1.
  const { port } = new URL(await freeOrigin());
  const url = `http://localhost:${port}/metadata`;
  const provider = spawn(readlinkSync(PYTHON), [PROVIDER, "localhost", port, "scene.json"], {
    cwd,
    stdio: "ignore",
  });
  try {
    await expect(() => fetch(url)).toPass({ timeout: 60_000 });
    const saml = await bodyOf(
      api.POST("/api/admin/sso-providers/saml-metadata", { body: { url } }),
    );
    const { id } = await bodyOf(
      api.POST("/api/admin/sso-providers", {
        body: { key: "portal", name: "Portal", type: "saml", allowedDomains: ["*"], saml },
      }),
    );

    await page.goto("tokens");
    await page.getByRole("link", { name: "Continue with Portal" }).click();
    await expect(page.getByText(scene.email).first()).toBeVisible();
    await expect(page).toHaveURL(`${gatewayUrl()}tokens`);
    await api.DELETE("/api/admin/sso-providers/{id}", { params: { path: { id } } });
  } finally {
    provider.kill();
  }
});
