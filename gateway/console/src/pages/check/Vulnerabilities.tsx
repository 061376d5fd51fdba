import { Anchor, Group, Stack, Text } from "@mantine/core";

import type { Schemas } from "@/api/client";
import { Status, type Tone } from "@/components/Status";

type Vulnerability = Schemas["Vulnerability"];

/** CVSS's own bands, each from its lowest score. */
const SEVERITIES: [number, string, Tone][] = [
  [9, "Critical", "bad"],
  [7, "High", "bad"],
  [4, "Medium", "warn"],
  [0, "Low", "neutral"],
];

export function worstFirst(items: Vulnerability[]): Vulnerability[] {
  return items.toSorted((a, b) => (b.cvss ?? -1) - (a.cvss ?? -1));
}

/** Its CVEs, or its id if it has none. */
export function commonName({ id, aliases }: Pick<Vulnerability, "id" | "aliases">): string {
  return [id, ...aliases].filter((name) => name.startsWith("CVE-")).join(", ") || id;
}

export function Severity({ cvss }: { cvss?: number | null }) {
  const band = SEVERITIES.find(([lowest]) => cvss != null && cvss >= lowest);
  if (!band) return <Status tone="neutral">No score</Status>;
  return (
    <Status tone={band[2]}>
      {band[1]} {cvss?.toFixed(1)}
    </Status>
  );
}

export function Vulnerabilities({ items }: { items: Vulnerability[] }) {
  return (
    <Stack gap="xs" role="list" aria-label="Vulnerabilities">
      {worstFirst(items).map(({ id, aliases, summary, cvss, epss, knownExploited, fixedIn }) => (
        <div key={id} role="listitem" className="wrapped">
          <Group gap="xs">
            <Severity cvss={cvss} />
            <Anchor
              href={`https://osv.dev/vulnerability/${encodeURIComponent(id)}`}
              target="_blank"
              size="sm"
              title={[id, ...aliases].join(", ")}
            >
              {commonName({ id, aliases })}
            </Anchor>
            {knownExploited && <Status tone="bad">Known exploited</Status>}
            {epss != null && (
              <Text size="xs" c="dimmed">
                EPSS {(epss * 100).toFixed(1)}%
              </Text>
            )}
            <Text size="xs" c="dimmed">
              {fixedIn ? `Fixed in ${fixedIn}` : "No fix is known"}
            </Text>
          </Group>
          <Text size="sm" mt={2}>
            {summary}
          </Text>
        </div>
      ))}
    </Stack>
  );
}
