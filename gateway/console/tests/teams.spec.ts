import { readFile } from "node:fs/promises";

import type { Locator, Page } from "@playwright/test";

import { act, button, choose, dialog, field, fill, finish, row } from "./admin/controls";
import { type Api, bodyOf, download, gatewayUrl, PEOPLE, registryUrl } from "./support/api";
import { expect, inspect, test } from "./support/fixtures";
import { newDeveloper } from "./support/people";

async function newPerson(api: Api, email: `${string}@${string}`) {
  const account = await newDeveloper(api, email);
  const { id } = await bodyOf(account.api.GET("/api/auth/me"));
  return { ...account, id, email };
}

/** Picks from a select that searches. */
async function find(input: Locator, typed: string, option: string): Promise<void> {
  await input.click();
  await input.fill(typed);
  await input.page().getByRole("option", { name: option, exact: true }).click();
  await input.blur();
}

const navigation = (page: Page) => page.getByRole("navigation", { name: "Pages" });

async function go(page: Page, name: string): Promise<void> {
  await navigation(page).getByRole("link", { name, exact: true }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
}

test("Security makes a team and restricts a repository to it", async ({
  page,
  api,
  signInAs,
  refusals,
}) => {
  const member = await newPerson(api, "teller@example.com");
  const outsider = await newPerson(api, "visitor@example.com");
  const url = `${registryUrl()}/npm/`;
  const repository = await bodyOf(
    api.POST("/api/admin/repositories", {
      body: { ecosystem: "npm", key: "vault", type: "remote", visibility: "internal", url },
    }),
  );
  async function statusFor({ registryToken }: typeof member): Promise<number> {
    const headers = { Authorization: `Bearer ${registryToken}` };
    return (await fetch(`${gatewayUrl()}npm/vault/react`, { headers })).status;
  }

  await signInAs("security");
  await page.goto("admin/teams");
  await button(page, "New team").click();
  await fill(page, { Name: "Treasury" });
  await find(field(page, "Leads"), "payments@", "payments@example.com");
  await find(field(page, "Members"), "jenk", "jenkins (service account)");
  await field(page, "Groups").fill("cn=treasury,ou=groups");
  await page.keyboard.press("Enter");
  await field(page, "Members without an account").pressSequentially("Trainee@example.com,");
  await inspect(page, "dialog team");
  await finish(page, "Save");

  await act(page, "Treasury", "Edit");
  await expect(dialog(page)).toContainText(/payments@example.com.*jenkins \(service account\)/);
  await find(field(page, "Members"), "teller", member.email);
  await fill(page, { Description: "Moves the money." });
  await finish(page, "Save");

  await go(page, "Repositories");
  await act(page, "npm/vault", "Edit");
  await find(field(page, "Teams that may read it"), "trea", "Treasury");
  await finish(page, "Save");
  await expect(row(page, "vault")).toContainText(/Only for teams.*Treasury/);
  expect([await statusFor(member), await statusFor(outsider)]).toEqual([200, 403]);

  await go(page, "Teams");
  refusals.push(403, 409);
  await act(page, "Treasury", "Delete");
  await button(dialog(page), "Delete").click();
  await expect(dialog(page).getByRole("alert")).toContainText("vault");
  await finish(page, "Cancel");
  await page.getByRole("link", { name: "Treasury" }).click();
  await expect(page.getByRole("table", { name: "Members" }).locator("tbody tr")).toHaveText([
    /payments@example.com.*Lead.*Added by name/,
    /jenkins.*Service account/,
    /teller@example.com/,
  ]);
  await expect(page.getByRole("main")).toContainText(
    /Moves the money.*cn=treasury,ou=groups.*trainee@example.com.*npm\/vault/,
  );
  await inspect(page, "team");

  await page.goto(`check?ecosystem=npm&package=react&repository=vault&as=${outsider.email}`);
  const refusal = page.getByRole("alert").filter({ hasText: "Only some teams may read" });
  await expect(refusal).toContainText(`Security can add ${outsider.email}`);
  await expect(refusal).toContainText(`${outsider.email} is in none of the teams`);
  await inspect(page, "check of a restricted repository");
  await find(field(page, "Ask as"), "teller", member.email);
  await expect(row(page, "19.1.0")).toContainText("Allowed");

  await go(page, "Lockfile check");
  await find(field(page, "Ask as"), "teller", member.email);
  await choose(field(page, "Repository"), "vault");
  const packages = { "node_modules/react": { version: "19.1.0" } };
  const buffer = Buffer.from(JSON.stringify({ lockfileVersion: 3, packages }));
  await page
    .getByLabel("Lockfile", { exact: true })
    .setInputFiles({ name: "package-lock.json", mimeType: "application/json", buffer });
  await expect(page.getByText("1 allowed")).toBeVisible();
  await find(field(page, "Ask as"), "visitor", outsider.email);
  await expect(refusal).toBeVisible();
  await inspect(page, "lockfile of a restricted repository");

  await go(page, "Manifests");
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download manifests" }).click(),
  ]);
  expect(await readFile(await file.path(), "utf8")).toMatch(/kind: Team\n[^]*teller@example.com/);
  await api.DELETE("/api/admin/repositories/{id}", { params: { path: { id: repository.id } } });
});

