import { readFile } from "node:fs/promises";

import type { Locator, Page } from "@playwright/test";
import { Ajv } from "ajv";
import { parse } from "yaml";

import { readable } from "@/lib/unreadable";

import { accountOf, bodyOf, download, PEOPLE, type Schemas } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import {
  act,
  button,
  choose,
  dialog,
  expectNotice,
  expectRefused,
  exportedLines,
  field,
  fill,
  finish,
  press,
  remove,
  row,
  shownCode,
} from "./controls";

test.beforeEach(({ signInAs }) => signInAs("security"));

const rule = (page: Page, number: number) =>
  page.getByRole("group", { name: `Rule ${number}`, exact: true });

test("a policy is created, monitored and enforced", async ({ page, refusals }) => {
  refusals.push(400);
  const { registryToken } = await accountOf(PEOPLE.developer);
  const statusOf = async (release: string) => (await download(registryToken, release)).status;

  await page.goto("admin/policies");
  await button(page, "New policy").click();
  await fill(page, { Name: "Old Express", "Lowest score": "11" });
  await button(page, "Create policy").click();
  await expectRefused(field(page, "Lowest score"), /Must be between 0 and 10/);

  await choose(field(page, "Kind of rule"), "Provenance lost");
  await expect(rule(page, 1)).toContainText("Works in npm, PyPI.");
  await choose(field(page, "Kind of rule"), "Named packages");
  await choose(field(page, "Ecosystems"), "npm");
  await fill(page, { "Name of package 1": "express", "Versions of package 1": ">= >" });
  await button(page, "Create policy").click();
  await expectRefused(field(page, "Versions of package 1"), /\w/);
  await fill(page, { "Versions of package 1": "<5" });
  await button(page, "Create policy").click();
  await expect(page.getByText("No download has matched yet.")).toBeVisible();

  for (const release of ["express@4.18.2", "express@4.18.2", "express@4.21.2", "express@5.1.0"]) {
    expect(await statusOf(release), release).toBe(200);
  }
  await page.reload();
  await expect(page.getByRole("group", { name: "Downloads" })).toHaveText("Downloads3");
  await inspect(page, "policy beside its report");

  await page.getByRole("link", { name: "Full report and approvals" }).click();
  await page.getByRole("checkbox", { name: "Select express 4.21.2" }).check();
  expect(await exportedLines(page)).toHaveLength(3);
  await button(page, "Approve 1 selected").click();
  await fill(page, { Reason: "The upgrade is planned." });
  await inspect(page, "dialog approve versions");
  await finish(page, "Approve");
  await expect(row(page, "4.21.2")).toContainText("Approved");
  await press(page, "Consumers");
  await expect(row(page, PEOPLE.developer)).toBeVisible();

  await page.getByRole("link", { name: "Rule: express <5" }).click();
  await expect(page.getByRole("heading", { name: "Monitoring report" })).toBeVisible();
  await button(page, "Enforce").click();
  await expect(dialog(page)).toContainText("3 downloads of 2 versions, by 1 consumer");
  await finish(page, "Enforce");
  await expect(page.getByRole("radio", { name: "Enforce" })).toBeChecked();
  await page.getByRole("radio", { name: "Monitor" }).check();
  await button(page, "Save policy").click();
  await expect(dialog(page)).toContainText("may be served");
  await finish(page, "Cancel");
  expect(await statusOf("express@4.18.2")).toBe(403);
  expect(await statusOf("express@4.21.2")).toBe(200);

  await page.goto("admin/exceptions");
  await expect(row(page, "express")).toContainText("Old Express");
  await remove(page, "express 4.21.2");
  await page.goto("admin/policies");
  await act(page, "Old Express", "Disable");
  await finish(page, "Disable");
  expect(await statusOf("express@4.18.2")).toBe(200);
  await remove(page, "Old Express");
});

async function enter(input: Locator, text: string): Promise<void> {
  await input.fill(text);
  await input.press("Enter");
  await input.blur();
}

