import { Group, Text } from "@mantine/core";

import { api } from "@/api/client";
import { confirm } from "@/components/confirm";
import { DataTable } from "@/components/DataTable";
import { Page } from "@/components/Page";
import { QueryState } from "@/components/QueryState";
import { Status } from "@/components/Status";
import { ECOSYSTEM_OPTIONS, ECOSYSTEMS } from "@/lib/ecosystems";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { AddButton, menuColumn } from "../shared/actions";
import { listed, Name, Note } from "../shared/cells";
import { ChoiceFilter, SearchFilter } from "../shared/filters";
import { at, byId, NoMatch } from "../shared/PagedTable";
import { TeamFilter, useRepositories, useTeamNames } from "../shared/references";
import { UnreadableRecords } from "../shared/unreadable";
import { open, STEERING } from "./RepositoryForm";
import type { Repository } from "./values";

function remove(repository: Repository): void {
  confirm({
    title: `Delete ${repository.ecosystem}/${repository.key}?`,
    message: "Clients that use its address get an error from their next request.",
    verb: "Delete",
    action: () => api.DELETE("/api/admin/repositories/{id}", at(repository)),
    done: "The repository is deleted.",
  });
}

function Source({ repository }: { repository: Repository }) {
  const { type, members = [], names = [], url, hasAuth, allowPrivateAddresses } = repository;
  const { tokenFile, hostCredentials = [], warnings = [] } = repository;
  const hosts = hostCredentials.map((host) => host.origin);
  if (type === "virtual") return members.join(" → ");
  if (!url) return <Status tone="warn">No address</Status>;
  return (
    <>
      <Text inherit style={{ overflowWrap: "anywhere" }}>
        {url}
      </Text>
      <Note>{hasAuth && "With credentials"}</Note>
      <Note>{tokenFile && `With the token file ${tokenFile.name}`}</Note>
      <Note>{hosts.length > 0 && `Credentials for ${listed(hosts)}`}</Note>
      <Note>{names.length > 0 && `Only for ${listed(names)}`}</Note>
      <Note>
        {typeof allowPrivateAddresses === "boolean" &&
          `Links to private addresses are ${allowPrivateAddresses ? "allowed" : "refused"}`}
      </Note>
      {warnings.length > 0 && <Status tone="warn">Unsafe</Status>}
      <Note>{warnings.join(" ")}</Note>
    </>
  );
}

function Kind({ repository: { type, visibility } }: { repository: Repository }) {
  if (type === "virtual") return "Virtual";
  return visibility === "internal" ? "Internal remote" : "Public remote";
}

function Access({ repository: { enabled, directAccess, teamIds } }: { repository: Repository }) {
  if (!enabled) return <Status tone="neutral">Disabled</Status>;
  if (!directAccess) return <Status tone="info">Only as a member</Status>;
  if (teamIds?.length) return <Status tone="info">Only for teams</Status>;
  return <Status tone="good">Open</Status>;
}

export default function RepositoriesPage() {
  const repositories = useRepositories();
  const teamNames = useTeamNames();
  const [{ search = "", ecosystem, teamId }] = useUrlFilters(["search", "ecosystem", "teamId"]);
  const matches = (it: Repository) =>
    (!ecosystem || it.ecosystem === ecosystem) &&
    (!teamId || !!it.teamIds?.includes(teamId)) &&
    [`${it.ecosystem}/${it.key}`, it.url ?? "", ...(it.aliases ?? []), ...(it.names ?? [])].some(
      (text) => text.toLowerCase().includes(search.trim().toLowerCase()),
    );
  return (
    <Page
      title="Repositories"
      description="A remote is one registry. A virtual repository gives several one address, and asks the internal ones first."
      actions={<AddButton label="New repository" onClick={open} />}
    >
      <Group gap="xs">
        <SearchFilter label="Search by key or address" />
        <ChoiceFilter name="ecosystem" label="Ecosystem" options={ECOSYSTEM_OPTIONS} />
        <TeamFilter />
      </Group>
      <UnreadableRecords among={repositories.data?.unreadable ?? []} kind="repository" />
      <QueryState query={repositories}>
        {({ items }) => (
          <DataTable<Repository>
            label="Repositories"
            rows={items.filter(matches)}
            rowKey={byId}
            onOpen={open}
            empty={<NoMatch />}
            columns={[
              { header: "Ecosystem", cell: (row) => ECOSYSTEMS[row.ecosystem].label },
              { header: "Key", cell: (row) => <Name managedBy={row.managedBy}>{row.key}</Name> },
              { header: "Kind", cell: (row) => <Kind repository={row} /> },
              { header: "Source", cell: (row) => <Source repository={row} /> },
              {
                header: "Blocked versions",
                cell: (row) => STEERING[row.blockedVersions ?? "steer"].label,
              },
              {
                header: "Access",
                cell: (row) => (
                  <>
                    <Access repository={row} />
                    <Note>{listed(teamNames(row.teamIds))}</Note>
                  </>
                ),
              },
              menuColumn((row) => ({
                name: `${row.ecosystem}/${row.key}`,
                id: row.id,
                locked: !!row.managedBy,
                actions: [
                  { label: "Edit", run: () => open(row) },
                  { label: "Delete", danger: true, run: () => remove(row) },
                ],
              })),
            ]}
          />
        )}
      </QueryState>
    </Page>
  );
}
