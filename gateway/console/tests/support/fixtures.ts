import { join } from "node:path";

import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";

import { accountOf, type Api, gatewayUrl, PASSWORD, PEOPLE } from "./api";

export { expect };

interface Fixtures {
  /** The REST API, as the Security user. */
  api: Api;
  /** Statuses that the test provokes on purpose. The browser logs each as an error. */
  refusals: number[];
  /** Gives the browser a session, without the sign-in page. */
  signInAs: (who: keyof typeof PEOPLE | `${string}@${string}`) => Promise<void>;
}

/** Addresses are relative to the gateway's prefix: `page.goto("check")`, with no first slash. */
export const test = base.extend<Fixtures>({
  baseURL: ({}, provide) => provide(gatewayUrl()),
  api: async ({}, provide) => provide((await accountOf(PEOPLE.security)).api),
  refusals: ({}, provide) => provide([]),

  signInAs: ({ context }, provide) =>
    provide(async (who) => {
      const email = who.includes("@") ? who : `${who}@example.com`;
      const response = await context.request.post("api/auth/session", {
        headers: { "X-Requested-With": "test" },
        data: { email, password: PASSWORD },
      });
      await expect(response).toBeOK();
    }),

  // Every test fails on a console error, which includes each breach of the security policy.
  page: async ({ page, refusals }, provide) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(String(error.stack)));
    page.on("console", (message) => {
      if (message.type() === "error") errors.push(`${message.text()} at ${message.location().url}`);
    });
    await provide(page);
    const isProvoked = (error: string) =>
      refusals.some((status) => error.includes(`responded with a status of ${status}`));
    expect(errors.filter((error) => !isProvoked(error))).toEqual([]);
  },
});

export async function untilLoaded(page: Page): Promise<void> {
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
}

/** With `SCREENSHOTS=FOLDER`, leaves a picture of the page there. */
async function photograph(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  const path = join(folder, `${name.replaceAll(/\W+/g, "-")}.png`);
  const fullPage = (await page.getByRole("dialog").count()) === 0;
  if (fullPage) await page.evaluate(() => scrollTo(0, 0));
  await page.screenshot({ path, fullPage, animations: "disabled" });
}

/** Waits until the page is at rest, and checks that nothing is wider than the window. */
export async function inspectLayout(page: Page, name: string): Promise<void> {
  await untilLoaded(page);
  await page.waitForFunction(() =>
    document
      .getAnimations()
      .every((it) => it.playState !== "running" || it.effect?.getTiming().iterations === Infinity),
  );
  await photograph(page, name);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `sideways overflow of ${name}`).toBeLessThanOrEqual(0);
}

/** Checks what is on screen: its layout, and that axe finds nothing serious. */
export async function inspect(page: Page, name: string): Promise<void> {
  await inspectLayout(page, name);
  // There are no frames, and this mode needs no second page.
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
  const serious = (await axe.analyze()).violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.slice(0, 3).map((it) => `${id}: ${it.html} ${it.failureSummary ?? ""}`),
    );
  expect.soft(serious, `accessibility of ${name}`).toEqual([]);
}
