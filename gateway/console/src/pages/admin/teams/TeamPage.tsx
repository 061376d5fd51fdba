import { Button, Paper, Text } from "@mantine/core";
import { ScrollText } from "lucide-react";
import { createSearchParams, Link, useNavigate, useParams } from "react-router";

import { $api } from "@/api/client";
import { Facts } from "@/components/Facts";
import { Page, Panel } from "@/components/Page";
import { QueryState } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { isUnreadable } from "@/lib/unreadable";
import { useSeesAll } from "@/session/session";

import { usePolicyColumns } from "../policies/columns";
import { follows } from "../policies/draft";
import { useMayManage } from "../policies/rights";
import type { Repository } from "../repositories/values";
import { ActionMenu, AddButton } from "../shared/actions";
import { listed, ManagedNotice, Name, Tags } from "../shared/cells";
import { at, byId, LongTable } from "../shared/PagedTable";
import { usePolicies, useRepositories, useTeamNames } from "../shared/references";
import { UnreadableRecords } from "../shared/unreadable";
import { useLeave } from "../shared/useLeave";
import { teamActions, type TeamWithMembers } from "./forms";
import { Members } from "./Members";

const BACK = { to: "/admin/teams", label: "Teams" };

export default function TeamPage() {
  const { id = "" } = useParams();
  const leave = useLeave(BACK.to);
  const seesAll = useSeesAll();
  const query = $api.useQuery("get", "/api/admin/teams/{id}", at({ id }));
  const loaded = isUnreadable(query.data) ? undefined : query.data;
  return (
    <Page
      title={loaded?.name ?? "Team"}
      description={loaded?.description}
      back={BACK}
      actions={
        loaded && (
          <>
            <Button
              component={Link}
              to={`/admin/ledger?teamId=${id}`}
              variant="default"
              leftSection={<ScrollText size={16} />}
            >
              Downloads
            </Button>
            <ActionMenu
              prominent
              name={loaded.name}
              id={loaded.id}
              locked={!!loaded.managedBy}
              actions={teamActions(loaded, leave)}
            />
          </>
        )
      }
    >
      <QueryState query={query}>
        {(team) =>
          isUnreadable(team) ? (
            <UnreadableRecords among={[team]} kind="team" />
          ) : (
            <>
              <ManagedNotice by={team.managedBy} />
              <About team={team} />
              <Members team={team} />
              <Policies teamId={id} />
              {seesAll && <Repositories teamId={id} />}
            </>
          )
        }
      </QueryState>
    </Page>
  );
}

function About({ team }: { team: TeamWithMembers }) {
  const { members, groups = [], pendingLeads = [], pendingMembers = [] } = team;
  const leads = members.filter(({ isLead }) => isLead).map(({ name }) => name);
  const awaited = [
    ...pendingLeads.map((address) => `${address} (lead)`),
    ...pendingMembers.filter((address) => !pendingLeads.includes(address)),
  ];
  return (
    <Paper withBorder p="md">
      <Facts
        items={{
          Leads: leads.join(", ") || "None, so Security decides its waivers",
          Groups: groups.length > 0 && <Tags items={groups} />,
          "No account yet": listed(awaited, 20),
          Changed: <Time at={team.updatedAt} />,
        }}
      />
    </Paper>
  );
}

function Policies({ teamId }: { teamId: string }) {
  const navigate = useNavigate();
  const policies = usePolicies();
  const columns = usePolicyColumns();
  const mayManage = useMayManage();
  return (
    <Panel
      plain
      title="Policies"
      description="Its members meet these on top of the company’s."
      actions={
        <AddButton
          label="New policy"
          permitted={mayManage({ teamIds: [teamId] })}
          onClick={() => navigate(`/admin/policies/new?teamId=${teamId}`)}
        />
      }
    >
      <QueryState query={policies}>
        {({ items }) => (
          <LongTable
            label="Policies"
            parameter="policies"
            rows={items.filter((policy) => follows(policy, teamId))}
            rowKey={byId}
            columns={columns}
            empty={<Text size="sm">It has none of its own.</Text>}
          />
        )}
      </QueryState>
    </Panel>
  );
}

function pathOf({ ecosystem, key }: Repository): string {
  return `/admin/repositories?${createSearchParams({ search: `${ecosystem}/${key}` }).toString()}`;
}

function Repositories({ teamId }: { teamId: string }) {
  const repositories = useRepositories();
  const teamNames = useTeamNames();
  return (
    <Panel
      plain
      title="Repositories"
      description="Its members read these, beside those that everyone can."
    >
      <QueryState query={repositories}>
        {({ items }) => (
          <LongTable<Repository>
            label="Repositories"
            parameter="repositories"
            rows={items.filter(({ teamIds }) => teamIds?.includes(teamId))}
            rowKey={byId}
            empty={<Text size="sm">No repository is restricted to it.</Text>}
            columns={[
              {
                header: "Repository",
                cell: (row) => (
                  <Name to={pathOf(row)} managedBy={row.managedBy}>
                    {row.ecosystem}/{row.key}
                  </Name>
                ),
              },
              { header: "Read by", cell: (row) => listed(teamNames(row.teamIds)) },
            ]}
          />
        )}
      </QueryState>
    </Panel>
  );
}
