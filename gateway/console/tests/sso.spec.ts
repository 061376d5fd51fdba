import { act, button, dialog, expectNotice, row } from "./admin/controls";
import { bodyOf } from "./support/api";
import { expect, inspect, test } from "./support/fixtures";
import { startProvider } from "./support/provider";

test("single sign-on comes back from another site to the page that was asked for, and is unlinked", async ({
  page,
  api,
  signInAs,
}) => {
  const email = "federated@example.com";
  const provider = await startProvider(email);
  const { id } = await bodyOf(
    api.POST("/api/admin/sso-providers", {
      body: {
        key: "acme-id",
        name: "Acme ID",
        type: "oidc",
        allowedDomains: ["example.com"],
        oidc: { issuer: provider.issuer, clientId: "gateway", clientSecret: "for tests only" },
      },
    }),
  );
  try {
    const check = "check?ecosystem=npm&package=lodash&version=4.17.20&repository=default";
    await page.goto(check);
    await page.getByRole("link", { name: "Continue with Acme ID" }).click();
    await page.getByRole("link", { name: "Deny" }).click();
    await expect(page.getByRole("alert")).toHaveText("The identity provider did not sign you in.");
    await inspect(page, "sign-in with a provider");

    await page.getByRole("link", { name: "Continue with Acme ID" }).click();
    await page.getByRole("link", { name: "Allow" }).click();
    await expect(page).toHaveURL(check);
    await expect(page.getByRole("button", { name: `Account of ${email}` })).toBeVisible();
    await inspect(page, "check allowed");

    await signInAs("security");
    await page.goto("admin/users");
    await act(page, email, "Linked identities");
    await button(row(page, "Acme ID"), "Unlink").click();
    await button(dialog(page), "Unlink").last().click();
    await expectNotice(page, "The identity is unlinked.");
    await expect(dialog(page)).toContainText("They have not signed in through a provider.");
  } finally {
    provider.stop();
    await api.DELETE("/api/admin/sso-providers/{id}", { params: { path: { id } } });
  }
});
