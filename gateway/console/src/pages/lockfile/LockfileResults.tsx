import { Alert, Button, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { CircleCheck, CircleHelp, ShieldAlert } from "lucide-react";
import { type ReactNode, useState } from "react";

import type { Schemas } from "@/api/client";
import { type Column, DataTable } from "@/components/DataTable";
import { PackageName } from "@/components/PackageName";
import { Panel } from "@/components/Page";
import { Pager } from "@/components/Pager";
import { Empty } from "@/components/QueryState";
import { Reasons } from "@/components/Reasons";
import { Restricted } from "@/components/Restricted";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { VersionStatus } from "@/components/VersionStatus";
import { formatCount, plural } from "@/lib/format";

import { requestFixes, requestWaiver } from "../waivers/WaiverForm";
import { MOST_RELEASES, useMayRequest } from "../waivers/waivers";

type Report = Schemas["LockfileReport"];
type Item = Report["items"][number];
type Unjudged = Report["unjudged"][number];

const URGENCY = { blocked: 0, unknown: 1, allowed: 2 };

const PAGE_SIZE = 50;

/** What policies in monitor mode would block or warn about. */
function monitorWarnings(item: Item) {
  return item.monitored.filter(({ decision }) => decision !== "ALLOW");
}

function hasWarning(item: Item): boolean {
  return item.warned || monitorWarnings(item).length > 0;
}

function needsAttention(item: Item): boolean {
  return item.status !== "allowed" || hasWarning(item) || item.bypassesGateway;
}

/** The gateway names this check as it names a policy, but without an id. */
function isInRestrictedRepository({ policyId, policyName }: Item): boolean {
  return !policyId && policyName === "Repository access";
}

/** Some dependency that is not a local one names no version of a registry's package. */
function hasGaps({ unjudged }: Report): boolean {
  return unjudged.some(({ kind }) => kind !== "path");
}

function Why({ item }: { item: Item }) {
  const { policyName, reasons, origin } = item;
  return (
    <>
      <Reasons
        policyName={policyName}
        reasons={origin ? [...reasons, `fetched from ${origin}`] : reasons}
      />
      {monitorWarnings(item).map(({ policyId, policyName, decision, reasons }) => (
        <Reasons
          key={policyId}
          policyName={`${policyName} would ${decision.toLowerCase()} once enforced`}
          reasons={reasons}
        />
      ))}
    </>
  );
}

function WayForward({ item: { nearestAllowed, allowedAt, heldFix, version } }: { item: Item }) {
  return (
    <>
      {heldFix && heldFix.version !== version && (
        <Text size="sm">
          The fix, {heldFix.version}, is allowed <Time at={heldFix.allowedAt} />
        </Text>
      )}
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
        {monitorWarnings(item).length > 0 && <Status tone="warn">Monitored</Status>}
        {item.bypassesGateway && <Status tone="warn">Bypasses the gateway</Status>}
      </Group>
    ),
  },
  { header: "Why", cell: (item) => <Why item={item} /> },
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
  empty?: ReactNode;
}

/** The page number is not in the address, as it belongs to one file's results. */
function PagedTable<Row>({ rows, empty, ...table }: PagedTableProps<Row>) {
  const [page, setPage] = useState(1);
  const query = { limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE };
  return (
    <>
      <DataTable
        {...table}
        rows={rows.slice(query.offset, query.offset + PAGE_SIZE)}
        rowKey={(_, index) => index}
        empty={empty}
      />
      <Pager paging={{ page, setPage, query }} total={rows.length} />
    </>
  );
}

function Summary({ report }: { report: Report }) {
  const { filename, summary, items } = report;
  const mayRequest = useMayRequest();
  const waivable = items.filter((item) => item.waivable).slice(0, MOST_RELEASES);
  const fixes = items
    .flatMap(({ ecosystem, package: packageName, heldFix: fix }) =>
      fix ? { ecosystem, packageName, fix } : [],
    )
    .slice(0, MOST_RELEASES);
  const counts = Object.entries({
    blocked: summary.blocked,
    unknown: summary.unknown,
    allowed: summary.allowed,
    "not judged": summary.unjudged,
    "bypassing the gateway": summary.bypassing,
    "with a warning": items.filter((it) => it.status === "allowed" && hasWarning(it)).length,
  }).flatMap(([label, count]) => (count > 0 ? `${formatCount(count)} ${label}` : []));
  const isUnjudged = items.length === 0 && hasGaps(report);
  const isClear = !items.some(needsAttention) && !hasGaps(report);
  return (
    <Alert
      role="status"
      color={isClear ? "teal" : summary.blocked > 0 ? "red" : "yellow"}
      icon={isClear ? <CircleCheck size={18} /> : <ShieldAlert size={18} />}
      title={filename}
    >
      <Group justify="space-between">
        {isUnjudged && "Nothing in this file could be judged: "}
        {counts.join(", ") || "It names no dependencies."}
        {mayRequest && waivable.length > 0 && (
          <Group gap="xs">
            {fixes.length > 0 && (
              <Button onClick={() => requestFixes(fixes)}>
                Ask for {plural(fixes.length, "fix", "fixes")} early
              </Button>
            )}
            <Button
              variant="default"
              onClick={() =>
                requestWaiver(waivable.map((it) => ({ ...it, packageName: it.package })))
              }
            >
              Request a waiver for {plural(waivable.length, "block")}
            </Button>
          </Group>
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
  const restricted = report.items.filter(isInRestrictedRepository).length;
  const views = [
    { value: "attention", label: "Needing attention" },
    { value: "all", label: `All ${formatCount(report.items.length)}` },
  ];
  const empty = hasGaps(report) ? (
    <Empty icon={CircleHelp} title="The packages that were judged are allowed">
      The entries below were not judged.
    </Empty>
  ) : (
    <Empty icon={CircleCheck} title="Nothing here needs your attention" />
  );
  return (
    <Stack gap="lg">
      <Summary report={report} />
      {restricted > 0 && (
        <Restricted
          message={`“Repository access” blocks ${plural(restricted, "package")} below.`}
        />
      )}
      {report.items.length > 0 && (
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
          <PagedTable
            key={shown}
            label="Packages"
            rows={items}
            columns={ITEM_COLUMNS}
            empty={empty}
          />
        </Panel>
      )}
      {report.unjudged.length > 0 && (
        <Panel plain title="Not judged" description="These name no exact version in a registry.">
          <PagedTable
            label="Entries that were not judged"
            rows={report.unjudged}
            columns={UNJUDGED_COLUMNS}
          />
        </Panel>
      )}
    </Stack>
  );
}
