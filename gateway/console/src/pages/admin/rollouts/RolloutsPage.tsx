import { Hourglass } from "lucide-react";

import { $api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { Page } from "@/components/Page";
import { Prose } from "@/components/Prose";
import { Empty } from "@/components/QueryState";
import { Time } from "@/components/Time";

import { menuColumn } from "../shared/actions";
import { countColumn, Name } from "../shared/cells";
import { SearchFilter } from "../shared/filters";
import { byId, PagedTable, useListing } from "../shared/PagedTable";
import { confirmDelete, extend, type Rollout, RolloutState } from "./actions";

export default function RolloutsPage() {
  const listing = useListing();
  const rollouts = $api.useQuery(
    "get",
    "/api/admin/rollouts",
    { params: { query: listing.query } },
    keepRows,
  );
  return (
    <Page
      title="Rollouts"
      description="A rollout lets each project keep the versions that it used before a policy was enforced, until a date."
    >
      <SearchFilter label="Search by policy" />
      <PagedTable<Rollout>
        label="Rollouts"
        query={rollouts}
        listing={listing}
        rowKey={byId}
        empty={
          <Empty title="No rollouts" icon={Hourglass}>
            Start one when you enforce a policy, or with “Keep versions in use” in its menu.
          </Empty>
        }
        columns={[
          {
            header: "Policy",
            cell: ({ id, policyName, reason }) => (
              <Name to={`/admin/rollouts/${id}`} note={<Prose>{reason}</Prose>}>
                {policyName}
              </Name>
            ),
          },
          { header: "State", cell: (row) => <RolloutState rollout={row} /> },
          countColumn("Projects", (row) => row.projects),
          countColumn("Versions", (row) => row.versions),
          { header: "Ends", cell: (row) => <Time at={row.expiresAt} /> },
          menuColumn((row) => ({
            id: row.id,
            name: row.policyName,
            actions: [
              { label: "Extend", run: () => extend(row) },
              { label: "Delete", danger: true, run: () => confirmDelete(row) },
            ],
          })),
        ]}
      />
    </Page>
  );
}
