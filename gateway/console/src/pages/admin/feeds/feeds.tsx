import type { Schemas } from "@/api/client";
import { Status } from "@/components/Status";
import { asEcosystem, ECOSYSTEMS } from "@/lib/ecosystems";

export type Feed = Schemas["FeedStatus"];

export const SOURCES = [
  {
    key: "osv",
    label: "OSV",
    title: "Advisories and malware (OSV)",
    use: "Fills the malware list, and backs every rule about vulnerabilities.",
    syncPath: "/api/admin/malicious-packages/sync",
  },
  {
    key: "epss",
    label: "EPSS",
    title: "Exploit probabilities (EPSS)",
    use: "FIRST’s estimate, for each CVE, of the chance that it is exploited within 30 days.",
    syncPath: "/api/admin/epss/sync",
  },
  {
    key: "kev",
    label: "KEV",
    title: "Known exploited vulnerabilities (KEV)",
    use: "CISA’s list of what attackers already use.",
    syncPath: "/api/admin/kev/sync",
  },
] as const;

export type Source = (typeof SOURCES)[number];

export function feedsOf({ key }: Source, feeds: Feed[]): Feed[] {
  return feeds.filter(({ feed }) => feed.startsWith(key));
}

/** OSV has a feed for each ecosystem, such as `osv-npm`. */
export function feedName({ feed }: Feed): string {
  const ecosystem = asEcosystem(feed.replace("osv-", ""));
  return ecosystem ? ECOSYSTEMS[ecosystem].label : feed.toUpperCase();
}

/** The worst state among `feeds`. */
export function FeedHealth({ feeds }: { feeds: Feed[] }) {
  const inUse = feeds.filter(({ enabled, state }) => enabled || state !== "neverLoaded");
  const some = (state: Feed["state"]) => inUse.some((feed) => feed.state === state);
  if (inUse.length === 0) return <Status tone="neutral">Off</Status>;
  if (some("neverLoaded")) return <Status tone="bad">Not loaded</Status>;
  if (some("stale")) return <Status tone="bad">Stale</Status>;
  if (inUse.some(({ lastError }) => lastError)) return <Status tone="warn">Sync failing</Status>;
  return <Status tone="good">Fresh</Status>;
}
