/** What is typed is saved as it was meant, or refused in the words of whoever typed it. */

import { bodyOf } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import { newDeveloper } from "../support/people";
import { button, choose, dialog, expectRefused, field, fill, finish, remove } from "./controls";

test.beforeEach(async ({ signInAs, refusals }) => {
  refusals.push(400);
  await signInAs("security");
});

test("a number is saved as it was typed, or not at all", async ({ page, api }) => {
  const overrides = async () => (await bodyOf(api.GET("/api/artifact-cache/status"))).overrides;
  await page.goto("admin/cache");
  for (const [name, typed, fault] of [
    ["Expire after storing (days)", "0.5", /^Must be a whole number/],
    ["Largest file stored (MB)", "1.5", /^Must be a whole number/],
    ["Size per pod (GB)", "1,5", /^Must be a number/],
    ["Files per pod", "9999999999", /^Is too large/],
  ] as const) {
    const input = field(page, name);
    await input.pressSequentially(`${typed}\n`);
    await expectRefused(input, fault);
    await expect(input).toHaveValue(typed);
    await input.clear();
  }
  expect(Object.values(await overrides()).filter((value) => value !== null)).toEqual([]);

  await field(page, "Size per pod (GB)").pressSequentially("1,000\n");
  await expect.poll(overrides).toMatchObject({ maxSizeGb: 1000 });
  await api.PUT("/api/artifact-cache/settings", { body: { maxSizeGb: null } });
});

test("ids with spaces between them are saved one by one", async ({ page, api }) => {
  await page.goto("admin/policies/new");
  await fill(page, { Name: "Two advisories " });
  await choose(field(page, "Kind of rule"), "Named advisories");
  await fill(page, { Advisories: "CVE-2021-44228 CVE-2021-44906;" });
  await field(page, "Advisories").blur();
  await button(page, "Create policy").click();
  await expect(button(page, "Save policy")).toBeVisible();
  const params = { path: { id: page.url().split("/").at(-1) ?? "" } };
  const saved = await bodyOf(api.GET("/api/admin/policies/{id}", { params }));
  await api.DELETE("/api/admin/policies/{id}", { params });
  expect(saved).toMatchObject({
    name: "Two advisories",
    conditions: { advisories: ["CVE-2021-44228", "CVE-2021-44906"] },
  });
});

test("a pattern is trimmed, refused in capitals, and questioned if it is *", async ({ page }) => {
  await page.goto("admin/namespaces");
  await button(page, "Reserve names").click();
  await fill(page, { Pattern: "@ACME/*" });
  await button(page, "Save").click();
  await expectRefused(field(page, "Pattern"), /would leave @acme\/\* open/);

  await fill(page, { Pattern: "*" });
  await button(page, "Save").click();
  await expect(dialog(page)).toContainText("everyone else’s npm packages");
  await expect(page.getByRole("checkbox", { name: /^Block those public/ })).toBeFocused();
  await inspect(page, "dialog sweeping pattern");

  await fill(page, { Pattern: " @pasted/* " });
  await finish(page, "Save");
  await remove(page, "@pasted/*", "Release");
});

test("a refusal that has no input beside it is a sentence", async ({ page }) => {
  await page.goto("check?ecosystem=npm&package=lodash&version=four");
  await expect(page.getByRole("alert")).toHaveText(/^"four" is not a valid npm version/);
  await page.goto("lockfile");
  const manifest = { name: "package.json", mimeType: "text/plain", buffer: Buffer.from("{}") };
  await page.getByLabel("Lockfile", { exact: true }).setInputFiles(manifest);
  await expect(page.getByRole("alert")).toHaveText(/^The file is a manifest.*package-lock\.json/);
});

test("a reason keeps its lines, and a long link in it moves no button", async ({
  page,
  api,
  signInAs,
}) => {
  const email = "wordy@example.com";
  const developer = (await newDeveloper(api, email)).api;
  const reason = `Needed for the release.\nhttps://tickets.example/${"a1".repeat(150)}`;
  const body = { ecosystem: "npm", packageName: "chalk", version: "5.6.1", reason } as const;
  const { id } = await bodyOf(developer.POST("/api/waiver-requests", { body }));
  const shown = () => page.getByText("Needed for the release.").innerText();

  await page.goto("admin/waivers");
  expect(await shown()).toBe(reason);
  const request = page.getByRole("article").filter({ hasText: email });
  await request.scrollIntoViewIfNeeded();
  await expect(button(request, "Approve")).toBeInViewport({ ratio: 1 });
  await signInAs(email);
  await page.goto("waivers");
  expect(await shown()).toBe(reason);
  await expect(button(page, "Withdraw")).toBeInViewport({ ratio: 1 });
  await developer.DELETE("/api/waiver-requests/{id}", { params: { path: { id } } });
});
