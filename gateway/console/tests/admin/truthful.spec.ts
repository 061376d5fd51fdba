/** No page goes on showing what is no longer so. */

import type { Page } from "@playwright/test";

import { accountOf, bodyOf, download, PASSWORD, PEOPLE } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import { newDeveloper } from "../support/people";
import { act, button, field, fill, finish, remove, row } from "./controls";

const link = (page: Page, name: string) =>
  page.getByRole("navigation").getByRole("link", { name, exact: true });

test.beforeEach(({ signInAs }) => signInAs("security"));

test("package check follows an approval", async ({ page, api }) => {
  const developer = (await newDeveloper(api, "hopeful@example.com")).api;
  await developer.POST("/api/waiver-requests", {
    body: { ecosystem: "npm", packageName: "chalk", version: "5.6.1", reason: "For a demo." },
  });
  const version = page.getByRole("row", { name: /^5\.6\.1/ });
  await page.goto("check?ecosystem=npm&package=chalk");
  await expect(version).toContainText("Blocked");

  await link(page, "Waiver requests").click();
  await button(page.getByRole("article").filter({ hasText: "hopeful@" }), "Approve").click();
  await finish(page, "Approve");
  await page.goBack();
  // The first thing that it shows is the new answer.
  expect(await version.innerText()).toContain("Allowed");

  const { items } = await bodyOf(
    api.GET("/api/admin/exceptions", { params: { query: { search: "chalk" } } }),
  );
  for (const path of items) await api.DELETE("/api/admin/exceptions/{id}", { params: { path } });
});

test("the namespace checks drop their answers when names are released", async ({ page, api }) => {
  await api.POST("/api/admin/namespaces", { body: { ecosystem: "npm", pattern: "tide-*" } });
  await page.goto("admin/namespaces");
  await fill(page, { Package: "tide-table" });
  await button(page, "Check the name").click();
  await field(page, "Names").pressSequentially("tide-table,");
  await button(page, "Look for collisions").click();
  const answers = page.getByText("Reserved by tide-*");
  await expect(answers).toHaveCount(2);
  await remove(page, "tide-*", "Release");
  await expect(answers).toHaveCount(0);
});

test("a report leaves out what an earlier rule matched, and says so", async ({ page, api }) => {
  const { id } = await bodyOf(
    api.POST("/api/admin/policies", {
      body: {
        name: "Watched packages",
        decision: "BLOCK",
        mode: "monitor",
        conditions: { packages: [{ name: "express" }] },
      },
    }),
  );
  await download((await accountOf(PEOPLE.developer)).registryToken, "express@5.1.0");
  await page.goto(`admin/policies/${id}`);
  await expect(row(page, "express")).toBeVisible();
  await fill(page, { "Name of package 1": "react" });
  await button(page, "Save policy").click();
  await expect(page.getByText("No download has matched yet.")).toBeVisible();

  await page.getByRole("link", { name: "Full report and approvals" }).click();
  await expect(page.getByText("No download has matched", { exact: true })).toBeVisible();
  await page.getByRole("checkbox", { name: "Include what it matched before that" }).click();
  await expect(row(page, "express")).toBeVisible();
  await inspect(page, "report after a change of rule");
  await api.DELETE("/api/admin/policies/{id}", { params: { path: { id } } });
});

test("the navigation follows a change of role", async ({ page, api, signInAs, refusals }) => {
  refusals.push(403);
  const email = "stepping-down@example.com";
  const { id } = await bodyOf(
    api.POST("/api/admin/users", { body: { email, password: PASSWORD, role: "security" } }),
  );
  const params = { path: { id } };
  await signInAs(email);
  await page.goto(`admin/users?search=${email}`);
  await act(page, email, "Change role");
  await page.getByRole("radio", { name: "Developer" }).check();
  await button(page, "Save").click();
  await expect(link(page, "Users")).toBeHidden();

  await api.PUT("/api/admin/users/{id}", { params, body: { role: "auditor" } });
  await link(page, "My tokens").click();
  await expect(link(page, "Users")).toBeVisible();
  await api.DELETE("/api/admin/users/{id}", { params });
});

test.describe("on a machine in another time zone, whose clock is slow", () => {
  test.use({ timezoneId: "Pacific/Auckland" });

  test("the past is never ahead, and times agree with the date filter", async ({ page, api }) => {
    await page.clock.setSystemTime(Date.now() - 600_000);
    const { id, createdAt } = await bodyOf(
      api.POST("/api/admin/namespaces", { body: { ecosystem: "npm", pattern: "@timely/*" } }),
    );
    await page.goto("admin/namespaces");
    await expect(row(page, "@timely/*").locator("time")).toHaveText(/just now|ago$/);

    const day = createdAt.slice(0, 10);
    await page.goto(`admin/audit?from=${day}&to=${day}&target=${id}`);
    const time = page.locator("tbody time");
    const hourAndMinute = (await time.getAttribute("datetime"))?.slice(11, 16) ?? "";
    await expect(time).toHaveText(
      new RegExp(`^${Number(day.slice(8))} .*${hourAndMinute}:\\d\\d UTC$`),
    );
    await api.DELETE("/api/admin/namespaces/{id}", { params: { path: { id } } });
  });
});
