import { createServer } from "node:http";

import type { Page } from "@playwright/test";

import { bodyOf, gatewayUrl, PEOPLE } from "./support/api";
import { MARKUP } from "./support/catalogue";
import { expect, test } from "./support/fixtures";
import { signInByForm } from "./support/people";
import { listenOnLoopback } from "./support/registry";

test("scripts cannot read the session, and its end leads back through sign-in", async ({
  page,
  context,
  refusals,
}) => {
  await page.goto("sign-in?next=//elsewhere.example/");
  const answer = page.waitForResponse((it) => it.request().method() === "POST");
  await signInByForm(page, PEOPLE.developer);
  expect((await answer).status()).toBe(204);
  await expect(page).toHaveURL("check");

  expect(await context.cookies()).toMatchObject([
    { httpOnly: true, sameSite: "Strict", path: "/packages/" },
  ]);
  const readable = await page.evaluate(() =>
    JSON.stringify([document.cookie, localStorage, sessionStorage]),
  );
  expect(readable).not.toContain("pgw_");

  refusals.push(401);
  await context.clearCookies();
  await page.getByRole("link", { name: "My tokens" }).click();
  await expect(page).toHaveURL("sign-in?next=%2Ftokens");
  await signInByForm(page, PEOPLE.developer);
  await expect(page.getByRole("row", { name: "Laptop" })).toBeVisible();
});

test("a form on another page cannot spend the session", async ({
  page,
  api,
  signInAs,
  refusals,
}) => {
  await signInAs("security");
  // As plain text, this field makes a valid JSON body.
  const form = `<link rel="icon" href="data:,">
    <form method="post" enctype="text/plain" action="${gatewayUrl()}api/admin/service-accounts">
      <input name='{"name": "forged' value='"}'><button>Send</button>
    </form>`;
  const server = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end(form),
  );
  const sameSite = await listenOnLoopback(server);
  const otherSite = sameSite.replace("127.0.0.1", "localhost");
  // The 404 is for the icon that the browser seeks for the JSON answer.
  refusals.push(401, 403, 404);
  try {
    for (const [origin, code] of [
      [sameSite, "cross_site"],
      [otherSite, "token_missing"],
    ] as const) {
      await page.goto(origin);
      await page.getByRole("button").click();
      await expect(page.locator("body")).toContainText(code);
    }
  } finally {
    server.close().closeAllConnections();
  }
  const params = { query: { search: "forged" } };
  expect((await bodyOf(api.GET("/api/admin/service-accounts", { params }))).total).toBe(0);
});

async function expectAsText(page: Page): Promise<void> {
  await expect(page.getByText("<b>bold</b>").first()).toBeVisible();
  await expect(page.locator("img[src=x], b:text-is('bold')")).toHaveCount(0);
}

test("markup in a package's name or a build's metadata shows as text", async ({
  page,
  signInAs,
}) => {
  await signInAs("security");
  await page.goto("lockfile");
  const packages = { [`node_modules/${MARKUP}`]: { version: "1.0.0" } };
  const buffer = Buffer.from(JSON.stringify({ lockfileVersion: 3, packages }));
  const file = { name: "package-lock.json", mimeType: "application/json", buffer };
  await page.getByLabel("Lockfile", { exact: true }).setInputFiles(file);
  await expectAsText(page);

  await page.goto("admin/ledger?actor=github-actions");
  await page.getByRole("row", { name: "github-actions" }).first().press("Enter");
  await expectAsText(page);
});
