import { bodyOf, PEOPLE } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import { button, choose, dialog, exportedLines, field, fill, row } from "./controls";

test.beforeEach(({ signInAs }) => signInAs("auditor"));

test("the ledger's filters live in the address, and hold for its export", async ({ page }) => {
  const rows = page.locator("tbody tr");
  await page.goto("admin/ledger");
  await expect(rows).toHaveCount(50);
  await button(page, "Show older").click();
  await expect(rows).toHaveCount(100);

  await fill(page, { "Person or service account": "github-actions" });
  await choose(field(page, "Decision"), "Blocked");
  await expect(page).toHaveURL(/(?=.*actor=github-actions)(?=.*decision=BLOCK)/);
  await page.reload();
  await expect(field(page, "Person or service account")).toHaveValue("github-actions");
  await expect(rows).toHaveText(Array.from({ length: 4 }, () => /Blocked.*github-actions/));

  const [header, ...lines] = await exportedLines(page);
  expect(header).toContain('"at","decision","status"');
  expect(lines).toEqual(
    Array.from({ length: 4 }, () => expect.stringMatching(/"BLOCK","403".*acme\/storefront/)),
  );

  await row(page, "minimist").press("Enter");
  await expect(dialog(page)).toContainText(
    /No critical vulnerabilities.*CVE-2021-44906.*pr_number: 482/,
  );
  await expect(dialog(page)).toContainText("Address127.0.0.1ClientnodeProjectacme/storefront");
  await inspect(page, "drawer ledger entry");
  await page.keyboard.press("Escape");
  await button(page, "Clear filters").click();
  await expect(field(page, "Person or service account")).toBeEmpty();

  const others = rows.filter({ hasNotText: "jenkins" });
  await fill(page, { "Build, as run_id=4711": "build_number=1937" });
  await expect(others).toHaveCount(0);
  const count = await rows.count();
  expect(await exportedLines(page)).toHaveLength(count + 1);
  await row(page, "express").first().press("Enter");
  await expect(dialog(page)).toContainText(/SHA-256[\da-f]{64}/);
  await page.getByRole("link", { name: "All downloads with this token" }).click();
  await expect(dialog(page)).toBeHidden();
  await expect(rows).toHaveCount(count);
  await fill(page, { Project: "acme/storefront" });
  await expect(page.getByText("Nothing matches")).toBeVisible();
});

test("the Audit Log shows what an edit changed", async ({ page, api }) => {
  const body = { ecosystem: "npm", pattern: "@audited/*" } as const;
  const { id } = await bodyOf(api.POST("/api/admin/namespaces", { body }));
  const params = { path: { id } };
  await api.PUT("/api/admin/namespaces/{id}", { params, body: { pattern: "@reviewed/*" } });
  await api.DELETE("/api/admin/namespaces/{id}", { params });

  await page.goto("admin/audit");
  await choose(field(page, "Event"), "Reserved namespace updated");
  await expect(row(page, "Namespace released")).toHaveCount(0);
  await row(page, "Changed: pattern@reviewed/*").click();
  await expect(dialog(page).locator("tbody td")).toHaveText([
    "pattern",
    "@audited/*",
    "@reviewed/*",
  ]);
  await inspect(page, "drawer audit entry");
  await page.keyboard.press("Escape");
  expect((await exportedLines(page))[1]).toContain(`"namespace.updated","${PEOPLE.security}"`);
});

test("an export runs across pages, and refuses a bad filter", async ({ api }) => {
  for (const log of ["decision-ledger", "audit-events"] as const) {
    const exported = (query: { limit?: number; to?: string }) =>
      bodyOf(api.GET(`/api/admin/${log}/export`, { params: { query }, parseAs: "text" }));
    const { items } = await bodyOf(
      api.GET(`/api/admin/${log}`, { params: { query: { limit: 1000 } } }),
    );
    const lines = (await exported({ limit: 20 })).trimEnd().split("\r\n").slice(1);
    expect(items.length).toBeGreaterThan(20);
    expect(lines).toEqual(items.map(({ id }): unknown => expect.stringContaining(`,"${id}"`)));
    await expect(exported({ to: "yesterday" })).rejects.toThrow(/"field":"to"/);
  }
});
