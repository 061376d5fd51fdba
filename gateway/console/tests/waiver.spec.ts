import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { download } from "./support/api";
import { expect, inspect, test } from "./support/fixtures";
import { npmInstall, npmrcFor } from "./support/npm";
import { newDeveloper, signInByForm } from "./support/people";

test("a blocked install leads to a waiver, its approval and an install that works", async ({
  page,
  api,
  signInAs,
}, info) => {
  const email = "cli-tools@example.com";
  const npmrc = npmrcFor((await newDeveloper(api, email)).registryToken);
  const project = info.outputPath("project");
  const blocked = await npmInstall(project, npmrc, "minimist@1.2.5");
  expect(blocked.succeeded, blocked.output).toBe(false);
  const checkUrl = /http:\S+\/check\?\S+/.exec(blocked.output)?.[0] ?? "";
  expect(checkUrl, blocked.output).toContain("version=1.2.5");

  await page.goto(checkUrl);
  await signInByForm(page, email);
  await expect(page).toHaveURL(checkUrl);
  await expect(page.getByRole("heading", { name: "minimist 1.2.5" })).toBeVisible();
  await expect(page.getByRole("list", { name: "Vulnerabilities" })).toContainText("CVE-2021-44906");
  await expect(page.getByRole("heading", { name: "Use 1.2.8 instead" })).toBeVisible();
  await expect(page.getByText("npm install minimist@1.2.8")).toBeVisible();
  await expect(page.getByRole("row", { name: /1\.2\.6/ })).toContainText(/Allowed.*MIT/);
  await inspect(page, "check blocked");

  await page.getByRole("button", { name: "Request a waiver" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(/minimist 1\.2\.5.*No critical vulnerabilities/);
  await dialog.getByLabel("Reason").fill("Only our own build script passes it arguments.");
  await inspect(page, "waiver request");
  await dialog.getByRole("button", { name: "Send request" }).click();
  await expect(page.getByText("You asked for a waiver")).toBeVisible();

  await signInAs("security");
  await page.goto("admin/waivers");
  await page
    .getByRole("article")
    .filter({ hasText: email })
    .getByRole("button", { name: "Approve" })
    .click();
  await dialog.getByRole("button", { name: "Approve" }).click();
  await expect(dialog).toBeHidden();

  await signInAs(email);
  await page.goto("waivers");
  await expect(page.getByRole("row", { name: "minimist" })).toContainText("Approved");
  const allowed = await npmInstall(project, npmrc, "minimist@1.2.5");
  expect(allowed.succeeded, allowed.output).toBe(true);
  const manifest = await readFile(join(project, "node_modules/minimist/package.json"), "utf8");
  expect(JSON.parse(manifest)).toMatchObject({ version: "1.2.5" });
});

test("malware is explained, and no waiver is offered for it", async ({ page, signInAs }) => {
  await signInAs("developer");
  await page.goto("blocks");
  await page
    .getByRole("row", { name: "lodahs" })
    .getByRole("link", { name: "See options" })
    .click();
  await expect(page.getByText("No waiver lifts this block.")).toBeVisible();
  await expect(page.getByRole("button", { name: "Request a waiver" })).toHaveCount(0);
});

function lockfileOf(releases: string[]): string {
  const entries = releases.map((release) => {
    const [name = "", version] = release.split("@");
    return [`node_modules/${name}`, { version }] as const;
  });
  const fromGit = { version: "1.0.0", resolved: "git+https://git.example/acme/ui.git#4f2a9c1" };
  const packages = { "": {}, ...Object.fromEntries(entries), "node_modules/acme-ui": fromGit };
  return JSON.stringify({ lockfileVersion: 3, packages }, null, 2);
}

test("one request covers a lockfile's blocks, and can be edited and withdrawn", async ({
  page,
  api,
  signInAs,
  refusals,
}, info) => {
  const email = "storefront@example.com";
  const { registryToken } = await newDeveloper(api, email);
  await signInAs(email);
  await page.goto("lockfile");
  const file = info.outputPath("package-lock.json");

  refusals.push(400);
  await writeFile(file, '{\n"packages": oops');
  await page.getByLabel("Lockfile", { exact: true }).setInputFiles(file);
  await expect(page.getByRole("alert")).toContainText("package-lock.json, line 2");

  const releases = [
    "express@5.1.0",
    "event-stream@3.3.6",
    "vite@7.2.1",
    "lodahs@0.0.1",
    "request@2.88.2",
  ];
  // As Windows PowerShell saves it.
  await writeFile(file, `\ufeff${lockfileOf(releases)}`, "utf16le");
  await page.getByLabel("Lockfile", { exact: true }).setInputFiles(file);
  await expect(page.getByText("3 blocked, 2 allowed, 1 not judged")).toBeVisible();
  await expect(page.getByRole("row", { name: "event-stream" })).toContainText("Use 4.0.1");
  await expect(page.getByRole("row", { name: "vite" })).toContainText("Allowed in 2 days");
  await expect(page.getByRole("row", { name: "express" })).toHaveCount(0);
  await inspect(page, "lockfile results");

  await page.getByRole("button", { name: "Request a waiver for 2 blocks" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Reason").fill("The release is tomorrow.");
  await dialog.getByRole("button", { name: "Send request" }).click();
  await expect(dialog).toBeHidden();
  expect((await download(registryToken, "vite@7.2.1")).status).toBe(403);

  await page.getByRole("link", { name: "My waivers" }).click();
  const row = page.getByRole("row").filter({ hasText: "1 more package" });
  await row.getByRole("button", { name: "Edit" }).click();
  await dialog.getByLabel("Reason").fill("The release is on Friday.");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(row).toContainText(/event-stream.*vite.*on Friday/);
  await row.getByRole("button", { name: "Withdraw" }).click();
  await dialog.getByRole("button", { name: "Withdraw" }).click();
  await expect(page.getByText("You have no waiver requests")).toBeVisible();
});
