import { UsersRound } from "lucide-react";
import { useNavigate } from "react-router";

import { $api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";
import { useSeesAll } from "@/session/session";

import { AddButton, menuColumn } from "../shared/actions";
import { countColumn, Name, Tags } from "../shared/cells";
import { SearchFilter } from "../shared/filters";
import { byId, PagedTable, useListing } from "../shared/PagedTable";
import { createTeam, type Team, teamActions } from "./forms";

export default function TeamsPage() {
  const navigate = useNavigate();
  const listing = useListing();
  const teams = $api.useQuery(
    "get",
    "/api/admin/teams",
    { params: { query: listing.query } },
    keepRows,
  );
  return (
    <Page
      title="Teams"
      description={
        useSeesAll()
          ? "A team’s policies, exceptions and repositories follow its members, whichever address and token they use."
          : "The teams that you lead. Security or your identity provider decides who is in them."
      }
      actions={<AddButton label="New team" onClick={createTeam} />}
    >
      <SearchFilter label="Search by name" />
      <PagedTable<Team>
        kind="team"
        label="Teams"
        query={teams}
        listing={listing}
        rowKey={byId}
        onOpen={({ id }) => void navigate(`/admin/teams/${id}`)}
        empty={
          <Empty title="No teams" icon={UsersRound}>
            Without them, everyone meets the same policies and reads every repository.
          </Empty>
        }
        columns={[
          {
            header: "Team",
            cell: ({ id, name, description, managedBy }) => (
              <Name to={`/admin/teams/${id}`} note={description} managedBy={managedBy}>
                {name}
              </Name>
            ),
          },
          { header: "Groups", cell: ({ groups = [] }) => <Tags items={groups} max={3} /> },
          countColumn("Leads", ({ leadIds = [] }) => leadIds.length),
          countColumn(
            "Members by name",
            ({ leadIds = [], memberIds = [] }) => new Set([...leadIds, ...memberIds]).size,
          ),
          menuColumn((row) => ({
            name: row.name,
            id: row.id,
            locked: !!row.managedBy,
            actions: teamActions(row),
          })),
        ]}
      />
    </Page>
  );
}
