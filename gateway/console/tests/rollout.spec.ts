import { act, button, dialog, expectNotice, fill, finish, press, row } from "./admin/controls";
import { type Api, apiWith, bodyOf, download } from "./support/api";
import { expect, inspect, test } from "./support/fixtures";
import { newDeveloper } from "./support/people";

const OLD = "left-pad@1.3.0";
const PROJECTS = Array.from({ length: 400 }, (_, number) => `fleet/service-${number}`);

async function newAccount(api: Api, name: string) {
  const { id, key } = await bodyOf(api.POST("/api/admin/service-accounts", { body: { name } }));
  const tokenFor = async (repository: string) => {
    const body = { name: "build", expiresIn: "1h", metadata: { repository } };
    return (await bodyOf(apiWith(key).POST("/api/admin/ci-tokens", { body }))).token;
  };
  return { id, tokenFor };
}

async function inBatches<In, Out>(items: In[], work: (item: In) => Promise<Out>): Promise<Out[]> {
  const results = [];
  for (let start = 0; start < items.length; start += 8)
    results.push(...(await Promise.all(items.slice(start, start + 8).map(work))));
  return results;
}

const statusOf = async (token: string) => (await download(token, OLD)).status;

test("400 projects go on installing under an enforced policy, and a new one does not", async ({
  page,
  api,
  signInAs,
}) => {
  const fleet = await newAccount(api, "fleet-ci");
  const member = await newDeveloper(api, "fleet-member@example.com");
  const memberIds = [fleet.id, (await bodyOf(member.api.GET("/api/auth/me"))).id];
  const team = await bodyOf(api.POST("/api/admin/teams", { body: { name: "Fleet", memberIds } }));
  const policy = await bodyOf(
    api.POST("/api/admin/policies", {
      body: {
        name: "No left-pad",
        decision: "BLOCK",
        mode: "monitor",
        conditions: { packages: [{ name: "left-pad" }] },
      },
    }),
  );
  const tokens = await inBatches(PROJECTS, fleet.tokenFor);
  const statuses = async () => new Set(await inBatches(tokens, statusOf));
  expect(await statuses()).toEqual(new Set([200]));

  await signInAs("security");
  await page.goto(`admin/monitoring/${policy.id}`);
  await button(page, "Enforce").click();
  await page.getByRole("radio", { name: "Keep what each project has downloaded" }).check();
  await expect(dialog(page)).toContainText("400 projects would keep 1 version.");
  await fill(page, { Reason: "Teams have a month to upgrade." });
  await inspect(page, "dialog enforce and keep");
  await finish(page, "Enforce");
  await expect(page.getByRole("heading", { name: "Rollout of No left-pad" })).toBeVisible();

  const newcomer = await fleet.tokenFor("fleet/new");
  expect(await statuses()).toEqual(new Set([200]));
  expect(await statusOf(newcomer)).toBe(403);
  expect(await statusOf(member.registryToken)).toBe(200);
  await expect(row(page, "fleet/service-0")).toContainText(/fleet-ci.*Fleet.*1.*1/);
  await inspect(page, "rollout by project");
  await press(page, "By team");
  await expect(row(page.getByRole("table", { name: "Teams" }), "Fleet")).toContainText("400");
  await inspect(page, "rollout by team");
  await page.getByRole("link", { name: "Fleet" }).click();

  await button(page, "fleet/service-0").click();
  await expect(row(dialog(page), "left-pad")).toContainText("Yes");
  await finish(page, "Done");
  await act(page, "fleet/service-0", "Drop");
  await finish(page, "Drop");
  await expect(page.getByRole("group", { name: "Projects" }).first()).toContainText("399");
  expect(await inBatches(tokens.slice(0, 2), statusOf)).toEqual([403, 200]);

  await button(page, "Add lockfile").click();
  const packages = { "node_modules/left-pad": { version: "1.3.0" } };
  await page.locator("input[type=file]").setInputFiles({
    name: "package-lock.json",
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify({ lockfileVersion: 3, packages })),
  });
  await fill(page, { Project: "fleet/new", "Service account": "fleet-ci" });
  await inspect(page, "dialog keep a lockfile");
  await finish(page, "Keep versions");
  await expect(dialog(page)).toContainText("It keeps 1 more version, for builds by fleet-ci.");
  await finish(page, "Done");
  expect(await statusOf(newcomer)).toBe(200);

  const run = async (item: string) => {
    await button(page, "Actions").click();
    await page.getByRole("menuitem", { name: item }).click();
  };
  await run("End now");
  await finish(page, "End");
  await expect(page.getByText("Ended", { exact: true })).toBeVisible();
  expect(await statusOf(newcomer)).toBe(403);
  await run("Extend");
  await button(page, "90 days").click();
  await finish(page, "Save");
  expect(await statusOf(newcomer)).toBe(200);

  await api.DELETE("/api/admin/policies/{id}", { params: { path: { id: policy.id } } });
  await api.DELETE("/api/admin/teams/{id}", { params: { path: { id: team.id } } });
  await api.DELETE("/api/admin/service-accounts/{id}", { params: { path: { id: fleet.id } } });
});

test("enforcing enables a policy, and a deleted exception names its twin", async ({
  page,
  api,
  signInAs,
}) => {
  const { id, tokenFor } = await newAccount(api, "twin-ci");
  const token = await tokenFor("acme/twin");
  const conditions = { packages: [{ name: "marmoset" }] };
  const policy = await bodyOf(
    api.POST("/api/admin/policies", {
      body: { name: "Dormant", decision: "BLOCK", mode: "monitor", enabled: false, conditions },
    }),
  );
  await signInAs("security");
  await page.goto("admin/policies");
  await act(page, "Dormant", "Enforce");
  await expect(dialog(page)).toContainText("It is disabled, so this enables it too.");
  await finish(page, "Enforce");
  await expectNotice(page, "The policy is enforced.");
  expect((await download(token, "marmoset@1.0.0")).status).toBe(403);

  const release = { ecosystem: "npm", packageName: "marmoset", version: "1.0.0" } as const;
  const expiresAt = new Date(Date.now() + 86_400_000).toISOString();
  await api.POST("/api/admin/exceptions", {
    body: { ...release, expiresAt, reason: "The first.", serviceAccountIds: [id] },
  });
  await page.goto("admin/exceptions?search=marmoset");
  await button(page, "New exception").click();
  await fill(page, { Package: "marmoset", Version: "1.0.0", Reason: "The second." });
  await fill(page, { Projects: "acme/twin", "Service accounts": "twin" });
  await page.getByRole("option", { name: "twin-ci" }).click();
  await page.getByRole("textbox", { name: "Reason" }).focus();
  await inspect(page, "dialog exception for a project");
  await finish(page, "Save");
  await expect(row(page, "The second.")).toContainText(/in builds of acme\/twin.*by twin-ci/);

  for (const [reason, message, status] of [
    ["The first.", "1 other exception is in force for it", 200],
    ["The second.", "Policies apply to it again", 403],
  ] as const) {
    await button(row(page, reason), "Actions for marmoset 1.0.0").click();
    await page.getByRole("menuitem", { name: "Delete" }).click();
    await expect(dialog(page)).toContainText(message);
    await finish(page, "Delete");
    expect((await download(token, "marmoset@1.0.0")).status).toBe(status);
  }
  await api.DELETE("/api/admin/policies/{id}", { params: { path: { id: policy.id } } });
  await api.DELETE("/api/admin/service-accounts/{id}", { params: { path: { id } } });
});
