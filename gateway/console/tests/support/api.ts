import createClient, { type Client } from "openapi-fetch";

import type { components, paths } from "../../generated/schema";

export type Api = Client<paths>;
export type Schemas = components["schemas"];

export const PASSWORD = "a password for tests only";
export const PEOPLE = {
  security: "security@example.com",
  auditor: "auditor@example.com",
  developer: "developer@example.com",
};

function announced(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set: the suite's set-up has not run.`);
  return value;
}

/** The gateway's public address. It has a path prefix, and ends in a slash. */
export const gatewayUrl = (): string => announced("TEST_GATEWAY_URL");

/** The stand-in registry's origin. */
export const registryUrl = (): string => announced("TEST_REGISTRY_URL");

/** A client of the REST API, whose calls throw unless they succeed. */
export function apiWith(token?: string): Api {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const client = createClient<paths>({ baseUrl: gatewayUrl(), headers });
  client.use({
    async onResponse({ request, response }) {
      if (!response.ok)
        throw new Error(`${request.method} ${request.url}: ${await response.text()}`);
    },
  });
  return client;
}

export async function bodyOf<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}

export interface Account {
  api: Api;
  registryToken: string;
}

export async function accountOf(email: string): Promise<Account> {
  const body = { email, password: PASSWORD };
  const { token, registryToken } = await bodyOf(apiWith().POST("/api/auth/login", { body }));
  return { api: apiWith(token), registryToken };
}

/** Fetches `name@version` of npm, `name==version` of PyPI, or a Maven `group:artifact:version`. */
export async function download(token: string, release: string): Promise<Response> {
  const response = await fetch(gatewayUrl() + pathOf(release), {
    headers: { Authorization: `Bearer ${token}` },
  });
  await response.clone().arrayBuffer();
  return response;
}

function pathOf(release: string): string {
  const [name = "", second = "", third = ""] = release.split(/@|==|:/);
  if (release.includes("@")) return `npm/default/${name}/-/${name}-${second}.tgz`;
  if (release.includes("==")) return `pypi/default/files/${name}/${name}-${second}.tar.gz`;
  return `maven/default/${name.replaceAll(".", "/")}/${second}/${third}/${second}-${third}.jar`;
}
