import { Button, Group, Select, Tabs, Text } from "@mantine/core";
import { skipToken, useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { useState } from "react";

import { api, bodyOf, type Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { PackageName } from "@/components/PackageName";
import { Panel } from "@/components/Page";
import { ErrorAlert } from "@/components/QueryState";
import { formatCount, plural } from "@/lib/format";

import { countColumn, Lines, Name, Note, Warnings } from "../shared/cells";
import { Figures, formatShare } from "../shared/Figures";
import { optionsOf } from "../shared/filters";
import { daysFromNow } from "../shared/inputs";
import { State, type States } from "../shared/states";
import type { PolicySpec } from "./draft";

type Result = Schemas["ReplayAnswer"];
type Hit = Result["packages"][number];
type Consumer = Result["consumers"][number];

const ROWS = 25;
const PERIODS = [7, 30, 90].map((days) => ({ value: String(days), label: `Last ${days} days` }));

const OUTCOMES: States<Hit["outcome"]> = {
  block: { label: "Blocked", tone: "bad" },
  unknown: { label: "Unknown", tone: "neutral" },
  warn: { label: "Warned", tone: "warn" },
  allow: { label: "Allowed", tone: "good" },
};

/** Judges past downloads with the form's policy, as it stands and before it is saved. */
export function Replay({ draft, policyId }: { draft: PolicySpec; policyId?: string }) {
  const [days, setDays] = useState("30");
  // The name and the description decide nothing, so a draft needs neither yet.
  const policy = {
    ...draft,
    name: draft.name.trim() || "New policy",
    description: "",
  };
  const [asked, setAsked] = useState<{ policy: PolicySpec; days: string }>();
  const replay = useQuery({
    queryKey: ["replay", policyId, asked],
    queryFn: asked
      ? () => {
          const from = daysFromNow(-Number(asked.days));
          const body = { policy: asked.policy, policyId, from, limit: ROWS };
          return bodyOf(api.POST("/api/admin/policies/replay", { body }));
        }
      : skipToken,
    // It is costly, so it runs only when it is asked for.
    staleTime: Infinity,
    gcTime: 0,
    meta: { pinned: true },
  });
  const isOutdated = JSON.stringify(asked) !== JSON.stringify({ policy, days });
  return (
    <Panel
      title="What would it have broken?"
      description="Replays past downloads as if this policy had been enforced. It changes nothing."
    >
      <Group gap="xs">
        <Select
          aria-label="Period to replay"
          w={150}
          data={PERIODS}
          value={days}
          onChange={(next) => setDays(next ?? days)}
        />
        <Button
          variant="default"
          leftSection={<History size={16} />}
          loading={replay.isFetching}
          onClick={() => {
            if (isOutdated) setAsked({ policy, days });
            else void replay.refetch();
          }}
        >
          Replay
        </Button>
      </Group>
      {replay.isFetching && (
        <Note>This can take a minute when facts must be fetched from registries.</Note>
      )}
      <ErrorAlert error={replay.error} />
      {replay.data && (
        <>
          <Warnings
            items={isOutdated ? ["The form has changed since this replay."] : replay.data.warnings}
          />
          <Outcome result={replay.data} />
        </>
      )}
    </Panel>
  );
}

function Outcome({ result }: { result: Result }) {
  const { downloads, wouldBlock, wouldWarn, wouldAllow, unknown, packagesTotal, consumersTotal } =
    result;
  const others = [
    wouldWarn > 0 && `warn about ${plural(wouldWarn, "download")}`,
    wouldAllow > 0 && `newly allow ${plural(wouldAllow, "download")}`,
  ].filter(Boolean);
  return (
    <>
      <Figures
        items={[
          { label: "Replayed", value: downloads },
          { label: "Would block", value: wouldBlock, note: formatShare(wouldBlock, downloads) },
          { label: "Unknown", value: unknown, note: "Missing data" },
        ]}
      />
      {others.length > 0 && <Text size="sm">It would {others.join(", and ")}.</Text>}
      {packagesTotal === 0 ? (
        <Text size="sm">It would have changed no download.</Text>
      ) : (
        <Tabs defaultValue="packages" keepMounted={false}>
          <Tabs.List mb="sm">
            <Tabs.Tab value="packages">Versions ({formatCount(packagesTotal)})</Tabs.Tab>
            <Tabs.Tab value="consumers">Consumers ({formatCount(consumersTotal)})</Tabs.Tab>
          </Tabs.List>
          <Tabs.Panel value="packages">
            <Hits rows={result.packages} />
          </Tabs.Panel>
          <Tabs.Panel value="consumers">
            <Consumers rows={result.consumers} />
          </Tabs.Panel>
        </Tabs>
      )}
      {Math.max(packagesTotal, consumersTotal) > ROWS && (
        <Note>Each list shows its first {ROWS}.</Note>
      )}
    </>
  );
}

function Hits({ rows }: { rows: Hit[] }) {
  return (
    <DataTable<Hit>
      label="Versions that it would hit"
      rows={rows}
      rowKey={(_, index) => index}
      empty={null}
      columns={[
        {
          header: "Package",
          cell: ({ ecosystem, packageName, version, reasons }) => (
            <>
              {/* A link would lead away from the unsaved form. */}
              <PackageName plain ecosystem={ecosystem} name={packageName} version={version} />
              <Note>
                <Lines items={reasons} />
              </Note>
            </>
          ),
        },
        { header: "Outcome", cell: (row) => <State of={row.outcome} among={OUTCOMES} /> },
        countColumn("Downloads", (row) => row.downloads),
      ]}
    />
  );
}

function Consumers({ rows }: { rows: Consumer[] }) {
  const columns = {
    wouldBlock: "Blocked",
    wouldWarn: "Warned",
    wouldAllow: "Allowed",
    unknown: "Unknown",
  };
  const counted = optionsOf(columns).filter(({ value }) => rows.some((row) => row[value] > 0));
  return (
    <DataTable<Consumer>
      label="Consumers that it would hit"
      rows={rows}
      rowKey={(_, index) => index}
      empty={null}
      columns={[
        { header: "Consumer", cell: (row) => <Name note={row.project}>{row.actor}</Name> },
        ...counted.map(({ value, label }) => countColumn<Consumer>(label, (row) => row[value])),
      ]}
    />
  );
}
