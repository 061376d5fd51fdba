import { Alert, Anchor, Code, Group, Stack } from "@mantine/core";
import { createSearchParams, Link } from "react-router";

import type { Schemas } from "@/api/client";
import { Facts } from "@/components/Facts";
import { checkPath } from "@/components/PackageName";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { formatCount } from "@/lib/format";

import { licenceOf } from "../../check/check";
import { commonName, Severity, Vulnerabilities } from "../../check/Vulnerabilities";
import { listed, Note } from "../shared/cells";

export type Item = Schemas["InventoryItem"];

export function licence(item: Item): string {
  return licenceOf(item) ?? "Not known";
}

/** What is known against a release, in a table's cell. */
export function Known({ item: { malware, vulnerabilities, advisoriesCurrent } }: { item: Item }) {
  const [worst] = vulnerabilities;
  if (!malware && !worst) return <Note>{advisoriesCurrent ? "Nothing" : "No current data"}</Note>;
  return (
    <>
      <Group gap={4}>
        {malware && <Status tone="bad">Malware</Status>}
        {worst && <Severity cvss={worst.cvss} />}
        {vulnerabilities.some((it) => it.knownExploited) && (
          <Status tone="bad">Known exploited</Status>
        )}
      </Group>
      <Note>{listed(vulnerabilities.map(commonName), 2)}</Note>
    </>
  );
}

export function Release({ item }: { item: Item }) {
  const { ecosystem, packageName, version, malware, vulnerabilities } = item;
  const exposure = createSearchParams({ ecosystem, packageName, version });
  return (
    <>
      {malware && (
        <Alert color="red" title="Known malware" className="wrapped">
          {malware.reason}
        </Alert>
      )}
      <Facts
        items={{
          "Package URL": <Code className="wrapped">{item.purl}</Code>,
          Licence: licence(item),
          From: item.remotes.join(", "),
          Downloads: formatCount(item.downloads),
          "First served": <Time at={item.firstAt} exact />,
          "Last served": <Time at={item.lastAt} exact />,
          Files: (
            <Stack gap={4} className="wrapped">
              {item.files.map(({ name, sha256 }) => (
                <div key={`${name} ${sha256 ?? ""}`}>
                  {name}
                  <Note>{sha256 ? `SHA-256 ${sha256}` : "No digest was recorded"}</Note>
                </div>
              ))}
            </Stack>
          ),
        }}
      />
      {vulnerabilities.length > 0 && <Vulnerabilities items={vulnerabilities} />}
      <Group>
        <Anchor component={Link} size="sm" to={checkPath({ ...item, name: packageName })}>
          Check this package
        </Anchor>
        <Anchor component={Link} size="sm" to={`/admin/exposure?${exposure.toString()}`}>
          Who has it?
        </Anchor>
      </Group>
    </>
  );
}
