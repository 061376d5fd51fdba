import { Group, Text } from "@mantine/core";
import { ListChecks } from "lucide-react";
import { useState } from "react";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { DataTable } from "@/components/DataTable";
import { Page, Panel } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { readable } from "@/lib/unreadable";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { menuColumn, useAct } from "../shared/actions";
import { countColumn, Name, Note } from "../shared/cells";
import { Details } from "../shared/Details";
import { formatSpan } from "../shared/duration";
import { Figures } from "../shared/Figures";
import { ChoiceFilter, keyIn, optionsOf } from "../shared/filters";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { State } from "../shared/states";
import { JobDetails } from "./JobDetails";
import { FOLLOW, type Job, JOB_STATES, JobProgress, kindName } from "./jobs";

function discard(job: Job): void {
  confirm({
    title: `Discard this ${kindName(job.kind)} job?`,
    message: "It is not tried again. The schedule’s next turn starts a new one.",
    verb: "Discard",
    action: () => api.DELETE("/api/admin/jobs/{id}", at(job)),
    done: "The job is discarded.",
  });
}

function useSchedules() {
  return $api.useQuery("get", "/api/admin/jobs/schedules", {}, FOLLOW);
}

export default function JobsPage() {
  const queues = $api.useQuery("get", "/api/admin/jobs/queues", {}, FOLLOW).data?.items;
  return (
    <Page
      title="Jobs"
      description="Background work, which any replica may run. A failure is retried a few times before it counts."
    >
      {queues && (
        <Figures
          items={optionsOf(JOB_STATES).map(({ value, label }) => ({
            label,
            value: queues.reduce((sum, queue) => sum + queue[value], 0),
          }))}
        />
      )}
      <Schedules />
      <History />
    </Page>
  );
}

function Schedules() {
  const schedules = useSchedules();
  const { act } = useAct();
  const run = (kind: string) =>
    act(() => api.POST("/api/admin/jobs", { body: { kind } }), "The job is queued.");
  const setPaused = (kind: string, paused: boolean) =>
    act(() =>
      api.PUT("/api/admin/jobs/schedules/{kind}", { params: { path: { kind } }, body: { paused } }),
    );
  return (
    <Panel plain title="Schedules">
      <QueryState query={schedules}>
        {({ items }) => (
          <DataTable<Schemas["JobSchedule"]>
            label="Schedules"
            rows={items}
            rowKey={(row) => row.kind}
            empty={<Empty title="Nothing is scheduled" />}
            columns={[
              { header: "Job", cell: (row) => <Name>{kindName(row.kind)}</Name> },
              { header: "Queue", cell: (row) => row.queue },
              { header: "Every", cell: (row) => formatSpan(row.every) },
              {
                header: "Next run",
                cell: (row) =>
                  row.paused ? <Status tone="warn">Paused</Status> : <Time at={row.nextRunAt} />,
              },
              menuColumn(({ kind, paused }) => ({
                name: `the schedule of ${kindName(kind)}`,
                actions: [
                  { label: "Run now", run: () => run(kind) },
                  { label: paused ? "Resume" : "Pause", run: () => setPaused(kind, !paused) },
                ],
              })),
            ]}
          />
        )}
      </QueryState>
    </Panel>
  );
}

function History() {
  const listing = useListing();
  const { act } = useAct();
  const [openId, setOpenId] = useState<string>();
  const [filters] = useUrlFilters(["state", "kind"]);
  const kinds = useSchedules().data?.items.map(({ kind }) => ({
    value: kind,
    label: kindName(kind),
  }));
  const query = {
    ...listing.paging.query,
    kind: filters.kind,
    state: keyIn(JOB_STATES, filters.state),
  };
  const jobs = $api.useQuery(
    "get",
    "/api/admin/jobs",
    { params: { query } },
    { ...keepRows, ...FOLLOW },
  );
  return (
    <Panel plain title="History">
      <Group gap="xs">
        <ChoiceFilter name="kind" label="Job" options={kinds ?? []} />
        <ChoiceFilter name="state" label="State" options={optionsOf(JOB_STATES)} />
      </Group>
      <PagedTable<Job>
        label="Jobs"
        query={jobs}
        listing={listing}
        filtered={Object.keys(filters).length > 0}
        rowKey={byId}
        onOpen={({ id }) => setOpenId(id)}
        empty={<Empty title="No job has run yet" icon={ListChecks} />}
        columns={[
          {
            header: "Job",
            cell: (row) => <Name note={`by ${row.requestedBy}`}>{kindName(row.kind)}</Name>,
          },
          {
            header: "State",
            cell: (row) => (
              <>
                <State of={row.state} among={JOB_STATES} />
                <JobProgress job={row} />
                {row.error && (
                  <Text size="xs" c="dimmed" lineClamp={2}>
                    {row.error}
                  </Text>
                )}
                {row.state === "queued" && (
                  <Note>
                    Due <Time at={row.runAt} />
                  </Note>
                )}
              </>
            ),
          },
          { header: "Requested", cell: (row) => <Time at={row.createdAt} /> },
          { header: "Finished", cell: (row) => <Time at={row.finishedAt} /> },
          countColumn("Attempts", (row) => row.attempts),
          menuColumn((row) => ({
            name: kindName(row.kind),
            actions: [
              row.state === "failed" && {
                label: "Retry",
                run: () =>
                  act(() => api.POST("/api/admin/jobs/{id}/retry", at(row)), "The job is queued."),
              },
              ["queued", "failed"].includes(row.state) && {
                label: "Discard",
                danger: true,
                run: () => discard(row),
              },
            ],
          })),
        ]}
      />
      <Details
        item={readable(jobs.data?.items ?? []).find(({ id }) => id === openId)}
        isOpen={!!openId}
        title={(job) => kindName(job.kind)}
        onClose={() => setOpenId(undefined)}
      >
        {(job) => <JobDetails job={job} />}
      </Details>
    </Panel>
  );
}
