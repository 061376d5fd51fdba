import { apiWith, bodyOf, download } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import {
  act,
  button,
  expectRefused,
  field,
  fill,
  finish,
  remove,
  row,
  shownCode,
} from "./controls";

test.beforeEach(async ({ signInAs, refusals }) => {
  refusals.push(400);
  await signInAs("security");
});

test("a user is invited, changed and deleted", async ({ page }) => {
  const email = "newcomer@example.com";
  await page.goto("admin/users");
  await button(page, "Invite").click();
  await fill(page, { "E-mail address": "newcomer" });
  await page.keyboard.press("Enter");
  await expectRefused(field(page, "E-mail address"), /\w/);
  await fill(page, { "E-mail address": email });
  await inspect(page, "dialog invitation");
  await finish(page, "Invite");
  const firstLink = await shownCode(page);
  expect(firstLink).toContain("set-password#");
  await finish(page, "Done");

  await expect(row(page, email)).toContainText("Invited");
  await act(page, email, "Invite again");
  await finish(page, "Make the link");
  expect(await shownCode(page)).not.toBe(firstLink);
  await finish(page, "Done");

  await act(page, email, "Change role");
  await page.getByRole("radio", { name: "Auditor" }).check();
  await finish(page, "Save");
  await act(page, email, "Disable");
  await finish(page, "Disable");
  await expect(row(page, email)).toContainText(/Auditor.*Disabled/);
  await act(page, email, "Enable");
  // Disabling them ended their link.
  await expect(row(page, email)).toContainText("Invitation expired");
  await remove(page, email);
});

test("a service account's key mints until it is rotated, and its token is revoked", async ({
  page,
}) => {
  const body = { name: "docs #7", expiresIn: "1h" };
  const mint = (key: string) => bodyOf(apiWith(key).POST("/api/admin/ci-tokens", { body }));
  await page.goto("admin/service-accounts");
  await button(page, "New service account").click();
  await fill(page, { Name: "docs" });
  await finish(page, "Create");
  const firstKey = await shownCode(page);
  await inspect(page, "dialog key");
  await finish(page, "Done");

  await act(page, "docs", "Rename");
  await fill(page, { Name: "docs-site" });
  await finish(page, "Save");
  const leaked = await mint(firstKey);
  await act(page, "docs-site", "Rotate key");
  await page.getByRole("radio", { name: "At once" }).check();
  await page.getByRole("checkbox", { name: "Revoke its CI tokens too" }).check();
  await inspect(page, "dialog rotation");
  await finish(page, "Rotate");
  expect((await download(leaked.token, "react@19.1.0")).status).toBe(401);
  const { token } = await mint(await shownCode(page));
  await expect(mint(firstKey)).rejects.toThrow(/"status":401/);

  await page.goto("admin/ci-tokens");
  await expect(row(page, "docs #7")).toContainText("docs-site");
  await remove(page, "docs #7", "Revoke");
  expect((await download(token, "react@19.1.0")).status).toBe(401);
  await page.goto("admin/service-accounts");
  await remove(page, "docs-site");
});
