import { Alert, Text, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useNavigate } from "react-router";

import { $api, api, bodyOf, type Schemas } from "@/api/client";
import { QueryState } from "@/components/QueryState";
import { plural } from "@/lib/format";
import { useCanEdit } from "@/session/session";

import { changePolicy, showWarnings } from "../policies/actions";
import type { Policy } from "../policies/draft";
import { Lines, Note } from "../shared/cells";
import { type DialogProps, openDialog } from "../shared/dialog";
import { Choice, daysFromNow, ExpiryInput } from "../shared/inputs";
import { RecordForm } from "../shared/RecordForm";

type Totals = Schemas["MonitorTotals"];

const VERBS = { BLOCK: "block", WARN: "warn about", ALLOW: "allow" };

const KEEPING = {
  ledger: {
    label: "Keep what each project has downloaded",
    explanation: "In the last 30 days. A new project or a new version is not kept.",
  },
  lockfiles: {
    label: "Keep what their lockfiles pin",
    explanation: "You upload them next. The policy stays as it is until then.",
  },
};

const NOTHING = {
  nothing: { label: "Keep nothing", explanation: "Builds that use such a version start to fail." },
};

const CAUSES: Record<Schemas["NotKeptCause"], string> = {
  noProject: "its CI tokens name no repository",
  unknownAccount: "the service account is deleted or renamed",
  noTeam: "in no team of a project that keeps them",
};

const MOST_NAMED = 5;

export function isEnforcing({ enabled, mode }: Pick<Policy, "enabled" | "mode">): boolean {
  return enabled === true && mode === "enforce";
}

export function openEnforce(policy: Policy, matched?: Totals): void {
  const enforces = !policy.managedBy && !isEnforcing(policy);
  const title = enforces ? `Enforce “${policy.name}”?` : `Keep versions from “${policy.name}”`;
  openDialog(title, (close) => (
    <EnforceForm policy={policy} matched={matched} enforces={enforces} close={close} />
  ));
}

interface EnforceProps extends DialogProps {
  policy: Policy;
  matched?: Totals;
  /** False where a manifest decides that, or the policy is enforced already. */
  enforces: boolean;
}

function EnforceForm({ policy, matched, enforces, close }: EnforceProps) {
  const navigate = useNavigate();
  const mayKeep = useCanEdit() && policy.decision === "BLOCK";
  const form = useForm({
    initialValues: {
      keep: enforces ? "nothing" : "ledger",
      reason: "",
      expiresAt: daysFromNow(30),
    },
  });
  const { keep } = form.values;
  const enforce = enforces && keep !== "lockfiles";

  async function submit({ reason, expiresAt }: typeof form.values) {
    if (keep === "nothing") {
      await changePolicy(policy, { mode: "enforce", enabled: true });
      return null;
    }
    const body = { policyId: policy.id, reason, expiresAt, enforce, fromLedger: keep === "ledger" };
    return bodyOf(api.POST("/api/admin/rollouts", { body }));
  }

  return (
    <RecordForm
      form={form}
      close={close}
      submit={submit}
      submitLabel={enforce ? "Enforce" : "Start rollout"}
      done={enforce ? "The policy is enforced." : "The rollout is started."}
      onDone={async (rollout) => {
        if (!rollout) return;
        await navigate(`/admin/rollouts/${rollout.id}`);
        if (enforce) showWarnings({ name: policy.name, warnings: rollout.warnings });
      }}
    >
      {enforces && (
        <Text size="sm">
          {!policy.enabled && "It is disabled, so this enables it too. "}
          From the next download it will {VERBS[policy.decision]} what it matches, apart from
          approved versions.
          {matched &&
            ` In this report it matched ${plural(matched.downloads, "download")} of ${plural(matched.releases, "version")}, by ${plural(matched.consumers, "consumer")}.`}
        </Text>
      )}
      {policy.managedBy && !isEnforcing(policy) && (
        <Text size="sm">Keep the versions here, then enforce the policy in its manifest.</Text>
      )}
      {mayKeep && (
        <Choice
          label="Versions already in use"
          options={enforces ? { ...NOTHING, ...KEEPING } : KEEPING}
          {...form.getInputProps("keep")}
        />
      )}
      {keep === "ledger" && <Preview policyId={policy.id} />}
      {keep !== "nothing" && (
        <>
          <Textarea
            label="Reason"
            required
            autosize
            minRows={2}
            {...form.getInputProps("reason")}
          />
          <ExpiryInput {...form.getInputProps("expiresAt")} />
        </>
      )}
    </RecordForm>
  );
}

function Preview({ policyId }: { policyId: string }) {
  const preview = $api.useQuery(
    "post",
    "/api/admin/rollouts/preview",
    { body: { policyId } },
    // It reads a month of the ledger, so it is asked for once.
    { gcTime: 0, staleTime: Infinity, meta: { pinned: true } },
  );
  return (
    <QueryState query={preview}>
      {({ projects, versions, unjudged, notKept, notKeptTotal }) => (
        <>
          <Text size="sm" fw={500}>
            {projects === 0
              ? "No project has downloaded a version that this policy stops."
              : `${plural(projects, "project")} would keep ${plural(versions, "version")}. Malware is never kept.`}
          </Text>
          {unjudged > 0 && (
            <Note>
              That includes {plural(unjudged, "version")} that could not be judged, as a registry or
              a feed did not answer.
            </Note>
          )}
          {notKeptTotal > 0 && (
            <Alert color="yellow" title="Refused all the same">
              <Lines
                items={notKept
                  .slice(0, MOST_NAMED)
                  .map(
                    (it) =>
                      `${it.actor}${it.project ? ` (${it.project})` : ""}, ${plural(it.versions, "version")}: ${CAUSES[it.cause]}`,
                  )}
              />
              {notKeptTotal > MOST_NAMED && `And ${plural(notKeptTotal - MOST_NAMED, "other")}.`}
            </Alert>
          )}
        </>
      )}
    </QueryState>
  );
}
