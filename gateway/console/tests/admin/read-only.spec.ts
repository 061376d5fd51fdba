import type { Page } from "@playwright/test";

import { adminSections } from "@/pages/admin/routes";

import { expect, inspect, test, untilLoaded } from "../support/fixtures";
import { button, dialog, field, row } from "./controls";

const READING_BUTTONS =
  /^(Actions( for .*)?|and \d+ more|Check the name|Close|Copy.*|Export|Find|Replay|Show older|Go to the .* page|\d+)$/;
const READING_ITEMS = [
  "Copy as manifest",
  "History",
  "Who has it?",
  "Linked identities",
  "Machines and tokens",
];

async function expectNothingToChange(page: Page): Promise<void> {
  await untilLoaded(page);
  const main = page.getByRole("main");
  const names = await main
    .getByRole("button", { disabled: false })
    .evaluateAll((buttons) => buttons.map((it) => it.getAttribute("aria-label") ?? it.textContent));
  expect
    .soft(
      names.filter((name) => !READING_BUTTONS.test(name)),
      page.url(),
    )
    .toEqual([]);
  for (const role of ["switch", "checkbox"] as const) {
    const filters = await main.getByRole("search").getByRole(role).count();
    await expect.soft(main.getByRole(role, { disabled: false }), page.url()).toHaveCount(filters);
  }
  const menu = names.find((name) => name.startsWith("Actions for"));
  if (menu) {
    await button(main, menu).first().click();
    await expect(page.getByRole("menu")).toBeVisible();
    expect
      .soft(READING_ITEMS)
      .toEqual(expect.arrayContaining(await page.getByRole("menuitem").allInnerTexts()));
    await page.keyboard.press("Escape");
  }
}

async function open(page: Page, link: string, heading = link): Promise<void> {
  await page.getByRole("link", { name: link, exact: true }).first().click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(heading);
}

test("an auditor can change nothing", async ({ page, signInAs }) => {
  await signInAs("auditor");
  await page.goto("admin/dashboard");
  const details: Partial<Record<string, string>> = {
    Policies: "High vulnerabilities",
    Monitoring: "High vulnerabilities",
    Teams: "Platform",
    "Service accounts": "jenkins",
    "Single sign-on": "Directory",
    Webhooks: "Security channel",
  };
  for (const { link } of adminSections.flatMap(({ pages }) => pages)) {
    if (!link) continue;
    await open(page, link.label);
    await expectNothingToChange(page);
    const detail = details[link.label];
    if (!detail) continue;
    await open(page, detail);
    await expectNothingToChange(page);
  }

  await open(page, "Repositories");
  await row(page, "Internal remote").click();
  await expect(field(dialog(page), "Address")).toBeDisabled();
  await expect(button(dialog(page), "Save")).toBeHidden();

  // Nor does the gateway take the session for a change that the console does not offer.
  const attempt = await page.request.post("api/artifact-cache/purge", {
    headers: { "X-Requested-With": "test" },
    data: { all: true },
  });
  expect(await attempt.json()).toMatchObject({ status: 403, code: "forbidden" });
});

test("what a manifest owns is marked and locked", async ({ page, signInAs }) => {
  // Real manifests would lock the records that other tests change.
  const owned = { managedBy: "Policy packages/example" };
  await page.route(
    /api\/(admin\/(policies|exceptions|repositories|namespaces|teams|service-accounts|sso-providers|signin-settings|webhooks|stream-destinations|malicious-packages)|artifact-cache)/,
    async (route) => {
      const body = (await (await route.fetch()).json()) as { items?: object[] };
      await route.fulfill({
        json: { ...body, ...owned, items: body.items?.map((it) => ({ ...it, ...owned })) },
      });
    },
  );
  await signInAs("security");
  await page.goto("admin/dashboard");

  const stillOffered: [page: string, record: string, items: string[]][] = [
    ["Service accounts", "jenkins", ["Rotate key"]],
    ["Webhooks", "Security channel", ["Send a test event"]],
    ["Log streaming", "SIEM", ["Send a test event"]],
    ["Malware", "reqeusts", ["Who has it?", "Override"]],
  ];
  for (const [title, record, items] of stillOffered) {
    await open(page, title);
    await expect(row(page, record)).toContainText("Manifest");
    await button(page, `Actions for ${record}`).click();
    await expect(page.getByRole("menuitem")).toHaveText([...items, "History"]);
    await page.keyboard.press("Escape");
  }

  for (const title of [
    "Teams",
    "Single sign-on",
    "Exceptions",
    "Namespaces",
    "Repositories",
    "Policies",
  ]) {
    await open(page, title);
    const rows = page.locator("tbody tr");
    await expect(rows.first()).toContainText("Manifest");
    if (title === "Policies") continue;
    await rows.getByRole("button").first().click();
    await expect(page.getByRole("menuitem")).toHaveText(["History"]);
    await page.keyboard.press("Escape");
  }
  await button(page, "Actions for High vulnerabilities").click();
  await expect(page.getByRole("menuitem")).toHaveText([
    "Copy as manifest",
    "Keep versions in use",
    "History",
  ]);
  await inspect(page, "policies of manifests");

  for (const title of ["High vulnerabilities", "Artifact cache", "Single sign-on"]) {
    await open(page, title);
    await expect(page.getByRole("note")).toContainText(owned.managedBy);
    await expect(page.getByRole("switch")).toBeDisabled();
    await expect(page.getByRole("button", { name: /^(Save|Enforce|Delete)/ })).toHaveCount(0);
    await inspect(page, `${title} of a manifest`);
  }
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
