import { generateKeyPairSync, type KeyObject, sign } from "node:crypto";

import { apiWith, bodyOf, registryUrl } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import {
  act,
  button,
  dialog,
  expectRefused,
  field,
  fill,
  finish,
  press,
  remove,
  row,
} from "./controls";

function signed(claims: object, key: KeyObject): string {
  const parts = [{ alg: "RS256", typ: "JWT", kid: "1" }, claims];
  const content = parts
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${content}.${sign("sha256", Buffer.from(content), key).toString("base64url")}`;
}

test("a trust rule lets a workload mint without the key", async ({ page, signInAs, refusals }) => {
  refusals.push(400);
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const keySet = {
    keys: [{ ...publicKey.export({ format: "jwk" }), kid: "1", alg: "RS256", use: "sig" }],
  };
  const [iss, aud, sub] = [
    `${registryUrl()}/cluster`,
    "gateway",
    "system:serviceaccount:builds:runner",
  ];
  function mint() {
    const now = Math.floor(Date.now() / 1000);
    const token = signed({ iss, aud, sub, iat: now, exp: now + 600 }, privateKey);
    return bodyOf(
      apiWith(token).POST("/api/admin/ci-tokens", { body: { name: "pod", expiresIn: "5m" } }),
    );
  }

  await signInAs("security");
  await page.goto("admin/service-accounts");
  await page.getByRole("link", { name: "jenkins" }).click();
  await button(page, "New trust rule").click();
  await press(page, "Kubernetes");
  await fill(page, { Name: "Build pods", Issuer: iss, Audience: aud, "Value of claim 1": "*" });
  const file = { name: "keys.json", mimeType: "application/json" };
  const upload = dialog(page).locator("input[type=file]");
  await upload.setInputFiles({ ...file, buffer: Buffer.from("oops") });
  await expect(dialog(page)).toContainText("keys.json is not a JSON Web Key Set.");
  await upload.setInputFiles({ ...file, buffer: Buffer.from(JSON.stringify(keySet)) });
  await expect(dialog(page)).toContainText("1 key from a file");
  await button(page, "Save").click();
  await expectRefused(field(page, "Value of claim 1"), /\w/);
  await inspect(page, "dialog trust rule");
  await fill(page, { "Value of claim 1": "system:serviceaccount:builds:*" });
  await finish(page, "Save");
  expect(await mint()).toMatchObject({ serviceAccount: "jenkins" });
  await inspect(page, "service account with a trust rule");

  await act(page, "Build pods", "Edit");
  await press(page, "Enabled");
  await finish(page, "Save");
  await expect(row(page, "Build pods")).toContainText("Disabled");
  await expect(mint()).rejects.toThrow(/"status":40[13]/);
  await remove(page, "Build pods");
});
