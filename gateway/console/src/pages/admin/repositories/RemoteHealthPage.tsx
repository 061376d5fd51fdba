import { Alert, Text } from "@mantine/core";

import { $api, type Schemas } from "@/api/client";
import { type Column, DataTable } from "@/components/DataTable";
import { Page } from "@/components/Page";
import { QueryState } from "@/components/QueryState";
import { Status, type Tone } from "@/components/Status";
import { Time } from "@/components/Time";
import { capitalise, formatBytes, formatCount, plural } from "@/lib/format";

import { countColumn, Name, Note } from "../shared/cells";
import { openDialog } from "../shared/dialog";

type Figures = Schemas["RemoteFigures"];
type Remote = Schemas["RemoteHealth"];

/** The worst comes first. */
const TONES: Record<Figures["status"], Tone> = {
  paused: "bad",
  failing: "bad",
  degraded: "warn",
  slow: "warn",
  healthy: "good",
  idle: "neutral",
};

const rank = ({ status }: Figures) => Object.keys(TONES).indexOf(status);
const nameOf = ({ ecosystem, key }: Remote) => `${ecosystem}/${key}`;

function formatSeconds(seconds: number): string {
  return seconds < 1 ? `${Math.ceil(seconds * 1000)}\u00a0ms` : `${seconds.toFixed(1)}\u00a0s`;
}

function useHealth() {
  return $api.useQuery("get", "/api/admin/repositories/health", {}, { refetchInterval: 5000 });
}

const FIGURES: Column<Figures>[] = [
  {
    header: "Status",
    cell: ({ status, pausedUntil }) => (
      <>
        <Status tone={TONES[status]}>{capitalise(status)}</Status>
        {pausedUntil && (
          <Note>
            Ends <Time at={pausedUntil} />
          </Note>
        )}
      </>
    ),
  },
  countColumn("Requests", (row) => row.requests),
  countColumn("Failed", (row) => row.errors),
  {
    header: "Mean wait",
    align: "right",
    cell: ({ meanSeconds, slowestSeconds }) =>
      typeof meanSeconds === "number" ? (
        <>
          {formatSeconds(meanSeconds)}
          <Note>Slowest {formatSeconds(slowestSeconds ?? meanSeconds)}</Note>
        </>
      ) : (
        "—"
      ),
  },
  {
    header: "Last error",
    cell: ({ lastError }) =>
      lastError ? (
        <>
          <Text inherit miw={160} style={{ overflowWrap: "anywhere" }}>
            {lastError.message}
          </Text>
          <Note>
            <Time at={lastError.at} />
          </Note>
        </>
      ) : (
        "—"
      ),
  },
];

const SAVED: Column<Figures> = {
  header: "Saved by caching",
  align: "right",
  cell: ({ savedRequests, savedBytes }) => (
    <>
      {formatBytes(savedBytes)}
      <Note>{plural(savedRequests, "request")}</Note>
    </>
  ),
};

function Replicas({ repositoryId }: { repositoryId: string }) {
  const remote = useHealth().data?.items.find((it) => it.repositoryId === repositoryId);
  return (
    <DataTable<Schemas["RemoteAtReplica"]>
      label="Replicas"
      rows={remote?.replicas ?? []}
      rowKey={(row) => row.name}
      empty={<Text c="dimmed">This remote has been deleted or disabled.</Text>}
      columns={[{ header: "Replica", cell: (row) => <Name>{row.name}</Name> }, ...FIGURES]}
    />
  );
}

function openReplicas(remote: Remote): void {
  const content = () => <Replicas repositoryId={remote.repositoryId} />;
  openDialog(`${nameOf(remote)} on each replica`, content, "xl");
}

export default function RemoteHealthPage() {
  const health = useHealth();
  return (
    <Page
      title="Remote health"
      description="How each registry has answered in the last five minutes. Savings count from a replica's start. Open a row to compare the replicas."
    >
      <QueryState query={health}>
        {({ items, redis }) => (
          <>
            {redis === "unreachable" && (
              <Alert color="yellow">
                Redis does not answer, so these are the figures of one replica only.
              </Alert>
            )}
            <DataTable<Remote>
              label="Remotes"
              rows={[...items].sort(
                (a, b) => rank(a) - rank(b) || nameOf(a).localeCompare(nameOf(b)),
              )}
              rowKey={(row) => row.repositoryId}
              onOpen={openReplicas}
              empty={<Text c="dimmed">No remote is enabled and has an address.</Text>}
              columns={[
                {
                  header: "Remote",
                  cell: ({ replicas, ...row }) => (
                    <Name note={replicas.length > 1 && `${formatCount(replicas.length)} replicas`}>
                      {row.ecosystem}/{row.key}
                    </Name>
                  ),
                },
                ...FIGURES,
                SAVED,
              ]}
            />
          </>
        )}
      </QueryState>
    </Page>
  );
}
