/** Nothing that a person typed, or that a colleague saved, is lost. */

import type { Page } from "@playwright/test";

import { readable } from "@/lib/unreadable";

import { bodyOf, PEOPLE, registryUrl } from "../support/api";
import { expect, inspect, test, untilLoaded } from "../support/fixtures";
import { signInByForm } from "../support/people";
import { act, button, dialog, expectNotice, field, fill, finish, row } from "./controls";

test.beforeEach(({ signInAs }) => signInAs("security"));

const at = ({ id }: { id: string }) => ({ params: { path: { id } } });
const link = (page: Page, name: string) => page.getByRole("navigation").getByRole("link", { name });
const returnToTab = (page: Page) =>
  page.evaluate(() => dispatchEvent(new Event("visibilitychange")));

test("an edited policy survives a link and a colleague, and undoes nothing unasked", async ({
  page,
  api,
}) => {
  const listing = (...names: string[]) => ({ packages: names.map((name) => ({ name })) });
  const policy = await bodyOf(
    api.POST("/api/admin/policies", {
      body: { name: "Shared list", decision: "BLOCK", mode: "monitor", conditions: listing("one") },
    }),
  );
  const stored = () => bodyOf(api.GET("/api/admin/policies/{id}", at(policy)));
  await page.goto(`admin/policies/${policy.id}`);
  await fill(page, { "Name of package 1": "mine" });

  await link(page, "Exceptions").click();
  await inspect(page, "dialog leaving");
  await finish(page, "Stay");
  const body = { name: "Renamed list", conditions: listing("one", "theirs") };
  await api.PUT("/api/admin/policies/{id}", { ...at(policy), body });
  await returnToTab(page);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Renamed list");
  await expect(field(page, "Name of package 1")).toHaveValue("mine");

  await button(page, "Save policy").click();
  await expect(page.getByRole("alert")).toContainText(/Someone else has changed.*theirs/);
  await inspect(page, "policy in conflict");
  expect(await stored()).toMatchObject(body);
  await button(page, "Save mine anyway").click();
  await expect(field(page, "Name")).toHaveValue("Renamed list");
  expect(await stored()).toMatchObject({ ...body, conditions: listing("mine") });

  await fill(page, { Name: "Never saved" });
  await link(page, "Exceptions").click();
  await finish(page, "Leave anyway");
  await expect(page).toHaveURL("admin/exceptions");
  await api.DELETE("/api/admin/policies/{id}", at(policy));
});

test("a dialog keeps its text, and what a colleague ended or disabled stays so", async ({
  page,
  api,
  refusals,
}) => {
  const exception = await bodyOf(
    api.POST("/api/admin/exceptions", {
      body: {
        ecosystem: "npm",
        packageName: "shared-work",
        version: "1.0.0",
        reason: "At first.",
        expiresAt: new Date(Date.now() + 86_400_000).toISOString(),
      },
    }),
  );
  await page.goto("admin/exceptions");
  await act(page, "shared-work 1.0.0", "Edit");
  await fill(page, { Reason: "A long story." });
  await page.keyboard.press("Escape");
  await inspect(page, "dialog asking to close");
  await page.keyboard.press("Escape");
  await button(dialog(page), "Close").click();
  await button(page, "Keep open").click();
  await expect(field(page, "Reason")).toHaveValue("A long story.");
  const ended = { expiresAt: "2020-01-01T00:00:00Z" };
  await api.PUT("/api/admin/exceptions/{id}", { ...at(exception), body: ended });
  await finish(page, "Save");
  expect(await bodyOf(api.GET("/api/admin/exceptions/{id}", at(exception)))).toMatchObject({
    ...ended,
    reason: "A long story.",
  });
  await api.DELETE("/api/admin/exceptions/{id}", at(exception));

  const repository = await bodyOf(
    api.POST("/api/admin/repositories", {
      body: { ecosystem: "npm", key: "shared", type: "remote", url: `${registryUrl()}/Shared/` },
    }),
  );
  await link(page, "Repositories").click();
  await fill(page, { "Search by key or address": "/Shared/" });
  await expect(page.locator("tbody tr")).toHaveCount(1);
  await act(page, "npm/shared", "Edit");
  await dialog(page).locator("label", { hasText: "Direct access" }).click();
  // The colleague saves in the moment between the console's last look and its own save.
  refusals.push(412);
  const theirs = { enabled: false, auth: { token: "a token" } };
  let isFirstSave = true;
  await page.route(`**/repositories/${repository.id}`, async (route) => {
    if (route.request().method() === "PUT" && isFirstSave) {
      isFirstSave = false;
      await api.PUT("/api/admin/repositories/{id}", { ...at(repository), body: theirs });
    }
    await route.continue();
  });
  await finish(page, "Save");
  expect(await bodyOf(api.GET("/api/admin/repositories/{id}", at(repository)))).toMatchObject({
    enabled: false,
    hasAuth: true,
    directAccess: false,
  });
  await api.DELETE("/api/admin/repositories/{id}", at(repository));

  const accounts = await bodyOf(api.GET("/api/admin/service-accounts"));
  const serviceAccountId = accounts.items[0]?.id ?? "";
  const trusted = { issuer: registryUrl(), audience: "gateway", claims: { sub: "acme/shop" } };
  const rule = await bodyOf(
    api.POST("/api/admin/trust-rules", { body: { name: "Shared", serviceAccountId, ...trusted } }),
  );
  await page.goto(`admin/service-accounts/${serviceAccountId}`);
  await act(page, "Shared", "Edit");
  await fill(page, { Name: "Shared rule" });
  await api.PUT("/api/admin/trust-rules/{id}", { ...at(rule), body: { enabled: false } });
  await finish(page, "Save");
  await expect(row(page, "Shared rule")).toContainText("Disabled");
  await api.DELETE("/api/admin/trust-rules/{id}", at(rule));
});