type Case = [kind: string, expected: Schemas["Rule"], fillIn?: (rule: Locator) => Promise<void>];

const EVERY_RULE: Case[] = [
  ["Severity (CVSS)", { cvssMin: 7.5 }, (it) => fill(it, { "Lowest score": "7.5" })],
  [
    "Likely to be exploited (EPSS)",
    { epssMin: 0.25 },
    (it) => fill(it, { "Lowest probability": "0.25" }),
  ],
  ["Known to be exploited (KEV)", { knownExploited: true }],
  [
    "Named advisories",
    { advisories: ["CVE-2021-44228"] },
    (it) => enter(field(it, "Advisories"), "CVE-2021-44228"),
  ],
  [
    "Newly published",
    { youngerThan: "36h" },
    async (it) => {
      await fill(it, { "Published in the last": "36" });
      await field(it, "Unit").selectOption("hours");
    },
  ],
  [
    "Install scripts",
    { installScripts: "any" },
    (it) => it.getByRole("radio", { name: "Any" }).check(),
  ],
  ["Provenance lost", { provenanceLost: true }],
  ["New publisher", { publisherChanged: true }],
  [
    "New package",
    { packageYoungerThan: "90d" },
    (it) => fill(it, { "First released in the last": "90" }),
  ],
  [
    "Lookalike name",
    { lookalike: { of: ["marmoset"] } },
    (it) => enter(field(it, "More names in use"), "marmoset"),
  ],
  [
    "Named packages",
    { packages: [{ name: "no", versions: "1.10" }, { name: "@acme/*" }] },
    (it) =>
      field(it, "Name of package 1").evaluate((input) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "no 1.10\r\n@acme/*\r\n");
        input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
      }),
  ],
  [
    "Licences",
    { licenses: { allow: ["MIT"], allowUndeclared: true } },
    async (it) => {
      await press(it, "Allow only these");
      await it.getByRole("checkbox").check();
      await enter(field(it, "SPDX identifiers"), "MIT");
    },
  ],
  [
    "Release type",
    { releaseTypes: ["prerelease", "dev"] },
    (it) => it.getByRole("checkbox", { name: "dev" }).check(),
  ],
  ["Deprecated", { deprecated: true }],
  ["Unmaintained", { unmaintainedFor: "365d" }, (it) => fill(it, { "No release for": "365" })],
];

/** The schema in `crds/`, closed to unknown fields as `kubectl apply` has it. */
async function policySchema(): Promise<object> {
  const text = await readFile(new URL("../../../../crds/policies.yaml", import.meta.url), "utf8");
  const close = (_: unknown, value: unknown) =>
    typeof value === "object" && value !== null && "properties" in value
      ? { ...value, additionalProperties: false }
      : value;
  interface Definition {
    spec: { versions: [{ schema: { openAPIV3Schema: { properties: { spec: object } } } }] };
  }
  return (parse(text, close) as Definition).spec.versions[0].schema.openAPIV3Schema.properties.spec;
}

