import { readFile } from "node:fs/promises";

import { expect, inspect, test } from "../support/fixtures";

test("a build's inventory says what is known against it, and exports", async ({
  page,
  signInAs,
}) => {
  await signInAs("auditor");
  await page.goto("admin/inventory");
  await expect(page.getByText("Installs from a client's own cache")).toBeVisible();
  await page.getByLabel("Project").fill("acme/storefront");
  await expect(page).toHaveURL(/project=acme/);
  await page.getByRole("checkbox", { name: "Only malware and vulnerable" }).click();
  await expect(page.getByRole("row", { name: "express" })).toHaveCount(0);
  const row = page.getByRole("row", { name: "axios" });
  await expect(row).toContainText(/MIT.*High 7\.2.*CVE-2021-3749/);

  await row.click();
  await expect(page.getByRole("dialog")).toContainText(/SHA-256 [0-9a-f]{64}.*Fixed in 0\.21\.2/);
  await inspect(page, "inventory release");
  await page.keyboard.press("Escape");

  await page.getByRole("button", { name: "Export" }).click();
  const saved = page.waitForEvent("download");
  await page.getByRole("menuitem", { name: "CycloneDX" }).click();
  const bill = await readFile(await (await saved).path(), "utf8");
  expect(bill).toContain("pkg:npm/axios@0.21.1");
  expect(bill).not.toContain("pkg:npm/express");

  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto("admin/inventory?metadata=pr_number%3D482");
  await expect(row).toBeVisible();
  await inspect(page, "inventory of a build");
  await page.goto("admin/inventory?metadata=pr_number%3D0");
  await expect(page.getByText("Nothing matches")).toBeVisible();
});