test("a new token stays on screen through a second Enter and Escape", async ({ page, api }) => {
  for (const [address, opener] of [
    ["tokens", "New token"],
    ["admin/service-accounts", "New service account"],
  ] as const) {
    await page.goto(address);
    await button(page, opener).click();
    await fill(dialog(page), { Name: "entered-twice" });
    await page.keyboard.press("Enter");
    const secret = dialog(page).getByText(/^pgw_/);
    await expect(secret).toBeVisible();
    await page.keyboard.press("Enter");
    await page.keyboard.press("Escape");
    await expect(dialog(page)).toContainText("Have you copied it?");
    await expect(secret).toBeVisible();
    await finish(page, "Done");
  }
  const query = { search: "entered-twice" };
  const made = await bodyOf(api.GET("/api/admin/service-accounts", { params: { query } }));
  for (const account of made.items) {
    await api.DELETE("/api/admin/service-accounts/{id}", at(account));
  }
});

test("a lockfile that is dropped after the session has ended is checked", async ({
  page,
  refusals,
}) => {
  refusals.push(401);
  await page.goto("lockfile");
  await untilLoaded(page);
  await page.context().clearCookies();
  await returnToTab(page);
  await expect(page.getByText("Your session has ended.")).toBeVisible();
  await page.evaluate(() => {
    const packages = { "node_modules/react": { version: "19.1.0" } };
    const dataTransfer = new DataTransfer();
    const text = JSON.stringify({ lockfileVersion: 3, packages });
    dataTransfer.items.add(new File([text], "package-lock.json"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  });
  await signInByForm(page, PEOPLE.security);
  await expect(page.getByText("1 allowed")).toBeVisible();
});

test("a drawer stays open when its row leaves the list", async ({ page }) => {
  await page.goto("admin/jobs");
  await row(page, "Succeeded").filter({ hasText: "OSV" }).last().click();
  await expect(dialog(page)).toContainText("on gateway-0");
  await page.route("**/api/admin/jobs?*", (route) =>
    route.fulfill({ json: { items: [], total: 0 } }),
  );
  await returnToTab(page);
  await expect(dialog(page)).toContainText(/It has left the list.*on gateway-0/);
  await page.keyboard.press("Escape");
  await expect(dialog(page)).toBeHidden();
});

test("company policies are paged, and a colleague's order is not undone", async ({ page, api }) => {
  const order = async () => readable((await bodyOf(api.GET("/api/admin/policies"))).items);
  const before = await order();
  const added = [];
  for (let number = before.length + 1; number <= 27; number += 1) {
    const body = { name: `Spare ${number}`, priority: 5000 + number, enabled: false };
    const rule = { decision: "WARN", conditions: { cvssMin: 1 } } as const;
    added.push(await bodyOf(api.POST("/api/admin/policies", { body: { ...body, ...rule } })));
  }
  const rows = page.getByRole("table", { name: "Policies", exact: true }).locator("tbody tr");
  await page.goto("admin/policies");
  await expect(rows).toHaveCount(25);
  await button(page, "Move Spare 25 down").click();
  await expect(rows).toHaveText([/Spare 25/, /Spare 27/]);

  const [first = "", second = ""] = added.map(({ id }) => id);
  const ids = (await order()).map(({ id }) => ({ [first]: second, [second]: first })[id] ?? id);
  await api.POST("/api/admin/policies/reorder", { body: { ids } });
  await button(page, "Save order").click();
  await expectNotice(page, "Someone else has changed the order");
  expect((await order()).map(({ id }) => id)).toEqual(ids);
  await button(page, "Discard").click();

  await fill(page, { "Find a company policy": "THREE-day" });
  await expect(rows).toHaveText([/Three-day cooldown/]);
  for (const policy of added) await api.DELETE("/api/admin/policies/{id}", at(policy));
});
