/** A small company's gateway, filled through the REST API and by real downloads. */

import { expect } from "@playwright/test";

import {
  accountOf,
  type Api,
  apiWith,
  bodyOf,
  download,
  PASSWORD,
  PEOPLE,
  registryUrl,
  type Schemas,
} from "./api";
import { MALWARE, MARKUP } from "./catalogue";

const OTHER_DEVELOPERS = ["frontend@example.com", "payments@example.com", "data@example.com"];

const POLICIES: Schemas["PolicySpec"][] = [
  {
    name: "Compromised releases",
    description: "Releases that were hijacked or sabotaged.",
    decision: "BLOCK",
    ecosystems: ["npm"],
    conditions: {
      packages: [
        { name: "event-stream", versions: "3.3.6" },
        { name: "chalk", versions: "5.6.1" },
      ],
    },
  },
  { name: "Known exploited", decision: "BLOCK", conditions: { knownExploited: true } },
  { name: "No critical vulnerabilities", decision: "BLOCK", conditions: { cvssMin: 9 } },
  {
    name: "Three-day cooldown",
    decision: "BLOCK",
    ecosystems: ["npm", "pypi"],
    conditions: { youngerThan: "3d" },
  },
  {
    name: "No network copyleft",
    decision: "BLOCK",
    ecosystems: ["npm"],
    conditions: { licenses: { deny: ["AGPL-3.0-only", "SSPL-1.0"] } },
  },
  { name: "High vulnerabilities", decision: "BLOCK", mode: "monitor", conditions: { cvssMin: 7 } },
  {
    name: "Retired packages",
    decision: "WARN",
    ecosystems: ["npm"],
    conditions: { packages: [{ name: "request" }] },
  },
];

const EVERYDAY = [
  "express@5.1.0",
  "react@19.1.0",
  "lodash@4.17.21",
  "chalk@5.6.2",
  "vite@7.2.0",
  "requests==2.32.4",
  "django==5.2.0",
  "com.google.guava:guava:33.4.0-jre",
];
const FROWNED_ON = ["lodash@4.17.20", "axios@0.21.1", "request@2.88.2"];
const BLOCKED = [
  "minimist@1.2.5",
  "lodash@4.17.11",
  "pyyaml==5.3.1",
  "vite@7.2.1",
  "chart-studio@2.4.0",
  "event-stream@3.3.6",
  "org.apache.logging.log4j:log4j-core:2.14.1",
  `${MALWARE}@0.0.1`,
];

function inDays(days: number): string {
  return new Date(Date.now() + days * 86_400_000).toISOString();
}

async function addPeople(api: Api): Promise<void> {
  for (const email of [PEOPLE.auditor, PEOPLE.developer, ...OTHER_DEVELOPERS]) {
    const role = email === PEOPLE.auditor ? "auditor" : "developer";
    await api.POST("/api/admin/users", { body: { email, password: PASSWORD, role } });
  }
  await api.POST("/api/admin/sso-providers", {
    body: {
      key: "directory",
      name: "Directory",
      type: "oidc",
      enabled: false,
      allowedDomains: ["example.com"],
      groupRoles: [{ group: "appsec", role: "security" }],
      oidc: { issuer: `${registryUrl()}/directory`, clientId: "gateway" },
    },
  });
  await api.POST("/api/auth/invitations", { body: { email: "mobile@example.com" } });
  await api.POST("/api/admin/teams", {
    body: { name: "Platform", groups: ["platform"], pendingLeads: ["platform@example.com"] },
  });
}

async function addConfiguration(api: Api): Promise<void> {
  for (const [index, policy] of POLICIES.entries()) {
    await api.POST("/api/admin/policies", {
      body: { mode: "enforce", priority: 10 * (index + 1), ...policy },
    });
  }
  const repositories: Omit<Schemas["RepositorySpec"], "ecosystem">[] = [
    { key: "internal", type: "remote", visibility: "internal", url: `${registryUrl()}/internal/` },
    { key: "all", type: "virtual", members: ["internal", "default"] },
  ];
  for (const repository of repositories) {
    await api.POST("/api/admin/repositories", { body: { ecosystem: "npm", ...repository } });
  }
  await api.POST("/api/admin/namespaces", { body: { ecosystem: "npm", pattern: "@acme/*" } });
  await api.POST("/api/admin/malicious-packages", {
    body: { ecosystem: "pypi", packageName: "reqeusts", reason: "Imitates requests." },
  });
  await api.POST("/api/admin/malicious-packages/import", {
    body: { name: "Imitations of our tools", ecosystem: "npm", text: "acme-deploy-cli@*" },
  });
  await api.POST("/api/admin/webhooks", {
    body: {
      name: "Security channel",
      url: `${registryUrl()}/hooks/ok`,
      events: ["download.blocked"],
    },
  });
  await api.POST("/api/admin/stream-destinations", {
    body: { name: "SIEM", type: "http", url: `${registryUrl()}/hooks/ok` },
  });
}

