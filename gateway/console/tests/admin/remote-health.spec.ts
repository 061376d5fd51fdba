import { once } from "node:events";
import { createServer } from "node:http";

import { accountOf, bodyOf, gatewayUrl, PEOPLE } from "../support/api";
import { expect, inspect, test } from "../support/fixtures";
import { listenOnLoopback } from "../support/registry";
import { dialog, row } from "./controls";

test("a remote that limits our rate is shown with its cause", async ({ page, api, signInAs }) => {
  const registry = createServer((_, response) => {
    response.writeHead(429, { "Retry-After": "600", Connection: "close" }).end();
  });
  const url = await listenOnLoopback(registry);
  const body = { ecosystem: "npm", key: "throttled", type: "remote", url } as const;
  const { id } = await bodyOf(api.POST("/api/admin/repositories", { body }));
  try {
    const { registryToken } = await accountOf(PEOPLE.developer);
    const headers = { Authorization: `Bearer ${registryToken}` };
    const answer = await fetch(`${gatewayUrl()}npm/throttled/widget`, { headers });
    expect(answer.status).toBe(503);

    await signInAs("auditor");
    await page.goto("admin/remote-health");
    const throttled = row(page, "npm/throttled");
    await expect(throttled).toContainText(/Paused.*Ends in.*answered 429/);
    await inspect(page, "remote health with a pause");

    await throttled.click();
    await expect(row(dialog(page), "Paused")).toContainText("answered 429");
    await inspect(page, "dialog remote on each replica");
  } finally {
    await api.DELETE("/api/admin/repositories/{id}", { params: { path: { id } } });
    await once(registry.close(), "close");
  }
});
