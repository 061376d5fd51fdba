import { Button, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { Ticket } from "lucide-react";
import { Link } from "react-router";

import { api } from "@/api/client";
import { confirm } from "@/components/confirm";
import { type Column, DataTable } from "@/components/DataTable";
import { PackageName } from "@/components/PackageName";
import { Page } from "@/components/Page";
import { Pager, usePaging } from "@/components/Pager";
import { Prose } from "@/components/Prose";
import { Empty, QueryState } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { capitalise, plural } from "@/lib/format";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { listed } from "../admin/shared/cells";
import { editWaiver } from "./WaiverForm";
import { releasesOf, useOwnWaivers, type Waiver } from "./waivers";
import { WaiverEffect, WaiverStatus } from "./WaiverStatus";

const STATUSES = ["pending", "approved", "rejected"] as const;

function withdraw({ id }: Waiver): void {
  confirm({
    title: "Withdraw this request?",
    message: "Nobody will decide it. You can ask again later.",
    verb: "Withdraw",
    action: () => api.DELETE("/api/waiver-requests/{id}", { params: { path: { id } } }),
    done: "The request is withdrawn.",
  });
}

function Packages({ waiver }: { waiver: Waiver }) {
  const [first, ...others] = releasesOf(waiver).map(({ ecosystem, packageName, version }, key) => (
    <PackageName key={key} ecosystem={ecosystem} name={packageName} version={version} />
  ));
  if (others.length === 0) return first;
  return (
    <>
      {first}
      <details>
        <summary>{plural(others.length, "more package")}</summary>
        <Stack gap={4} mt={4}>
          {others}
        </Stack>
      </details>
    </>
  );
}

function Outcome({ waiver }: { waiver: Waiver }) {
  const { decidedBy, decisionReason, deciders } = waiver;
  return (
    <Stack gap={2}>
      <WaiverStatus waiver={waiver} />
      {deciders.length > 0 && (
        <Text size="xs" c="dimmed">
          Ask {listed(deciders)}
        </Text>
      )}
      {decidedBy && (
        <Text size="xs" c="dimmed">
          {capitalise(waiver.status)} by {decidedBy}. <WaiverEffect waiver={waiver} />
        </Text>
      )}
      <Prose size="sm">{decisionReason}</Prose>
    </Stack>
  );
}

const COLUMNS: Column<Waiver>[] = [
  { header: "Package", cell: (waiver) => <Packages waiver={waiver} /> },
  { header: "Your reason", cell: (waiver) => <Prose>{waiver.reason}</Prose> },
  { header: "Status", cell: (waiver) => <Outcome waiver={waiver} /> },
  { header: "Asked", cell: (waiver) => <Time at={waiver.createdAt} /> },
  {
    header: "Actions",
    hideHeader: true,
    cell: (waiver) =>
      waiver.status === "pending" && (
        <Group gap="xs" wrap="nowrap">
          <Button variant="default" size="xs" miw="max-content" onClick={() => editWaiver(waiver)}>
            Edit
          </Button>
          <Button variant="default" size="xs" miw="max-content" onClick={() => withdraw(waiver)}>
            Withdraw
          </Button>
        </Group>
      ),
  },
];

export default function WaiversPage() {
  const paging = usePaging();
  const [filters, setFilters] = useUrlFilters(["status"]);
  const status = STATUSES.find((it) => it === filters.status);
  const waivers = useOwnWaivers({ status, ...paging.query });
  const toBlocks = (
    <Button component={Link} to="/blocks" variant="default">
      See my blocks
    </Button>
  );
  return (
    <Page
      title="My waivers"
      description="Your requests to use a version that a policy blocks. Once one is approved, the install works."
      actions={
        <SegmentedControl
          aria-label="Status"
          data={["all", ...STATUSES].map((value) => ({ value, label: capitalise(value) }))}
          value={status ?? "all"}
          onChange={(value) => setFilters({ status: value === "all" ? null : value })}
        />
      }
    >
      <QueryState query={waivers}>
        {({ items, total }) => (
          <>
            <DataTable
              label="Waiver requests"
              rows={items}
              rowKey={(waiver) => waiver.id}
              columns={COLUMNS}
              empty={
                <Empty
                  icon={Ticket}
                  title={`You have no ${status ?? "waiver"} requests`}
                  action={toBlocks}
                >
                  You can ask for a waiver from the check of a blocked version or a lockfile.
                </Empty>
              }
            />
            <Pager paging={paging} total={total} />
          </>
        )}
      </QueryState>
    </Page>
  );
}
