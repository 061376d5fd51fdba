/** What is there can be found, and goes by its name. */

import { bodyOf, download, type Schemas } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import { newDeveloper } from "../support/people";
import { act, button, dialog, exportedLines, field, fill, finish, row } from "./controls";

test.beforeEach(({ signInAs }) => signInAs("security"));

const at = ({ id }: { id: string }) => ({ params: { path: { id } } });

test("a record leads to its whole history, and ids go by their names", async ({ page, api }) => {
  const rule = { decision: "BLOCK", mode: "enforce", ecosystems: ["npm"] } satisfies Partial<
    Schemas["PolicySpec"]
  >;
  const conditions = { packages: [{ name: "express", versions: "4.18.2" }] };
  const policy = await bodyOf(
    api.POST("/api/admin/policies", { body: { name: "First name", ...rule, conditions } }),
  );
  await api.PUT("/api/admin/policies/{id}", { ...at(policy), body: { name: "Second name" } });
  const exception = await bodyOf(
    api.POST("/api/admin/exceptions", {
      body: {
        ecosystem: "npm",
        packageName: "express",
        version: "4.18.2",
        policyIds: [policy.id],
        reason: "The kiosk cannot be upgraded.",
        expiresAt: new Date(Date.now() + 86_400_000).toISOString(),
      },
    }),
  );
  const { registryToken } = await newDeveloper(api, "kiosk@example.com");
  expect((await download(registryToken, "express@4.18.2")).status).toBe(200);
  await api.DELETE("/api/admin/exceptions/{id}", at(exception));

  const rows = page.getByRole("table", { name: "Audit Log" }).locator("tbody tr");
  await page.goto("admin/policies");
  await act(page, "Second name", "History");
  await expect(rows).toHaveText([/Policy updated.*Second name/, /Policy created.*First name/]);
  await inspect(page, "history of a record");
  await button(page, "Remove “History of Second name”").click();
  await fill(page, { "Search by person, record or value": "CANNOT upgr" });
  await expect(rows).toHaveText([/Exception deleted/, /Exception created/]);
  await rows.last().press("Enter");
  await expect(row(dialog(page), "policies")).toContainText("Second name");

  await page.goto("admin/ledger?actor=kiosk@example.com");
  await row(page, "express").press("Enter");
  await expect(dialog(page)).toContainText(/Exception for express 4.18.2.*The kiosk cannot be/);
  await expect(dialog(page)).not.toContainText(exception.id);
  await api.DELETE("/api/admin/policies/{id}", at(policy));
});

test("a long report keeps its ticks and its search, and a long replay is all there", async ({
  page,
  api,
}) => {
  const { items } = await bodyOf(api.GET("/api/admin/monitor"));
  const id = items.find((it) => it.policyName === "High vulnerabilities")?.policyId ?? "";
  await page.goto(`admin/monitoring/${id}`);
  await page.getByRole("checkbox", { name: "Select lodash 4.17.20" }).check();
  await fill(page, { "Search the report": "AXIOS" });
  await expect(row(page, "lodash")).toHaveCount(0);
  const [, ...lines] = await exportedLines(page);
  expect(new Set(lines.map((line) => line.split(",")[2]))).toEqual(new Set(['"axios"']));
  await page.getByRole("checkbox", { name: "Select axios 0.21.1" }).check();
  await button(page, "Approve 2 selected").click();
  await expect(dialog(page)).toContainText("lodash 4.17.20, axios 0.21.1");
  await finish(page, "Cancel");
  await button(page, "Untick all").click();

  // The seed has too few versions, so the gateway's own answer is made longer.
  await page.route("**/policies/replay", async (route) => {
    const report = (await (await route.fetch()).json()) as Schemas["ReplayReport"];
    const { limit } = route.request().postDataJSON() as { limit: number };
    const packages = Array.from({ length: 60 }, (_, index) => ({
      ...report.packages[0],
      packageName: `part-${index + 1}`,
    }));
    const json = { ...report, packages: packages.slice(0, limit), packagesTotal: 60 };
    await route.fulfill({ json });
  });
  await page.getByRole("link", { name: /^Rule:/ }).click();
  await button(page, "Replay").click();
  await button(page, "Go to the next page").click();
  await expect(row(page, "part-50")).toBeVisible();
  await field(page, "Search the replay").fill("PART-60");
  await expect(row(page, "part-")).toHaveCount(1);
});
