import { createServer } from "node:http";

import type { Page } from "@playwright/test";

import { button, dialog, expectRefused, field, fill } from "./admin/controls";
import { bodyOf, gatewayUrl, PEOPLE } from "./support/api";
import { MARKUP } from "./support/catalogue";
import { expect, inspect, test, untilLoaded } from "./support/fixtures";
import { signInByForm } from "./support/people";
import { listenOnLoopback } from "./support/registry";

const returnToTab = (page: Page) =>
  page.evaluate(() => dispatchEvent(new Event("visibilitychange")));

/** A refresh may meet the 401 first and hide the button, so this does not wait to see it. */
async function saveWithoutSession(page: Page): Promise<void> {
  await page.context().clearCookies();
  await page.locator("button[type=submit]", { hasText: "Save" }).dispatchEvent("click");
  await expect(page.getByText("Your session has ended.")).toBeVisible();
  await expect(dialog(page)).toBeHidden();
  await expect(page.getByRole("navigation")).toBeHidden();
}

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
  await page.getByRole("link", { name: "My tokens" }).click();
  await context.clearCookies();
  await returnToTab(page);
  await signInByForm(page, PEOPLE.developer);
  await expect(page.getByRole("row", { name: "Laptop" })).toBeVisible();
});

test("a half-filled form outlasts the session, for the same person only", async ({
  page,
  signInAs,
  refusals,
}) => {
  refusals.push(400, 401);
  const reason = field(page, "Reason");
  await signInAs("security");
  await page.goto("admin/exceptions");
  await button(page, "New exception").click();
  await fill(page, { Package: "left-pad", Version: "not a version", Reason: "A long story." });
  await button(page, "7 days").click();

  await saveWithoutSession(page);
  await page.keyboard.press("Escape");
  await inspect(page, "session ended");
  await signInByForm(page, PEOPLE.security);
  await expect(reason).toHaveValue("A long story.");
  await button(page, "Save").click();
  await expectRefused(field(page, "Version"), /\w/);

  // As after single sign-on in another tab.
  await saveWithoutSession(page);
  await signInAs("security");
  await returnToTab(page);
  await expect(reason).toHaveValue("A long story.");

  await expect(dialog(page).getByRole("alert")).toHaveCount(0);

  await saveWithoutSession(page);
  await signInByForm(page, PEOPLE.auditor);
  await expect(page.getByRole("heading", { name: "Exceptions" })).toBeVisible();
  await expect(page.getByText("A long story.")).toHaveCount(0);
  await expect(dialog(page)).toHaveCount(0);
});

test("an edited policy outlasts the session, and signing out clears every tab", async ({
  page,
  context,
  signInAs,
  refusals,
}) => {
  refusals.push(401);
  await signInAs("security");
  await page.goto("admin/policies");
  await page.getByRole("link", { name: "Three-day cooldown" }).click();
  await fill(page, { Name: "Not saved yet" });
  await saveWithoutSession(page);
  await signInByForm(page, PEOPLE.security);
  await untilLoaded(page);
  await expect(field(page, "Name")).toHaveValue("Not saved yet");

  const other = await context.newPage();
  await other.goto(gatewayUrl());
  await button(other, `Account of ${PEOPLE.security}`).click();
  await other.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page).toHaveURL("sign-in");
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
