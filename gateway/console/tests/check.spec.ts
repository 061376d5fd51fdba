import { bodyOf } from "./support/api";
import { expect, inspect, test } from "./support/fixtures";
import { newDeveloper } from "./support/people";

test("a fix in a cooldown is asked for in one step, and a deleted exception shows", async ({
  page,
  api,
  signInAs,
}) => {
  const email = "clocks@example.com";
  await newDeveloper(api, email);
  await signInAs(email);
  const said = /1\.0\.0 has CVE-2025-900001, and its fix, 1\.0\.1, is in a cooldown/;
  await page.goto("lockfile");
  const packages = { "": {}, "node_modules/tide-clock": { version: "1.0.0" } };
  await page.getByLabel("Lockfile", { exact: true }).setInputFiles({
    name: "package-lock.json",
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify({ lockfileVersion: 3, packages })),
  });
  await expect(page.getByRole("row", { name: "tide-clock" })).toContainText(said);
  await expect(page.getByRole("button", { name: "Ask for 1 fix early" })).toBeVisible();

  await page.goto("check?ecosystem=npm&package=tide-clock&version=1.0.0");
  await expect(page.getByText(said).first()).toBeVisible();
  await inspect(page, "check with a fix in a cooldown");
  await page.getByRole("button", { name: "Ask for 1.0.1 early" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(/tide-clock 1\.0\.1.*Three-day cooldown/);
  await dialog.getByRole("button", { name: "Send request" }).click();
  await expect(page.getByText("You asked for 1.0.1 early")).toBeVisible();

  const query = { search: "tide-clock" };
  const { items } = await bodyOf(api.GET("/api/waiver-requests", { params: { query } }));
  const params = { path: { id: items[0]?.id ?? "" } };
  const approved = await bodyOf(api.POST("/api/waiver-requests/{id}/approve", { params }));
  await page.goto("check?ecosystem=npm&package=tide-clock&version=1.0.1");
  await expect(page.getByText("Exception ends")).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText(approved.exceptionId ?? "");

  await api.DELETE("/api/admin/exceptions/{id}", {
    params: { path: { id: approved.exceptionId ?? "" } },
  });
  const revoked = /Revoked.*Its exception was deleted/;
  await page.goto("waivers");
  await expect(page.getByRole("row", { name: "tide-clock" })).toContainText(revoked);
  await signInAs("security");
  await page.goto("admin/waivers?status=approved");
  await expect(page.getByRole("article", { name: "tide-clock" })).toContainText(revoked);
  await inspect(page, "revoked waiver");
});

test("an allowed version names its file that is blocked", async ({ page, signInAs }) => {
  const reason = /its file tides-1.0.0-py3-none-any.whl is blocked by policy .Three-day cooldown/;
  await signInAs("developer");
  await page.goto("check?ecosystem=pypi&package=tides&version=1.0.0");
  const heading = page.getByRole("heading", { name: "tides 1.0.0" });
  const verdict = page.locator("section").filter({ has: heading });
  for (const place of [verdict, page.getByRole("row", { name: /1\.0\.0/ })]) {
    await expect(place.getByText("Allowed", { exact: true })).toBeVisible();
    await expect(place.getByText(reason)).toBeVisible();
  }
  await expect(verdict).toContainText(/old enough at \d+ \w+ \d{4}, [\d:]+ UTC/);
  await expect(verdict.getByRole("button", { name: "Request a waiver" })).toBeVisible();
  await inspect(page, "check with a blocked file");
});
