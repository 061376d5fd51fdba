import { readFile } from "node:fs/promises";

import type { Locator, Page } from "@playwright/test";

import { expect } from "../support/fixtures";

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) =>
  scope.getByRole("button", { name, exact: true });

export const row = (scope: Scope, text: string) => scope.getByRole("row").filter({ hasText: text });

export const dialog = (page: Page) => page.getByRole("dialog");

export function field(scope: Scope, name: string): Locator {
  const named = { name, exact: true };
  return scope.getByRole("textbox", named).or(scope.getByRole("combobox", named));
}

export async function fill(scope: Scope, values: Record<string, string>): Promise<void> {
  for (const [name, value] of Object.entries(values)) await field(scope, name).fill(value);
}

/** Picks from a select, then leaves it, which closes one that takes several. */
export async function choose(input: Locator, ...options: string[]): Promise<void> {
  await input.focus();
  await input.press("ArrowDown");
  for (const name of options) await input.page().getByRole("option", { name, exact: true }).click();
  await input.blur();
}

/** Switches and segmented controls hide their inputs behind a label. */
export async function press(scope: Scope, label: string): Promise<void> {
  await scope.locator("label").filter({ hasText: label }).click();
}

/** Runs an item of a row's menu. */
export async function act(page: Page, subject: string, item: string): Promise<void> {
  await button(page, `Actions for ${subject}`).click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

/** Presses a button of the dialog, and waits until that dialog has gone. */
export async function finish(page: Page, verb: string): Promise<void> {
  await button(dialog(page), verb).click();
  await expect(button(dialog(page), verb)).toBeHidden();
}

/** Deletes through a row's menu and its confirmation. */
export async function remove(page: Page, subject: string, verb = "Delete"): Promise<void> {
  await act(page, subject, verb);
  await finish(page, verb);
  await expect(button(page, `Actions for ${subject}`)).toBeHidden();
}

/** The server's complaint is tied to this input, which also has the focus. */
export async function expectRefused(input: Locator, message: RegExp): Promise<void> {
  await expect(input).toHaveAccessibleDescription(message);
  await expect(input).toBeFocused();
}

export async function expectNotice(page: Page, text: string | RegExp): Promise<void> {
  await expect(
    page.locator(".mantine-Notification-root").filter({ hasText: text }).first(),
  ).toBeVisible();
}

/** What a dialog shows for copying. */
export function shownCode(page: Page): Promise<string> {
  return dialog(page).locator("pre").innerText();
}

export async function exportedLines(page: Page): Promise<string[]> {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export CSV" }).click(),
  ]);
  return (await readFile(await download.path(), "utf8")).trimEnd().split("\r\n");
}
