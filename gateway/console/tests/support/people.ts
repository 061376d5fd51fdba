import type { Page } from "@playwright/test";

import { type Account, accountOf, type Api, PASSWORD } from "./api";

/** A developer of one test's own, so that it starts from nothing and disturbs no other. */
export async function newDeveloper(api: Api, email: `${string}@${string}`): Promise<Account> {
  await api.POST("/api/admin/users", { body: { email, password: PASSWORD, role: "developer" } });
  return accountOf(email);
}

export async function signInByForm(page: Page, email: string, password = PASSWORD): Promise<void> {
  await page.getByLabel("E-mail address").fill(email);
  await page.getByLabel("Password", { exact: true }).fill(password);
  await page.keyboard.press("Enter");
}