test("every rule can be written, read back and copied as a manifest", async ({ page, api }) => {
  await page.goto("admin/policies/new");
  await fill(page, { Name: "Évery rule, at once!" });
  await choose(field(page, "Ecosystems"), "npm");
  await choose(field(page, "Repositories"), "npm/default");
  await choose(field(page, "Packages from"), "Public remotes only");
  for (const [index, [kind, , fillIn]] of EVERY_RULE.entries()) {
    if (index > 0) await button(page, "Add a rule that must also match").click();
    await choose(field(rule(page, index + 1), "Kind of rule"), kind);
    await fillIn?.(rule(page, index + 1));
  }
  await inspect(page, "policy with every rule");
  await button(page, "Create policy").click();
  await expect(button(page, "Save policy")).toBeVisible();

  const conditions = { allOf: EVERY_RULE.map(([, expected]) => expected) };
  const params = { path: { id: page.url().replace(/.*\//, "") } };
  expect(await bodyOf(api.GET("/api/admin/policies/{id}", { params }))).toHaveProperty(
    "conditions",
    conditions,
  );

  // The form now holds what the gateway returned, so this also tests the way back.
  await button(page, "Copy as manifest").click();
  const manifest = parse(await shownCode(page), { version: "1.1" }) as { spec: unknown };
  expect(manifest).toEqual({
    apiVersion: "packagegateway.dev/v1alpha1",
    kind: "Policy",
    metadata: { name: "every-rule-at-once" },
    spec: {
      decision: "BLOCK",
      mode: "monitor",
      priority: 100,
      ecosystems: ["npm"],
      repositories: ["npm/default"],
      visibility: "public",
      conditions,
    },
  });
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(await policySchema());
  expect(validate(manifest.spec), JSON.stringify(validate.errors)).toBe(true);
  expect(validate({ ...(manifest.spec as object), repositoryIds: [] })).toBe(false);
  await inspect(page, "dialog manifest");
  await finish(page, "Done");

  await choose(field(page, "Repositories"), "npm/default", "npm/all");
  await button(page, "Save policy").click();
  await expect(dialog(page)).toContainText("Clients can avoid this policy through /npm/default/");
  await finish(page, "Done");
  await button(page, "Delete").click();
  await finish(page, "Delete");
  await expect(page).toHaveURL(/admin\/policies$/);
});

test("a policy's visibility and its names in use are set and cleared", async ({
  page,
  api,
  refusals,
}) => {
  refusals.push(400);
  await page.goto("admin/policies/new");
  await fill(page, { Name: "Imitations" });
  await choose(field(page, "Kind of rule"), "Lookalike name");
  await choose(field(page, "Packages from"), "Internal remotes only");
  const names = field(page, "More names in use");
  await enter(names, "no<name>");
  await button(page, "Create policy").click();
  await expectRefused(names, /no<name>/);
  await names.press("Backspace");
  await enter(names, "marmoset");
  await button(page, "Create policy").click();
  await expect(button(page, "Save policy")).toBeVisible();
  const params = { path: { id: page.url().replace(/.*\//, "") } };

  await page.goto("admin/policies");
  await expect(row(page, "Imitations")).toContainText(
    /Imitates a name in use \(including marmoset\).*Internal remotes only/,
  );
  await page.getByRole("link", { name: "Imitations" }).click();
  await expect(field(page, "Packages from")).toHaveValue("Internal remotes only");
  await choose(field(page, "Packages from"), "Public and internal remotes");
  await names.press("Backspace");
  await button(page, "Save policy").click();
  await expectNotice(page, "The policy is saved.");
  const saved = await bodyOf(api.GET("/api/admin/policies/{id}", { params }));
  expect(saved).toHaveProperty("conditions", { lookalike: {} });
  expect(saved).not.toHaveProperty("visibility");
  await api.DELETE("/api/admin/policies/{id}", { params });
});

test("policies are reordered by keyboard, and only once saved", async ({ page, api }) => {
  const order = async () => readable((await bodyOf(api.GET("/api/admin/policies"))).items);
  const before = await order();
  const [first, second, third, ...rest] = before.map(({ name }) => name);
  await page.goto("admin/policies");
  await button(page, `Move ${first ?? ""} down`).focus();
  await page.keyboard.press("Enter");
  await page.keyboard.press("Space");
  await expect(page.getByText(`${first ?? ""} is now 3 of ${before.length}.`)).toBeAttached();
  await inspect(page, "policies being reordered");
  expect(await order()).toEqual(before);

  await button(page, "Save order").press("Enter");
  await expectNotice(page, "The order is saved.");
  expect((await order()).map(({ name }) => name)).toEqual([second, third, first, ...rest]);
  await api.POST("/api/admin/policies/reorder", { body: { ids: before.map(({ id }) => id) } });
});
