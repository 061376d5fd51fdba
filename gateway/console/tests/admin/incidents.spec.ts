import { accountOf, type Api, apiWith, bodyOf, download, PASSWORD } from "../support/api";
import { MARKUP } from "../support/catalogue";
import { expect, inspect, test } from "../support/fixtures";
import { button, choose, dialog, exportedLines, field, fill, finish, row } from "./controls";

const VICTIM = "victim@example.com";
const PHONE = { width: 390, height: 844 };

/** 500 rows under a title and a header. Two were served, and one cannot be read. */
const LIST = [
  "Packages hit by the sample worm;",
  "Package;Affected versions",
  "sprocket;1.0.1, 1.0.2",
  "cogwheel;= 2.0.1",
  "flywheel;3.x",
  ...Array.from({ length: 497 }, (_, index) => `@sample/part-${index};1.0.0`),
].join("\r\n");

/** A person and two builds, each of whom has something on the list. */
async function addVictims(api: Api) {
  const user = await bodyOf(
    api.POST("/api/admin/users", {
      body: { email: VICTIM, password: PASSWORD, role: "developer" },
    }),
  );
  const account = await bodyOf(api.POST("/api/admin/service-accounts", { body: { name: "mill" } }));
  const tokens = [(await accountOf(VICTIM)).registryToken];
  for (const run_id of ["4711", "4712"]) {
    const metadata = { repository: "acme/mill", run_id, title: MARKUP };
    const body = { name: `mill #${run_id}`, expiresIn: "1h", metadata };
    tokens.push((await bodyOf(apiWith(account.key).POST("/api/admin/ci-tokens", { body }))).token);
  }
  for (const token of tokens) {
    for (const release of ["sprocket@1.0.1", "cogwheel@2.0.1"]) {
      expect((await download(token, release)).status).toBe(200);
    }
  }
  async function remove() {
    await api.DELETE("/api/admin/users/{id}", { params: { path: { id: user.id } } });
    await api.DELETE("/api/admin/service-accounts/{id}", { params: { path: { id: account.id } } });
  }
  return { tokens, remove };
}

test("a pasted list of 500 lines becomes a closed incident with revoked tokens", async ({
  page,
  api,
  signInAs,
}) => {
  const { tokens, remove } = await addVictims(api);
  const statuses = (release: string) =>
    Promise.all(tokens.map(async (token) => (await download(token, release)).status));
  const tab = (name: string | RegExp) => page.getByRole("tab", { name });
  await signInAs("security");
  await page.goto("admin/incidents");
  await button(page, "Import a list").click();
  await fill(page, { Incident: "Sample worm", List: LIST });
  await choose(field(page, "Ecosystem"), "npm");
  await button(page, "Preview").click();
  await expect(row(page, "flywheel")).toContainText(/^5flywheel;3\.x.*wildcards/);
  await inspect(page, "incident preview");
  await tab("Who has it (6)").click();
  await expect(row(page, VICTIM)).toHaveCount(2);
  expect(await statuses("sprocket@1.0.1")).toEqual([200, 200, 200]);

  await button(page, "Block 500 entries").click();
  await expect(page.getByRole("heading", { name: "Sample worm" })).toBeVisible();
  expect(await statuses("sprocket@1.0.1")).toEqual([403, 403, 403]);
  await page.goto("admin/dashboard");
  const alert = page.getByRole("alert").filter({ hasText: "Sample worm" });
  await expect(alert).toHaveText([/and 1 more package were served/]);
  await alert.getByRole("link", { name: "See who has it" }).click();

  await button(page, "Revoke tokens").click();
  await finish(page, "Revoke");
  await expect(dialog(page)).toContainText(/1 registry token and 2 CI tokens.*keys of mill/);
  await finish(page, "Done");
  expect(await statuses("sprocket@1.0.0")).toEqual([401, 401, 401]);

  await button(row(page, VICTIM), "Mark as cleaned").click();
  await expect(row(page, VICTIM)).toContainText(/Cleaned.*Tokens revoked/);
  await tab("Builds").click();
  await expect(row(page, "run_id: 4711")).toContainText(/sprocket@1\.0\.1.*Open/);
  await inspect(page, "incident builds");
  const wide = page.viewportSize() ?? PHONE;
  await page.setViewportSize(PHONE);
  await inspect(page, "incident builds phone");
  await page.setViewportSize(wide);
  await tab("Projects").click();
  await button(row(page, "2 builds by mill"), "Mark as cleaned").click();
  await expect(page.getByRole("group", { name: "Builds" })).toContainText("All cleaned");

  await button(page, "Close incident").click();
  await fill(page, { "What was done": "Rebuilt the runners.\nRotated the keys." });
  await finish(page, "Close incident");
  await expect(page.getByRole("main")).toContainText(/StatusClosed.*Rebuilt the runners/s);
  expect(await exportedLines(page)).toHaveLength(1 + 6);

  await button(page, "Actions").click();
  await page.getByRole("menuitem", { name: "Add to the list" }).click();
  const buffer = Buffer.from("\ufeffpkg:npm/flywheel@3.0.1\r\n", "utf16le");
  await page.getByLabel("File").setInputFiles({ name: "more.txt", mimeType: "text/plain", buffer });
  await expect(field(page, "List")).toHaveValue(/^pkg:npm/);
  await button(page, "Preview").click();
  await button(page, "Block 1 entry").click();
  await expect(page.getByRole("group", { name: "Listed" })).toContainText("501");

  await button(page, "Actions").click();
  await page.getByRole("menuitem", { name: "Withdraw" }).click();
  await finish(page, "Withdraw");
  await tab("List").click();
  await expect(row(page, "@sample/part-0")).toContainText("Withdrawn");
  await inspect(page, "incident withdrawn");
  await remove();
});