async function untilFeedsLoad(api: Api): Promise<void> {
  const waiting = async () => {
    const { items } = await bodyOf(api.GET("/api/admin/feeds"));
    return items.filter((feed) => feed.state !== "fresh");
  };
  await expect.poll(waiting, { timeout: 60_000, intervals: [200] }).toEqual([]);
}

/** Returns a CI token for each of two builds. */
async function addPipelines(api: Api): Promise<string[]> {
  const builds = {
    "github-actions": { repository: "acme/storefront", pr_number: "482", title: MARKUP },
    jenkins: { repository: "acme/billing", build_number: "1937" },
  };
  const tokens = [];
  for (const [name, metadata] of Object.entries(builds)) {
    const { key } = await bodyOf(api.POST("/api/admin/service-accounts", { body: { name } }));
    const body = { name: `${metadata.repository} build`, expiresIn: "6h", metadata };
    tokens.push((await bodyOf(apiWith(key).POST("/api/admin/ci-tokens", { body }))).token);
  }
  return tokens;
}

/** The first token meets every block; each later one meets fewer. */
async function addDownloads(tokens: string[]): Promise<void> {
  for (const [index, token] of tokens.entries()) {
    for (const release of [...EVERYDAY, ...FROWNED_ON.slice(index % 3), ...EVERYDAY]) {
      expect((await download(token, release)).status, release).toBe(200);
    }
    for (const release of BLOCKED.slice(0, Math.ceil(BLOCKED.length / (index + 1)))) {
      expect((await download(token, release)).status, release).toBe(403);
    }
  }
}

async function addWaivers(security: Api, developer: Api): Promise<void> {
  async function request(
    ecosystem: Schemas["Ecosystem"],
    packageName: string,
    version: string,
    reason: string,
  ) {
    const body = { ecosystem, packageName, version, reason, expiresAt: inDays(30) };
    const { id } = await bodyOf(developer.POST("/api/waiver-requests", { body }));
    return { path: { id } };
  }
  await security.POST("/api/waiver-requests/{id}/reject", {
    params: await request("npm", "chart-studio", "2.4.0", "The reporting page needs its charts."),
    body: { reason: "We cannot ship AGPL code in a hosted product." },
  });
  await security.POST("/api/waiver-requests/{id}/approve", {
    params: await request("pypi", "pyyaml", "5.3.1", "The old importer only calls safe_load."),
    body: { reason: "Until the importer is retired." },
  });
  await request("npm", "lodash", "4.17.11", "Pinned by a build plugin; it never sees user input.");
}

async function addRollout(api: Api): Promise<void> {
  const { items } = await bodyOf(api.GET("/api/admin/policies"));
  const policyId = items.find((it) => "name" in it && it.name === "High vulnerabilities")?.id ?? "";
  await api.POST("/api/admin/rollouts", {
    body: { policyId, enforce: false, expiresAt: inDays(45), reason: "Time to upgrade." },
  });
}

export async function seed(): Promise<void> {
  const { api } = await accountOf(PEOPLE.security);
  await addPeople(api);
  await addConfiguration(api);
  await untilFeedsLoad(api);
  const developer = await accountOf(PEOPLE.developer);
  const others = await Promise.all(OTHER_DEVELOPERS.map(accountOf));
  const pipelines = await addPipelines(api);
  await addDownloads([
    developer.registryToken,
    ...pipelines,
    ...others.map((it) => it.registryToken),
  ]);
  await addWaivers(api, developer.api);
  await addRollout(api);
  for (const name of ["Laptop", "Dev container"]) {
    await developer.api.POST("/api/me/registry-tokens", { body: { name } });
  }
}
