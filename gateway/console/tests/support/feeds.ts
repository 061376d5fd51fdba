import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { strToU8, zipSync } from "fflate";

import { ADVISORIES, KNOWN_EXPLOITED, MALWARE } from "./catalogue";

function osvRecord(id: string, ecosystem: string, name: string, fixed?: string) {
  const events = [{ introduced: "0" }, ...(fixed ? [{ fixed }] : [])];
  const affected = [{ package: { ecosystem, name }, ranges: [{ type: "ECOSYSTEM", events }] }];
  return { id, modified: new Date().toISOString(), affected };
}

/** Writes the three threat feeds, and returns the settings that point a gateway at them. */
export async function writeFeeds(folder: string): Promise<Record<string, string>> {
  const records = [
    ...ADVISORIES.map(([ecosystem, name, fixed, id, score, summary]) => ({
      ...osvRecord(id, ecosystem, name, fixed),
      summary,
      severity: [{ type: "CVSS_V3", score }],
    })),
    {
      ...osvRecord("MAL-2025-1001", "npm", MALWARE),
      summary: "Sends the environment to a stranger",
    },
  ];
  for (const ecosystem of new Set(ADVISORIES.map(([name]) => name))) {
    const files = records
      .filter(({ affected }) => affected[0]?.package.ecosystem === ecosystem)
      .map((record) => [`${record.id}.json`, strToU8(JSON.stringify(record))] as const);
    await mkdir(join(folder, ecosystem), { recursive: true });
    await writeFile(join(folder, ecosystem, "all.zip"), zipSync(Object.fromEntries(files)));
  }

  const scores = ADVISORIES.map(([, , , id], index) => {
    return `${id},${KNOWN_EXPLOITED.includes(id) ? 0.944 : (12 + index * 7) / 1000},0.5\n`;
  });
  await writeFile(join(folder, "epss.csv"), `cve,epss,percentile\n${scores.join("")}`);
  const vulnerabilities = KNOWN_EXPLOITED.map((cveID) => ({ cveID }));
  await writeFile(join(folder, "kev.json"), JSON.stringify({ vulnerabilities }));

  const base = pathToFileURL(folder).href;
  return { OSV_URL: `${base}/`, EPSS_URL: `${base}/epss.csv`, KEV_URL: `${base}/kev.json` };
}
