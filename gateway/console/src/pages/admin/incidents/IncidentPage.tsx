import { Button, Paper, Tabs } from "@mantine/core";
import { createSearchParams, useNavigate, useParams } from "react-router";

import { $api, api, apiUrl, type Schemas } from "@/api/client";
import { Facts } from "@/components/Facts";
import { Page } from "@/components/Page";
import { Prose } from "@/components/Prose";
import { QueryState } from "@/components/QueryState";
import { SecurityOnly } from "@/components/SecurityOnly";
import { Time } from "@/components/Time";
import { formatCount } from "@/lib/format";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { ActionMenu, ExportButton, useAct } from "../shared/actions";
import { Figures } from "../shared/Figures";
import { keyIn, optionsOf } from "../shared/filters";
import { at } from "../shared/PagedTable";
import { State } from "../shared/states";
import { end, revokeTokens } from "./actions";
import { Affected } from "./Affected";
import { BACK, type Incident, incidentPath, openCount, STATUSES } from "./incident";
import { Packages } from "./Packages";

const TABS = { person: "People", project: "Projects", build: "Builds", list: "List" };

export default function IncidentPage() {
  const { id = "" } = useParams();
  const query = $api.useQuery("get", "/api/admin/incidents/{id}", at({ id }));
  return (
    <Page
      title={query.data?.name ?? "Incident"}
      back={BACK}
      actions={query.data && <Actions incident={query.data} />}
    >
      <QueryState query={query}>
        {(incident) => (
          <>
            <About incident={incident} />
            <Lists incident={incident} />
          </>
        )}
      </QueryState>
    </Page>
  );
}

function Actions({ incident }: { incident: Incident }) {
  const navigate = useNavigate();
  const { act } = useAct();
  const { id, name, status, entries, listed, affected } = incident;
  const stands = status !== "withdrawn";
  const reopen = () => api.POST("/api/admin/incidents/{id}/reopen", at(incident));
  return (
    <>
      <SecurityOnly>
        {stands && affected.notRevoked + openCount(incident) > 0 && (
          <Button color="red" onClick={() => revokeTokens(incident)}>
            Revoke tokens
          </Button>
        )}
        {status === "open" && (
          <Button onClick={() => end(incident, "close")}>Close incident</Button>
        )}
      </SecurityOnly>
      <ExportButton href={apiUrl(`/api/admin/incidents/${id}/export`)} />
      <ActionMenu
        prominent
        name={name}
        id={id}
        actions={[
          stands && {
            label: "Add to the list",
            run: () =>
              navigate(`${incidentPath("import")}?${createSearchParams({ name }).toString()}`),
          },
          status === "closed" && {
            label: "Reopen",
            run: () => act(reopen, "The incident is open again."),
          },
          stands &&
            (entries > 0 || listed === 0) && {
              label: "Withdraw",
              danger: true,
              run: () => end(incident, "withdraw"),
            },
        ]}
      />
    </>
  );
}

function progress(label: string, { total, open }: Schemas["CleanupProgress"]) {
  const note = open > 0 ? `${formatCount(open)} not cleaned` : "All cleaned";
  return { label, value: total, note: total > 0 ? note : "None was served it" };
}

function About({ incident }: { incident: Incident }) {
  const { status, source, createdBy, createdAt, endedBy, endedAt, note, affected } = incident;
  return (
    <>
      <Paper withBorder p="md">
        <Facts
          items={{
            Status: <State of={status} among={STATUSES} />,
            Opened: (
              <>
                <Time at={createdAt} />,{" "}
                {source === "feed" ? "on a feed’s report" : `by ${createdBy}`}
              </>
            ),
            [STATUSES[status === "withdrawn" ? status : "closed"].label]: endedAt && (
              <>
                <Time at={endedAt} />, by {endedBy}
              </>
            ),
            Note: note && <Prose>{note}</Prose>,
          }}
        />
      </Paper>
      <Figures
        items={[
          progress("People", affected.people),
          progress("Projects", affected.projects),
          progress("Builds", affected.builds),
          { label: "Listed", value: incident.listed, note: "Versions and ranges" },
        ]}
      />
    </>
  );
}

/** The first that has anything in it. */
function firstTab({ affected: { people, projects, builds } }: Incident): keyof typeof TABS {
  if (people.total > 0) return "person";
  if (projects.total > 0) return "project";
  return builds.total > 0 ? "build" : "list";
}

function Lists({ incident }: { incident: Incident }) {
  const [filters, setFilters] = useUrlFilters(["tab", "search", "status"]);
  const tab = keyIn(TABS, filters.tab) ?? firstTab(incident);
  return (
    <Tabs value={tab} onChange={(next) => setFilters({ tab: next, search: null, status: null })}>
      <Tabs.List mb="sm">
        {optionsOf(TABS).map(({ value, label }) => (
          <Tabs.Tab key={value} value={value}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel key={tab} value={tab}>
        {tab === "list" ? (
          <Packages incident={incident} />
        ) : (
          <Affected incident={incident} kind={tab} />
        )}
      </Tabs.Panel>
    </Tabs>
  );
}
