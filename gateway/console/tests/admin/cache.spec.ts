import { accountOf, bodyOf, download, PEOPLE } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import { button, expectNotice, expectRefused, field, fill, finish, press, row } from "./controls";

test("the cache's settings are changed, and it is purged", async ({
  page,
  api,
  signInAs,
  refusals,
}) => {
  refusals.push(400);
  const { registryToken } = await accountOf(PEOPLE.developer);
  const resultOf = async (release: string) =>
    (await download(registryToken, release)).headers.get("X-Gateway-Cache");
  const overrides = async () => (await bodyOf(api.GET("/api/artifact-cache/status"))).overrides;
  const replica = row(page, "gateway-0");
  await signInAs("security");
  await page.goto("admin/cache");

  await expect(field(page, "Files per pod")).toHaveAccessibleDescription(/Default: 200,000/);
  await fill(page, {
    "Size per pod (GB)": "0.5",
    "Expire when unused (days)": "0",
    "Files per pod": "0",
  });
  await button(page, "Save settings").click();
  await expectRefused(field(page, "Files per pod"), /Must be/);
  await fill(page, { "Files per pod": "" });
  await button(page, "Save settings").click();
  await expect(replica).toContainText("of 512 MB");
  expect(await overrides()).toMatchObject({
    maxSizeGb: 0.5,
    maxIdleDays: 0,
    maxFiles: null,
    enabled: null,
  });

  await press(page, "Cache package files");
  await button(page, "Save settings").click();
  await expect(replica).toContainText("Off");
  expect(await resultOf("react@19.1.0")).toBe("BYPASS");

  await button(page, "Reset to default").click();
  await fill(page, { "Size per pod (GB)": "", "Expire when unused (days)": "" });
  await button(page, "Save settings").click();
  await expect(replica).toContainText(/On.*of 2 GB/);
  expect(Object.values(await overrides()).filter((value) => value !== null)).toEqual([]);
  expect(await resultOf("react@19.1.0")).toBe("HIT");

  await button(page, "Purge…").click();
  await fill(page, { Package: "not a name" });
  await button(page, "Purge").click();
  await expectRefused(field(page, "Package"), /\w/);
  await inspect(page, "dialog purge");
  await fill(page, { Package: "react" });
  await finish(page, "Purge");
  await expectNotice(page, /Purged 1 file /);
  expect(await resultOf("react@19.1.0")).toBe("MISS");
  expect(await resultOf("lodash@4.17.21")).toBe("HIT");

  await button(page, "Purge…").click();
  await page.getByRole("radio", { name: "Everything" }).check();
  await finish(page, "Purge everything");
  await expect(replica).toContainText("0 B of 2 GB");
  expect(await resultOf("lodash@4.17.21")).toBe("MISS");
});
