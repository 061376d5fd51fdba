import { Button, Group, Paper, SegmentedControl, Stack } from "@mantine/core";
import { MailCheck } from "lucide-react";

import { $api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { Facts } from "@/components/Facts";
import { Page } from "@/components/Page";
import { Pager } from "@/components/Pager";
import { Prose } from "@/components/Prose";
import { Empty, QueryState } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { readable } from "@/lib/unreadable";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useCanEdit, useSeesAll, useSession } from "@/session/session";

import { WaiverEffect, WaiverStatus } from "../../waivers/WaiverStatus";
import { HistoryButton } from "../shared/actions";
import { listed, Note } from "../shared/cells";
import { keyIn, optionsOf, SearchFilter } from "../shared/filters";
import { NoMatch, useListing } from "../shared/PagedTable";
import { type Names, useNames } from "../shared/references";
import { UnreadableRecords } from "../shared/unreadable";
import { approve, Covered, reject, type Waiver } from "./decisions";

const STATUSES: Record<Waiver["status"], string> = {
  pending: "Pending",
  approved: "Approved",
  rejected: "Rejected",
};

export default function WaiversPage() {
  const [filters, setFilters] = useUrlFilters(["status"]);
  const status = keyIn(STATUSES, filters.status) ?? "pending";
  const { paging, query } = useListing();
  const names = useNames();
  const seesAll = useSeesAll();
  const waivers = $api.useQuery(
    "get",
    "/api/waiver-requests",
    { params: { query: { ...query, status } } },
    keepRows,
  );
  const empty = query.search ? (
    <NoMatch />
  ) : (
    <Empty title={`No ${status} requests`} icon={MailCheck}>
      Developers ask for a waiver from the page that a blocked download links to.
    </Empty>
  );
  return (
    <Page
      title="Waiver requests"
      description={
        seesAll
          ? "An approval creates an exception that lasts until it expires. Security’s holds for everyone, and a lead’s only for their teams."
          : "Requests to lift your teams’ own policies. Your approval holds for those teams until it expires."
      }
    >
      <Group gap="xs">
        <SegmentedControl
          aria-label="Status"
          data={optionsOf(STATUSES)}
          value={status}
          onChange={(next) => setFilters({ status: next })}
        />
        <SearchFilter label="Search requests" />
      </Group>
      <QueryState query={waivers}>
        {({ items, total }) => (
          <Stack gap="sm">
            {items.length === 0 && empty}
            <UnreadableRecords among={items} kind="waiver" />
            {readable(items).map((waiver) => (
              <Request key={waiver.id} waiver={waiver} names={names} />
            ))}
            <Pager paging={paging} total={total} />
          </Stack>
        )}
      </QueryState>
    </Page>
  );
}

function Request({ waiver, names }: { waiver: Waiver; names: Names }) {
  const isPending = waiver.status === "pending";
  // Security may reject a request of their own, but not approve it.
  const mayReject = (useCanEdit() && isPending) || waiver.canDecide;
  const isOwn = useSession().id === waiver.requesterId;
  return (
    <Paper
      component="article"
      withBorder
      p="md"
      aria-label={`${waiver.packageName} ${waiver.version}`}
    >
      <Stack gap="sm">
        <Group justify="space-between" align="flex-start">
          <Covered waiver={waiver} />
          {mayReject ? (
            <Group gap="xs">
              {isOwn && <Note>Someone else must approve your own request.</Note>}
              <Button variant="default" size="xs" onClick={() => reject(waiver)}>
                Reject
              </Button>
              <Button size="xs" disabled={!waiver.canDecide} onClick={() => approve(waiver)}>
                Approve
              </Button>
            </Group>
          ) : (
            <Group gap="xs">
              <WaiverStatus waiver={waiver} />
              <HistoryButton id={waiver.id} />
            </Group>
          )}
        </Group>
        <Facts
          items={{
            Reason: <Prose>{waiver.reason}</Prose>,
            Requested: (
              <>
                by {waiver.requester}, <Time at={waiver.createdAt} />
              </>
            ),
            Lifts: names.policies(waiver.policyIds).join(", ") || "All policies, later ones too",
            "Only for": names.teams(waiver.teamIds).join(", "),
            "Waits for": isPending && !waiver.canDecide && listed(waiver.deciders),
            Until: !waiver.effect && waiver.expiresAt && <Time at={waiver.expiresAt} exact />,
            Effect: waiver.effect && <WaiverEffect waiver={waiver} />,
            Decided: waiver.decidedBy && (
              <>
                by {waiver.decidedBy}, <Time at={waiver.decidedAt} />
              </>
            ),
            Answer: waiver.decisionReason && <Prose>{waiver.decisionReason}</Prose>,
          }}
        />
      </Stack>
    </Paper>
  );
}
