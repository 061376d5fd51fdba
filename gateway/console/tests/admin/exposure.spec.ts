import { accountOf, apiWith, bodyOf, download } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import { button, choose, exportedLines, field, fill, finish, press, row } from "./controls";

test.beforeEach(({ signInAs }) => signInAs("security"));

test("new malware that was served shows on the dashboard until it is acknowledged", async ({
  page,
  api,
}) => {
  const who = "payments@example.com";
  expect((await download((await accountOf(who)).registryToken, "chalk@5.3.0")).status).toBe(200);
  const body = {
    ecosystem: "npm",
    packageName: "chalk",
    version: "5.3.0",
    reason: "Sends wallet addresses to a stranger.",
  } as const;
  const { id } = await bodyOf(api.POST("/api/admin/malicious-packages", { body }));
  const alerts = async () => (await bodyOf(api.GET("/api/admin/exposure/alerts"))).items;
  await expect
    .poll(alerts, { timeout: 60_000 })
    .toContainEqual(expect.objectContaining({ packageName: "chalk" }));

  await page.goto("admin/dashboard");
  const alert = page.getByRole("alert").filter({ hasText: "chalk 5.3.0" });
  await expect(alert).toContainText(who);
  await inspect(page, "dashboard with an exposure");
  await api.DELETE("/api/admin/malicious-packages/{id}", { params: { path: { id } } });
  await alert.getByRole("link", { name: "See who has it" }).click();
  const served = page.getByRole("table", { name: "Served to" });
  await expect(served.locator("tbody tr")).toHaveText([new RegExp(`${who}.*chalk 5.3.0`)]);

  await page.goBack();
  await button(alert, "Acknowledge").click();
  await fill(page, { "What was done": "Rotated the keys." });
  await finish(page, "Acknowledge");
  await expect(alert).toBeHidden();

  await page.goto("admin/exposure");
  await expect(row(page, "chalk")).toContainText(/Acknowledged.*Rotated the keys/);
  await fill(page, { Package: "lodash", Version: "4.17.20" });
  await button(page, "Find").click();
  await expect(served).toContainText("developer@example.com");
  await press(page, "An advisory");
  await fill(page, { Advisory: "CVE-2021-3749" });
  await button(page, "Find").click();
  await expect(row(served, "github-actions")).toContainText(/acme\/storefront.*axios 0.21.1/);
  expect(await exportedLines(page)).toHaveLength(1 + (await served.locator("tbody tr").count()));
  await inspect(page, "exposure to an advisory");
});

test("a second Find asks again, and a build shows all its metadata", async ({ page, api }) => {
  await page.goto("admin/exposure?ecosystem=npm&packageName=cogwheel&version=1.4");
  await expect(page.getByRole("alert")).toContainText("1.4 is read as one exact version");
  await expect(page.getByText("Nobody was served it")).toBeHidden();
  await fill(page, { Version: "1.4.2" });
  await button(page, "Find").click();
  await expect(page.getByText("Nobody was served it")).toBeVisible();

  const body = { name: "second-find" };
  const { id, key } = await bodyOf(api.POST("/api/admin/service-accounts", { body }));
  const metadata = { a: "1", b: "2", c: "3", d: "4", e: "5", f: "6", run_id: "4711" };
  const { token } = await bodyOf(
    apiWith(key).POST("/api/admin/ci-tokens", { body: { name: "job", expiresIn: "1h", metadata } }),
  );
  await download(token, "cogwheel@1.4.2");
  await button(page, "Find").click();
  await expect(row(page, "second-find")).toContainText("run_id: 4711");
  await api.DELETE("/api/admin/service-accounts/{id}", { params: { path: { id } } });
});

test("a draft is replayed before it is saved", async ({ page, api }) => {
  const policies = () => bodyOf(api.GET("/api/admin/policies"));
  const before = await policies();
  await page.goto("admin/policies/new");
  await choose(field(page, "Kind of rule"), "Named advisories");
  await field(page, "Advisories").pressSequentially("CVE-2021-3749,");
  await button(page, "Replay").click();
  const hits = page.getByRole("tabpanel").locator("tbody tr");
  await expect(hits).toHaveText([/axios 0.21.1.*CVE-2021-3749.*Blocked4/], { timeout: 90_000 });
  await expect(page.getByRole("group", { name: "Would block" })).toContainText("Would block4");
  await inspect(page, "policy with a replay");
  await page.getByRole("tab", { name: "Consumers (4)" }).click();
  await expect(row(page, "github-actions")).toContainText("acme/storefront");

  await page.getByRole("radio", { name: "Warn" }).check();
  await expect(page.getByText("The form has changed since this replay.")).toBeVisible();
  expect(await policies()).toEqual(before);
});
