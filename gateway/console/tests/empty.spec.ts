import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { sections } from "@/pages/routes";

import { PEOPLE, registryUrl } from "./support/api";
import { expect, inspectLayout, test } from "./support/fixtures";
import { startGateway } from "./support/gateway";
import { signInByForm } from "./support/people";

const NOTHING_LOADED = {
  OSV_URL: "off",
  EPSS_URL: "off",
  KEV_URL: "off",
  ARTIFACT_CACHE_ENABLED: "false",
};

test.use({
  baseURL: async ({}, provide) => {
    const folder = await mkdtemp(join(tmpdir(), "console-"));
    try {
      // Under root, PostgreSQL runs as another user.
      await chmod(folder, 0o755);
      const gateway = await startGateway(folder, registryUrl(), NOTHING_LOADED);
      await provide(gateway.url);
      await gateway.stop();
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  },
});

test("every page opens cleanly on a gateway that holds nothing", async ({ page }) => {
  await page.goto("sign-in");
  await signInByForm(page, PEOPLE.security);
  for (const { path, link } of sections.flatMap((section) => section.pages)) {
    if (!link) continue;
    const named = { name: link.label, exact: true };
    await page.setViewportSize({ width: 1360, height: 900 });
    await page.getByRole("navigation").getByRole("link", named).click();
    await expect(page.getByRole("heading", { level: 1, ...named })).toBeVisible();
    await inspectLayout(page, `${path} empty`);
    await expect.soft(page.getByRole("main")).not.toContainText(/NaN|undefined|Try again/);
    await page.setViewportSize({ width: 390, height: 844 });
    await inspectLayout(page, `${path} empty phone`);
  }
});
