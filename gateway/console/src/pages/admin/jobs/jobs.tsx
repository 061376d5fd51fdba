import { Progress } from "@mantine/core";

import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";

import { Note } from "../shared/cells";
import { inWords } from "../shared/Details";
import type { States } from "../shared/states";

export type Job = Schemas["Job"];

/** Often enough for a progress bar to move. */
export const FOLLOW = { refetchInterval: 2000 };

export const JOB_STATES: States<Job["state"]> = {
  queued: { label: "Queued", tone: "neutral" },
  running: { label: "Running", tone: "info" },
  succeeded: { label: "Succeeded", tone: "good" },
  failed: { label: "Failed", tone: "bad" },
};

const KINDS: Partial<Record<string, string>> = {
  "osv-sync": "OSV sync",
  "epss-sync": "EPSS sync",
  "kev-sync": "KEV sync",
};

export function kindName(kind: string): string {
  return KINDS[kind] ?? inWords(kind);
}

export function JobProgress({ job }: { job: Job }) {
  if (job.state !== "running") return null;
  const { step, done, total } = job.progress ?? { step: "Starting", done: 0 };
  return (
    <>
      <Progress
        aria-label={`Progress of ${kindName(job.kind)}`}
        value={total ? (100 * done) / total : 100}
        animated={!total}
        my={4}
        miw={160}
      />
      <Note>
        {step}
        {done > 0 && `: ${formatCount(done)}`}
        {done > 0 && total ? ` of ${formatCount(total)}` : ""}
      </Note>
    </>
  );
}
