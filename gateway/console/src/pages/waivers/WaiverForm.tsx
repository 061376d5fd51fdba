import { Paper, ScrollArea, Select, Stack, Text, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, type Schemas } from "@/api/client";
import { openDialog } from "@/components/DialogStack";
import { Form } from "@/components/Form";
import { notifyDone } from "@/components/notify";
import { saveRecord } from "@/components/saveRecord";
import { ECOSYSTEMS } from "@/lib/ecosystems";
import { formatMoment, plural } from "@/lib/format";

import { type Release, releasesOf, type Waiver } from "./waivers";

const DAY = 86_400_000;
const UNCHANGED = "unchanged";
const PERIODS = [7, 30, 90].map((days) => ({ value: String(days), label: `${days} days` }));

interface Answers {
  reason: string;
  expiresAt?: string;
}

interface WaiverFormProps {
  releases: Release[];
  /** The names of the policies to lift. */
  policies?: string[];
  editing?: Waiver;
  /** What the reason starts as. */
  reason?: string;
  save: (answers: Answers) => Promise<unknown>;
}

function openForm(title: string, props: WaiverFormProps): void {
  openDialog(title, (close) => <WaiverForm {...props} onClose={close} />, "md");
}

export interface BlockedRelease extends Release {
  policyId?: string | null;
  policyName?: string | null;
}

export interface HeldFix extends Omit<Release, "version"> {
  fix: Schemas["HeldFix"];
}

const MOST_REASON_CHARACTERS = 4000;

function distinct<Item>(items: Item[]): Item[] {
  return [...new Set(items)];
}

function send([first, ...alsoCovers]: Release[], policyIds: string[]) {
  return async (answers: Answers) =>
    first &&
    api.POST("/api/waiver-requests", { body: { ...first, alsoCovers, policyIds, ...answers } });
}

/** Opens a request to lift, from these releases, just the policies that block them. */
export function requestWaiver(blocked: BlockedRelease[]): void {
  const releases = blocked.map(({ ecosystem, packageName, version }) => ({
    ecosystem,
    packageName,
    version,
  }));
  openForm("Request a waiver", {
    releases,
    policies: distinct(blocked.flatMap((it) => it.policyName ?? [])),
    save: send(releases, distinct(blocked.flatMap((it) => it.policyId ?? []))),
  });
}

/** Opens a request to lift the cooldowns from these fixes, with its reason filled in. */
export function requestFixes(held: HeldFix[]): void {
  const byRelease = new Map(
    held.map(({ ecosystem, packageName, fix: { version } }) => [
      `${ecosystem} ${packageName} ${version}`,
      { ecosystem, packageName, version },
    ]),
  );
  const releases = [...byRelease.values()];
  const lines = held.map(
    ({ packageName, fix }) =>
      `${packageName} ${fix.version} fixes ${fix.fixes.join(", ")} in ${fix.vulnerableVersion}, which is blocked.`,
  );
  openForm(releases.length === 1 ? "Ask for the fix early" : "Ask for the fixes early", {
    releases,
    policies: distinct(held.flatMap(({ fix }) => fix.policyNames)),
    reason: distinct(lines).join("\n").slice(0, MOST_REASON_CHARACTERS),
    save: send(releases, distinct(held.flatMap(({ fix }) => fix.policyIds))),
  });
}

export function editWaiver(waiver: Waiver): void {
  openForm("Edit your request", {
    releases: releasesOf(waiver),
    editing: waiver,
    save: (body) => saveRecord("/api/waiver-requests/{id}", waiver, body),
  });
}

function WaiverForm(props: WaiverFormProps & { onClose: () => void }) {
  const { releases, policies, editing, save, onClose } = props;
  const form = useForm({
    initialValues: {
      reason: editing?.reason ?? props.reason ?? "",
      expiresAt: editing ? UNCHANGED : "30",
    },
  });
  const asked = editing?.expiresAt ? `Until ${formatMoment(editing.expiresAt)}` : "As before";
  return (
    <Form
      form={form}
      submit={({ reason, expiresAt: days }) =>
        save({
          reason,
          expiresAt:
            days === UNCHANGED
              ? undefined
              : new Date(Date.now() + Number(days) * DAY).toISOString(),
        })
      }
      onDone={() => {
        onClose();
        notifyDone(editing ? "Your request is updated." : "Your request is sent.");
      }}
      onCancel={onClose}
      submitLabel={editing ? "Save" : "Send request"}
    >
      <Coverage releases={releases} policies={policies} />
      <Textarea
        label="Reason"
        description="Why you need it, and what keeps the risk low."
        rows={3}
        resize="vertical"
        required
        data-autofocus
        {...form.getInputProps("reason")}
      />
      <Select
        label="Needed for"
        data={editing ? [{ value: UNCHANGED, label: asked }, ...PERIODS] : PERIODS}
        {...form.getInputProps("expiresAt")}
      />
    </Form>
  );
}

function Coverage({ releases, policies }: Pick<WaiverFormProps, "releases" | "policies">) {
  const label = plural(releases.length, "package");
  return (
    <Paper withBorder p="sm" bg="var(--surface-muted)">
      <Stack gap={6} className="wrapped">
        <ScrollArea.Autosize
          mah="9rem"
          type="auto"
          viewportProps={{ tabIndex: 0, role: "group", "aria-label": label }}
        >
          {releases.map(({ ecosystem, packageName, version }) => (
            <Text key={`${ecosystem} ${packageName} ${version}`} size="sm" fw={500}>
              {packageName} {version}{" "}
              <Text span size="xs" c="dimmed">
                {ECOSYSTEMS[ecosystem].label}
              </Text>
            </Text>
          ))}
        </ScrollArea.Autosize>
        {policies && (
          <Text size="sm" c="dimmed">
            Blocked by {policies.join(", ")}
          </Text>
        )}
      </Stack>
    </Paper>
  );
}
