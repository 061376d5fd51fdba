import { Button, Group, Stack } from "@mantine/core";
import { CircleCheck } from "lucide-react";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { Empty } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { formatCount, plural } from "@/lib/format";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useCanEdit } from "@/session/session";

import { useAct } from "../shared/actions";
import { listed, Name, Note, Pairs, Tags } from "../shared/cells";
import { ChoiceFilter, keyIn, optionsOf, SearchFilter } from "../shared/filters";
import { at, PagedTable, useListing } from "../shared/PagedTable";
import { State, type States } from "../shared/states";
import { cleanAll } from "./actions";
import { type Incident, openCount } from "./incident";

type Party = Schemas["AffectedParty"];
export type Kind = Schemas["AffectedKind"];

const STATUSES: States<Party["status"]> = {
  open: { label: "Open", tone: "bad" },
  cleaned: { label: "Cleaned", tone: "good" },
};

const NOUNS: Record<Kind, string> = { person: "Person", project: "Project", build: "Build" };

function Who({ kind, party }: { kind: Kind; party: Party }) {
  const accounts = listed(party.actors);
  const notes = {
    person: undefined,
    project: `${plural(party.builds, "build")} by ${accounts}`,
    build: accounts,
  };
  return (
    <>
      <Name note={notes[kind]}>{party.name}</Name>
      <Pairs of={party.metadata} />
    </>
  );
}

function Progress({ party }: { party: Party }) {
  return (
    <>
      <State of={party.status} among={STATUSES} />
      {party.cleanedAt && (
        <Note>
          by {party.cleanedBy}, <Time at={party.cleanedAt} />
        </Note>
      )}
      <Note>
        {party.tokensRevokedAt ? (
          <>
            Tokens revoked <Time at={party.tokensRevokedAt} />
          </>
        ) : (
          "Tokens not revoked"
        )}
      </Note>
    </>
  );
}

export function Affected({ incident, kind }: { incident: Incident; kind: Kind }) {
  const listing = useListing();
  const [filters] = useUrlFilters(["status"]);
  const status = keyIn(STATUSES, filters.status);
  const parties = $api.useQuery(
    "get",
    "/api/admin/incidents/{id}/affected",
    { params: { path: { id: incident.id }, query: { ...listing.query, kind, status } } },
    keepRows,
  );
  const { act } = useAct();
  const mayMark = useCanEdit() && incident.status === "open";
  function toggle(party: Party) {
    const body = {
      kind,
      keys: [party.key],
      status: party.status === "open" ? ("cleaned" as const) : ("open" as const),
    };
    act(() => api.POST("/api/admin/incidents/{id}/affected", { ...at(incident), body }));
  }
  return (
    <Stack gap="sm">
      <Group gap="xs">
        <SearchFilter label={kind === "build" ? "Search by name or metadata" : "Search by name"} />
        <ChoiceFilter name="status" label="Status" options={optionsOf(STATUSES)} />
        {mayMark && openCount(incident) > 0 && (
          <Button variant="default" ml="auto" onClick={() => cleanAll(incident)}>
            Mark everyone as cleaned
          </Button>
        )}
      </Group>
      <PagedTable<Party>
        label="Affected"
        query={parties}
        listing={listing}
        filtered={!!status}
        rowKey={(row) => row.key}
        empty={
          <Empty title={`No ${kind} was served any of it`} icon={CircleCheck}>
            As far back as the ledger went. Installs from a client’s own cache are not in it.
          </Empty>
        }
        columns={[
          { header: NOUNS[kind], cell: (row) => <Who kind={kind} party={row} /> },
          {
            header: "Was served",
            cell: ({ served: { releases, releasesTotal } }) => (
              <>
                <Tags items={releases} max={4} />
                <Note>
                  {releasesTotal > releases.length &&
                    `The report has all ${formatCount(releasesTotal)}.`}
                </Note>
              </>
            ),
          },
          { header: "Last served", cell: (row) => <Time at={row.served.lastAt} /> },
          { header: "Status", cell: (row) => <Progress party={row} /> },
          mayMark && {
            header: "Actions",
            hideHeader: true,
            align: "right",
            cell: (row) => (
              <Button variant="default" size="xs" onClick={() => toggle(row)}>
                {row.status === "open" ? "Mark as cleaned" : "Mark as open"}
              </Button>
            ),
          },
        ]}
      />
    </Stack>
  );
}
