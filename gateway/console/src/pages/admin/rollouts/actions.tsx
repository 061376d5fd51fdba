import { FileInput, Text, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, bodyOf, type Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { saveRecord } from "@/components/saveRecord";
import { Status } from "@/components/Status";
import { plural } from "@/lib/format";
import { useNow } from "@/lib/useNow";

import { changePolicy } from "../policies/actions";
import type { Policy } from "../policies/draft";
import { Lines } from "../shared/cells";
import { type DialogProps, openDialog, showNotice } from "../shared/dialog";
import { daysFromNow, ExpiryInput, Row } from "../shared/inputs";
import { at } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";

export type Rollout = Schemas["Rollout"];

export function useHasEnded(): (rollout: Rollout) => boolean {
  const now = useNow();
  return ({ expiresAt }) => Date.parse(expiresAt) <= now;
}

export function RolloutState({ rollout }: { rollout: Rollout }) {
  const hasEnded = useHasEnded()(rollout);
  return <Status tone={hasEnded ? "neutral" : "good"}>{hasEnded ? "Ended" : "In force"}</Status>;
}

export function confirmEnforceKept(policy: Policy, { projects }: Rollout): void {
  confirm({
    title: `Enforce “${policy.name}”?`,
    message: `From the next download it blocks what it matches, apart from approved versions and those kept here for ${plural(projects, "project")}.`,
    verb: "Enforce",
    harmless: true,
    action: () => changePolicy(policy, { mode: "enforce", enabled: true }),
    done: "The policy is enforced.",
  });
}

export function confirmEnd(rollout: Rollout): void {
  confirm({
    title: "End this rollout now?",
    message: `It stops keeping versions for ${plural(rollout.projects, "project")} from the next download. You can extend it again later.`,
    verb: "End",
    // A little in the past, so that no replica's clock is behind it.
    action: () =>
      api.PUT("/api/admin/rollouts/{id}", {
        ...at(rollout),
        body: { expiresAt: daysFromNow(-1 / 1440) },
      }),
    done: "The rollout is ended.",
  });
}

export function confirmDelete(rollout: Rollout, afterwards?: () => unknown): void {
  confirm({
    title: `Delete the rollout of “${rollout.policyName}”?`,
    message: "It keeps no version from the next download, and cannot be extended again.",
    verb: "Delete",
    action: () => api.DELETE("/api/admin/rollouts/{id}", at(rollout)).then(afterwards),
    done: "The rollout is deleted.",
  });
}

export function confirmDrop({ id }: Rollout, { project, versions }: Schemas["KeptProject"]): void {
  confirm({
    title: `Drop ${project}?`,
    message: `This rollout stops keeping its ${plural(versions, "version")}. The people in its teams lose those that none of their other projects keeps.`,
    verb: "Drop",
    action: () =>
      api.DELETE("/api/admin/rollouts/{id}/projects", {
        params: { path: { id }, query: { project } },
      }),
    done: "The project is dropped.",
  });
}

export function extend(rollout: Rollout): void {
  openDialog("Extend the rollout", (close) => <TermsForm rollout={rollout} close={close} />);
}

function TermsForm({ rollout, close }: DialogProps & { rollout: Rollout }) {
  const form = useForm({ initialValues: { reason: rollout.reason, expiresAt: rollout.expiresAt } });
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Save"
      done="The rollout is saved."
      submit={(body) => saveRecord("/api/admin/rollouts/{id}", rollout, body)}
    >
      <ExpiryInput {...form.getInputProps("expiresAt")} />
      <Textarea label="Reason" required autosize minRows={2} {...form.getInputProps("reason")} />
    </RecordForm>
  );
}

export function addLockfile(rollout: Rollout): void {
  openDialog("Keep what a lockfile pins", (close) => (
    <LockfileForm rollout={rollout} close={close} />
  ));
}

function LockfileForm({ rollout: { id }, close }: DialogProps & { rollout: Rollout }) {
  const form = useForm({
    initialValues: { file: null as File | null, project: "", serviceAccount: "", repository: "" },
    validate: { file: (file) => (file ? null : "Choose a lockfile.") },
  });
  const upload = ({ file, project, serviceAccount, repository }: typeof form.values) =>
    bodyOf(
      api.POST("/api/admin/rollouts/{id}/lockfiles", {
        params: {
          path: { id },
          query: {
            project,
            filename: file?.name ?? "",
            serviceAccount: serviceAccount.trim() || undefined,
            repository: repository.trim() || undefined,
          },
        },
        headers: { "Content-Type": "application/octet-stream" },
        body: "",
        bodySerializer: () => file,
      }),
    );
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Keep versions"
      submit={upload}
      fieldFor={(field) => (field === "filename" ? "file" : undefined)}
      onDone={(kept) => showNotice(form.values.project, <Lines items={describeKept(kept)} />)}
    >
      <Text size="sm">The project keeps the versions in the file that the policy stops.</Text>
      <FileInput
        label="Lockfile"
        placeholder="Choose a file"
        required
        {...form.getInputProps("file")}
      />
      <TextInput
        label="Project"
        description="The repository that its CI tokens name."
        placeholder="acme/shop"
        required
        {...form.getInputProps("project")}
      />
      <Row>
        <TextInput
          label="Service account"
          placeholder="Those that built it before"
          {...form.getInputProps("serviceAccount")}
        />
        <TextInput
          label="Installs from"
          placeholder="default"
          {...form.getInputProps("repository")}
        />
      </Row>
    </RecordForm>
  );
}

function describeKept({ added, unjudged, unpinned, serviceAccounts }: Schemas["KeptLockfile"]) {
  return [
    added === 0
      ? "The file adds no version to keep."
      : `It keeps ${plural(added, "more version")}, for builds by ${serviceAccounts.join(", ")}.`,
    unjudged > 0 &&
      `Kept without being judged, as data was missing: ${plural(unjudged, "version")}.`,
    unpinned > 0 &&
      `Not kept, for want of an exact version: ${plural(unpinned, "entry", "entries")}.`,
  ].filter((line) => line !== false);
}
