import { bodyOf, download, PASSWORD, PEOPLE } from "./support/api";
import { expect, inspect, test } from "./support/fixtures";
import { npmInstall } from "./support/npm";
import { newDeveloper, signInByForm } from "./support/people";

test("an invitation leads to a working npm, until its token is revoked", async ({
  page,
  api,
  refusals,
}, info) => {
  const body = { email: "apprentice@example.com" };
  const link = (await bodyOf(api.POST("/api/auth/invitations", { body }))).url ?? "";
  await page.goto(link);
  await expect(page.getByLabel("E-mail address")).toHaveValue(body.email);
  await expect(page).toHaveURL("set-password");

  refusals.push(400);
  const submit = page.getByRole("button", { name: "Set password and sign in" });
  for (const label of ["New password", "Repeat it"]) await page.getByLabel(label).fill("short");
  await submit.click();
  await expect(page.getByLabel("New password")).toHaveAccessibleDescription(/^Must .*8/);
  await inspect(page, "invitation");
  for (const label of ["New password", "Repeat it"]) await page.getByLabel(label).fill(PASSWORD);
  await submit.click();

  await page.getByRole("button", { name: "Create a token" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Create" }).click();
  const snippet = page.getByRole("group", { name: ".npmrc" });
  await expect(snippet).toContainText("_authToken=pgw_");
  await inspect(page, "setup with token");
  await page.context().grantPermissions(["clipboard-read"]);
  await snippet.getByRole("button", { name: "Copy" }).click();
  const npmrc = await page.evaluate(() => navigator.clipboard.readText());
  const installed = await npmInstall(info.outputPath("project"), npmrc, "left-pad");
  expect(installed.succeeded, installed.output).toBe(true);

  await page.getByRole("link", { name: "My tokens" }).click();
  await page.getByRole("button", { name: "Revoke My npm" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByText("You have no tokens")).toBeVisible();
  const token = /pgw_\S+/.exec(npmrc)?.[0] ?? "";
  expect((await download(token, "left-pad@1.3.0")).status).toBe(401);

  await page.goto(link);
  await expect(page.getByRole("alert")).toContainText("has been used");
});

test("a new password keeps the session, and replaces the old one", async ({
  page,
  api,
  signInAs,
  refusals,
}) => {
  const email = "careful@example.com";
  await newDeveloper(api, email);
  await signInAs(email);
  await page.goto("account");
  refusals.push(400, 401);
  const current = page.getByLabel("Current password");
  await current.fill("not the password");
  for (const label of ["New password", "Repeat it"])
    await page.getByLabel(label).fill("a new password");
  await page.keyboard.press("Enter");
  await expect(current).toHaveAccessibleDescription("Is wrong");
  await current.fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByText("Your password is changed.")).toBeVisible();

  await page.getByRole("button", { name: `Account of ${email}` }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page).toHaveURL("sign-in");
  await signInByForm(page, email);
  await expect(page.getByRole("alert")).toContainText("the password is wrong");
  await signInByForm(page, email, "a new password");
  await expect(page).toHaveURL("check");
});

test("a gateway without mail says whom to ask for a reset link", async ({ page, refusals }) => {
  refusals.push(409);
  await page.goto("set-password");
  await page.getByLabel("E-mail address").fill(PEOPLE.developer);
  await page.getByRole("button", { name: "Send a link" }).click();
  await expect(page.getByRole("alert")).toContainText("Ask one of its Security users for a link.");
});
