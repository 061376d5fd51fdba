import type { Page } from "@playwright/test";

import { openPages, sections } from "@/pages/routes";
import { mayOpen } from "@/shell/navigation";

import { type Api, bodyOf } from "./support/api";
import { expect, inspect, test } from "./support/fixtures";

const pages = sections.flatMap((section) => section.pages);

const LISTS = [
  "/api/admin/webhooks",
  "/api/admin/service-accounts",
  "/api/admin/sso-providers",
  "/api/admin/teams",
  "/api/admin/rollouts",
  "/api/admin/incidents",
] as const;

/** Fills a route's parameter with the id of a seeded record. */
async function addressOf(path: string, api: Api): Promise<string> {
  if (!path.includes(":")) return path;
  const list = LISTS.find((it) => it.includes(path.replace("/:id", ""))) ?? "/api/admin/policies";
  const { items } = await bodyOf<{ items: { id: string; name?: string | null }[] }>(api.GET(list));
  const record = items.find(({ name }) => name === "High vulnerabilities") ?? items[0];
  return path.replace(/:\w+/, record?.id ?? "");
}

async function visit(page: Page, address: string, name: string): Promise<void> {
  await test.step(name, async () => {
    await page.goto(address);
    await inspect(page, name);
    await expect(page.getByRole("heading", { level: 1 })).not.toHaveText(/^Not (found|for your)/);
  });
}

const LOOKS = [
  { look: "light", role: "security", use: {} },
  {
    look: "dark phone",
    role: "auditor",
    use: { colorScheme: "dark", viewport: { width: 390, height: 844 } },
  },
] as const;

for (const { look, role, use } of LOOKS) {
  test.describe(look, () => {
    test.use(use);

    test("the pages before sign-in open cleanly", async ({ page }) => {
      for (const { path } of openPages) await visit(page, path, `${path} ${look}`);
    });

    for (const section of sections) {
      test(`the pages of ${section.title} open cleanly`, async ({ page, api, signInAs }) => {
        const isAdmin = section.pages.some(({ path }) => path.startsWith("admin/"));
        const visitor = isAdmin ? role : "developer";
        await signInAs(visitor);
        for (const { path } of section.pages.filter((it) =>
          mayOpen(it, { role: visitor, teams: [] }),
        )) {
          await visit(page, await addressOf(path, api), `${path} ${look}`);
        }
      });
    }
  });
}

test("a developer is offered only their own pages, by keyboard too", async ({ page, signInAs }) => {
  await signInAs("developer");
  await page.goto("admin/policies");
  await expect(page.getByRole("heading", { name: "Not for your role" })).toBeVisible();
  const links = page.getByRole("navigation").getByRole("link");
  await expect(links).toHaveText(
    pages.flatMap(({ path, link }) => (link && !path.startsWith("admin/") ? link.label : [])),
  );

  await page.keyboard.press("Tab");
  await expect(page.getByRole("button", { name: "Skip to content" })).toBeFocused();
  await links.filter({ hasText: "My tokens" }).press("Enter");
  await expect(page).toHaveTitle("My tokens · Package Gateway");
  await page.keyboard.press("Tab");
  await expect(page.getByRole("button", { name: "New token" })).toBeFocused();

  await page.goto("admin/nothing");
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
});

test("a page says why it could not load, and recovers", async ({ page, signInAs, refusals }) => {
  refusals.push(502);
  await signInAs("developer");
  await page.route("**/api/me/blocks?*", (route) => route.fulfill({ status: 502, body: "<h1>" }));
  await page.goto("blocks");
  await expect(page.getByRole("alert")).toContainText("The server answered with status 502.");
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("row", { name: /event-stream/ })).toBeVisible();
});