// No refusal is provoked here, so any request that the API refuses a lead fails the test.
test("a lead makes a policy and decides a waiver of it", async ({ page, api, signInAs }) => {
  const lead = await newPerson(api, "web-lead@example.com");
  const member = await newPerson(api, "web-member@example.com");
  const install = async () => (await download(member.registryToken, "react@18.3.1")).status;
  const teamPages = navigation(page)
    .getByRole("group", { name: /Overview|Protection|Access|System/ })
    .getByRole("link");
  await signInAs(lead.email);
  await page.goto("tokens");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("My tokens");
  await expect(teamPages).toHaveCount(0);

  const body = { name: "Web", leadIds: [lead.id], memberIds: [member.id] };
  const team = await bodyOf(api.POST("/api/admin/teams", { body }));
  expect(await install()).toBe(200);
  await go(page, "My blocks");
  await expect(teamPages).toHaveText([
    "Exposure",
    "Decision Ledger",
    "Inventory",
    "Policies",
    "Monitoring",
    "Waiver requests",
    "Teams",
  ]);

  await go(page, "Policies");
  await button(page, "New policy").click();
  await fill(page, { Name: "Only the current React" });
  await choose(field(page, "Kind of rule"), "Named packages");
  await fill(page, { "Name of package 1": "react", "Versions of package 1": "18.3.1" });
  await expect(page.getByRole("radio", { name: "Allow", exact: true })).toHaveCount(0);
  await choose(field(page, "Repositories"), "npm/default");
  // The download reaches the ledger a moment after its answer.
  await expect(async () => {
    await button(page, "Replay").click();
    await expect(page.getByRole("group", { name: "Would block" })).toContainText("Would block1", {
      timeout: 3000,
    });
  }).toPass();
  await inspect(page, "policy of a lead");
  await button(page, "Create policy").click();
  await button(page, "Enforce").click();
  await finish(page, "Enforce");
  const policyId = page.url().replace(/.*\//, "");
  await expect(page.getByRole("main")).toContainText("npm/default");
  expect(await install()).toBe(403);
  await go(page, "Policies");
  await expect(page.locator("tbody tr")).toHaveText([
    /Only the current React.*Enforcing.*Only for Web/,
  ]);
  await inspect(page, "policies of a lead");

  for (const { api: requester, email } of [member, lead]) {
    const release = { ecosystem: "npm", packageName: "react", version: "18.3.1" } as const;
    await requester.POST("/api/waiver-requests", {
      body: { ...release, policyIds: [policyId], reason: `The old shop of ${email} needs it.` },
    });
  }
  await go(page, "Waiver requests");
  const request = (email: string) =>
    page.getByRole("article").filter({ hasText: `shop of ${email}` });
  await expect(page.getByRole("article")).toHaveCount(2);
  await expect(request(lead.email).getByRole("button")).toHaveCount(0);
  await inspect(page, "waivers of a lead");
  await button(request(member.email), "Approve").click();
  await finish(page, "Approve");
  expect(await install()).toBe(200);

  await go(page, "Teams");
  await page.getByRole("link", { name: "Web", exact: true }).click();
  await page.getByRole("link", { name: "Downloads" }).click();
  await expect(field(page, "Team")).toHaveValue("Web");
  await row(page, "Blocked").click();
  await expect(dialog(page)).toContainText(/Only the current React.*Teams at the timeWeb/);
  await inspect(page, "ledger of a lead");
  await dialog(page).getByRole("link", { name: "Who has it?" }).click();
  await expect(page.getByRole("table", { name: "Served to" }).locator("tbody tr")).toHaveText([
    /web-member/,
  ]);
  await go(page, "Monitoring");
  await inspect(page, "monitoring of a lead");

  await api.PUT("/api/admin/teams/{id}", {
    params: { path: { id: team.id } },
    body: { leadIds: [] },
  });
  await go(page, "My tokens");
  await expect(teamPages).toHaveCount(0);
});

test("a developer sees their rules and whom to ask", async ({ page, api, signInAs }) => {
  const lead = await newPerson(api, "api-lead@example.com");
  const member = await newPerson(api, "api-member@example.com");
  const body = { name: "Services", leadIds: [lead.id], memberIds: [member.id] };
  const team = await bodyOf(api.POST("/api/admin/teams", { body }));
  await api.POST("/api/admin/policies", {
    body: {
      name: "Two-week cooldown",
      decision: "BLOCK",
      mode: "enforce",
      conditions: { youngerThan: "14d" },
      teamIds: [team.id],
    },
  });

  await signInAs(member.email);
  await page.goto("rules");
  await expect(row(page.getByRole("table", { name: "Teams" }), "Services")).toContainText(
    lead.email,
  );
  await expect(row(page, "Two-week cooldown")).toContainText(/14 days.*Block.*Services.*api-lead@/);
  await expect(row(page, "Three-day cooldown")).toContainText(
    new RegExp(`The company.*${PEOPLE.security}`),
  );
  await expect(field(page, "Ask as")).toHaveCount(0);
  await inspect(page, "rules of a member");

  await signInAs("auditor");
  await page.goto("rules");
  await expect(row(page, "Three-day cooldown")).toBeVisible();
  await expect(row(page, "Two-week cooldown")).toHaveCount(0);
  await find(field(page, "Ask as"), "api-mem", member.email);
  await expect(row(page, "Two-week cooldown")).toBeVisible();
  await go(page, "Policies");
  await expect(row(page.getByRole("table", { name: "Team policies" }), "Two-week")).toContainText(
    "Only for Services",
  );
  await inspect(page, "policies with those of teams");
});
