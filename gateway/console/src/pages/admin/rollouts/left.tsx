import { Anchor } from "@mantine/core";
import { Hourglass } from "lucide-react";

import { $api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { DataTable } from "@/components/DataTable";
import { Empty, QueryState } from "@/components/QueryState";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { ReportedPackage } from "../monitoring/report";
import { menuColumn } from "../shared/actions";
import { countColumn, listed, Name, Note } from "../shared/cells";
import { showNotice } from "../shared/dialog";
import { PagedTable, useListing } from "../shared/PagedTable";
import { useTeamNames } from "../shared/references";
import { confirmDrop, type Rollout } from "./actions";

const NOTHING_KEPT = (
  <Empty title="No project keeps a version" icon={Hourglass}>
    Add a project’s lockfile to keep what it pins.
  </Empty>
);

export function KeptProjects({ rollout }: { rollout: Rollout }) {
  const listing = useListing();
  const [{ teamId }] = useUrlFilters(["teamId"]);
  const teamNames = useTeamNames();
  const projects = $api.useQuery(
    "get",
    "/api/admin/rollouts/{id}/projects",
    { params: { path: { id: rollout.id }, query: { ...listing.query, teamId } } },
    keepRows,
  );
  const show = (project: string) =>
    showNotice(`Kept for ${project}`, <KeptVersions id={rollout.id} project={project} />);
  return (
    <>
      <PagedTable<Schemas["KeptProject"]>
        label="Projects"
        query={projects}
        listing={listing}
        filtered={!!teamId}
        rowKey={(row) => row.project}
        empty={NOTHING_KEPT}
        columns={[
          {
            header: "Project",
            cell: ({ project, serviceAccounts }) => (
              <Name note={`Built by ${listed(serviceAccounts) || "a deleted account"}`}>
                <Anchor component="button" inherit ta="left" onClick={() => show(project)}>
                  {project}
                </Anchor>
              </Name>
            ),
          },
          { header: "Teams", cell: (row) => listed(teamNames(row.teamIds)) || "None" },
          countColumn("Kept", (row) => row.versions),
          countColumn("Used in 7 days", (row) => row.inUse),
          menuColumn((row) => ({
            name: row.project,
            actions: [
              { label: "Show versions", reads: true, run: () => show(row.project) },
              { label: "Drop", danger: true, run: () => confirmDrop(rollout, row) },
            ],
          })),
        ]}
      />
      {rollout.projects > 0 && (
        <Note>
          A build that installs from its own cache makes no download, so it may use more than shows
          here.
        </Note>
      )}
    </>
  );
}

export function KeptTeams({ rollout: { id } }: { rollout: Rollout }) {
  const listing = useListing();
  const teams = $api.useQuery(
    "get",
    "/api/admin/rollouts/{id}/teams",
    { params: { path: { id }, query: listing.query } },
    keepRows,
  );
  return (
    <PagedTable<Schemas["KeptTeam"]>
      label="Teams"
      query={teams}
      listing={listing}
      rowKey={(row) => row.teamId ?? ""}
      empty={NOTHING_KEPT}
      columns={[
        {
          header: "Team",
          cell: ({ teamId, name }) =>
            teamId ? (
              <Name to={`/admin/rollouts/${id}?teamId=${teamId}`}>{name ?? "(deleted)"}</Name>
            ) : (
              <Name note="Only builds get these versions.">No team</Name>
            ),
        },
        countColumn("Projects", (row) => row.projects),
        countColumn("Versions", (row) => row.versions),
      ]}
    />
  );
}

function KeptVersions({ id, project }: { id: string; project: string }) {
  const versions = $api.useQuery("get", "/api/admin/rollouts/{id}/versions", {
    params: { path: { id }, query: { project } },
  });
  return (
    <QueryState query={versions}>
      {({ items }) => (
        <DataTable<Schemas["KeptVersion"]>
          label="Kept versions"
          rows={items}
          rowKey={(row) => row.exceptionId}
          empty={<Note>It keeps no version.</Note>}
          columns={[
            { header: "Package", cell: (row) => <ReportedPackage row={row} /> },
            { header: "Used in 7 days", cell: (row) => (row.inUse ? "Yes" : "No") },
          ]}
        />
      )}
    </QueryState>
  );
}
