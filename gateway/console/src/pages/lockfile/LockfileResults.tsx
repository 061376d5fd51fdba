import { Alert, Button, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { CircleCheck, ShieldAlert } from "lucide-react";
import { useState } from "react";

import type { Schemas } from "@/api/client";
import { type Column, DataTable } from "@/components/DataTable";
import { PackageName } from "@/components/PackageName";
import { Panel } from "@/components/Page";
import { Pager, usePaging } from "@/components/Pager";
import { Empty } from "@/components/QueryState";
import { Reasons } from "@/components/Reasons";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { VersionStatus } from "@/components/VersionStatus";
import { formatCount, plural } from "@/lib/format";

import { requestWaiver } from "../waivers/WaiverForm";
import { MOST_RELEASES, useMayRequest } from "../waivers/waivers";

type Report = Schemas["LockfileReport"];
type Item = Report["items"][number];
type Unjudged = Report["unjudged"][number];

const URGENCY = { blocked: 0, unknown: 1, allowed: 2 };

function needsAttention(item: Item): boolean {
  return item.status !== "allowed" || item.warned || item.bypassesGateway;
}

function WayForward({ item: { nearestAllowed, allowedAt } }: { item: Item }) {
  return (
    <>
      {nearestAllowed && <Text size="sm">Use {nearestAllowed}</Text>}
      {allowedAt && (
        <Text size="sm" c="dimmed">
          Allowed <Time at={allowedAt} />
        </Text>
      )}
    </>
  );
}

const ITEM_COLUMNS: Column<Item>[] = [
  // Following a link would lose the results.
  { header: "Package", cell: (item) => <PackageName plain {...item} name={item.package} /> },
  {
    header: "Status",
    cell: (item) => (
      <Group gap={4}>
        <VersionStatus status={item.status} />
        {item.warned && <Status tone="warn">Warning</Status>}
        {item.bypassesGateway && <Status tone="warn">Bypasses the gateway</Status>}
      </Group>
    ),
  },
  {
    header: "Why",
    cell: ({ policyName, reasons, origin }) => (
      <Reasons
        policyName={policyName}
        reasons={origin ? [...reasons, `fetched from ${origin}`] : reasons}
      />
    ),
  },
  { header: "Way forward", cell: (item) => <WayForward item={item} /> },
  { header: "Line", align: "right", cell: (item) => item.line },
];

const UNJUDGED_COLUMNS: Column<Unjudged>[] = [
  { header: "Entry", cell: (entry) => entry.package },
  {
    header: "Why",
    cell: ({ reason, bypassesGateway }) => (
      <Group gap="xs">
        {reason}
        {bypassesGateway && <Status tone="warn">Bypasses the gateway</Status>}
      </Group>
    ),
  },
  { header: "Line", align: "right", cell: (entry) => entry.line },
];

interface PagedTableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  parameter: string;
}

function PagedTable<Row>({ rows, parameter, ...table }: PagedTableProps<Row>) {
  const paging = usePaging(50, parameter);
  const { offset, limit } = paging.query;
  return (
    <>
      <DataTable
        {...table}
        rows={rows.slice(offset, offset + limit)}
        rowKey={(_, index) => index}
        empty={<Empty icon={CircleCheck} title="Nothing here needs your attention" />}
      />
      <Pager paging={paging} total={rows.length} />
    </>
  );
}

function Summary({ report: { filename, summary, items } }: { report: Report }) {
  const mayRequest = useMayRequest();
  const waivable = items.filter((item) => item.waivable).slice(0, MOST_RELEASES);
  const counts = Object.entries({
    blocked: summary.blocked,
    unknown: summary.unknown,
    allowed: summary.allowed,
    "not judged": summary.unjudged,
    "bypassing the gateway": summary.bypassing,
  }).flatMap(([label, count]) => (count > 0 ? `${formatCount(count)} ${label}` : []));
  const isClear = summary.blocked + summary.unknown + summary.bypassing === 0;
  return (
    <Alert
      role="status"
      color={isClear ? "teal" : summary.blocked > 0 ? "red" : "yellow"}
      icon={isClear ? <CircleCheck size={18} /> : <ShieldAlert size={18} />}
      title={filename}
    >
      <Group justify="space-between">
        {counts.join(", ") || "It names no dependencies."}
        {mayRequest && waivable.length > 0 && (
          <Button
            variant="default"
            onClick={() =>
              requestWaiver(waivable.map((it) => ({ ...it, packageName: it.package })))
            }
          >
            Request a waiver for {plural(waivable.length, "block")}
          </Button>
        )}
      </Group>
    </Alert>
  );
}

export function LockfileResults({ report }: { report: Report }) {
  const [shown, setShown] = useState("attention");
  const items = report.items
    .filter((item) => shown === "all" || needsAttention(item))
    .toSorted((a, b) => URGENCY[a.status] - URGENCY[b.status]);
  const views = [
    { value: "attention", label: "Needing attention" },
    { value: "all", label: `All ${formatCount(report.items.length)}` },
  ];
  return (
    <Stack gap="lg">
      <Summary report={report} />
      <Panel
        plain
        title="Packages"
        actions={
          <SegmentedControl
            aria-label="Show"
            size="xs"
            data={views}
            value={shown}
            onChange={setShown}
          />
        }
      >
        <PagedTable label="Packages" rows={items} columns={ITEM_COLUMNS} parameter="page" />
      </Panel>
      {report.unjudged.length > 0 && (
        <Panel plain title="Not judged" description="These name no exact version in a registry.">
          <PagedTable
            label="Entries that were not judged"
            rows={report.unjudged}
            columns={UNJUDGED_COLUMNS}
            parameter="unjudgedPage"
          />
        </Panel>
      )}
    </Stack>
  );
}
