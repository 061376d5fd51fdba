import { Alert, Button, Code, Group, JsonInput, Stack, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { FileQuestion } from "lucide-react";

import { api } from "@/api/client";
import { confirm } from "@/components/confirm";
import { saveRecord } from "@/components/saveRecord";
import { SecurityOnly } from "@/components/SecurityOnly";
import { isUnreadable, type Unreadable } from "@/lib/unreadable";

import { Managed } from "./cells";
import { type DialogProps, openDialog, showNotice } from "./dialog";
import { RecordForm } from "./RecordForm";

/** What an unreadable record of each kind does, and where it is replaced or deleted. */
const KINDS = {
  policy: {
    path: "/api/admin/policies/{id}",
    effect: "If it may be an enforced block, the downloads that it could cover are held.",
  },
  exception: { path: "/api/admin/exceptions/{id}", effect: "It lifts nothing." },
  repository: {
    path: "/api/admin/repositories/{id}",
    effect:
      "It serves nothing, nor do virtual repositories that search it. To keep its credentials, give auth again when you replace it.",
  },
  namespace: {
    path: "/api/admin/namespaces/{id}",
    effect: "No public registry is asked for the names that it could reserve.",
  },
  team: {
    path: "/api/admin/teams/{id}",
    effect: "It has no members or leads, and its policies apply to everyone.",
  },
  webhook: { path: "/api/admin/webhooks/{id}", effect: "Its events wait." },
  destination: { path: "/api/admin/stream-destinations/{id}", effect: "Its events wait." },
  provider: { path: "/api/admin/sso-providers/{id}", effect: "Nobody can sign in through it." },
  trustRule: { path: "/api/admin/trust-rules/{id}", effect: "It trusts no workload." },
  malware: {
    path: "/api/admin/malicious-packages/{id}",
    effect: "Versions that cannot be read are all blocked, and none is overridden.",
    deleteOnly: true,
  },
  user: { path: "/api/admin/users/{id}", effect: "They cannot sign in.", deleteOnly: true },
  waiver: { path: "/api/waiver-requests/{id}", effect: "It cannot be decided.", deleteOnly: true },
} as const;

export type RecordKind = keyof typeof KINDS;

const ADDED_BY_GATEWAY = ["id", "label", "unreadable", "managedBy", "createdAt", "updatedAt"];

function storedText(record: Unreadable): string {
  const fields = Object.entries(record).filter(([name]) => !ADDED_BY_GATEWAY.includes(name));
  return JSON.stringify(Object.fromEntries(fields), null, 2);
}

function showStored(record: Unreadable): void {
  showNotice(record.label, <Code block>{storedText(record)}</Code>);
}

function replace(record: Unreadable, kind: RecordKind): void {
  openDialog(`Replace ${record.label}`, (close) => (
    <ReplaceForm record={record} kind={kind} close={close} />
  ));
}

function remove({ id, label }: Unreadable, kind: RecordKind): void {
  confirm({
    title: `Delete ${label}?`,
    message: "It is also gone for the replicas of a newer release, which may be using it.",
    verb: "Delete",
    action: () => api.DELETE(KINDS[kind].path, { params: { path: { id } } }),
    done: "The record is deleted.",
  });
}

function ReplaceForm(props: DialogProps & { record: Unreadable; kind: RecordKind }) {
  const { record, kind, close } = props;
  const form = useForm({
    initialValues: { text: storedText(record) },
    validate: { text: whyNotJson },
  });
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Replace"
      done="The record is replaced."
      // The gateway checks the fields.
      submit={({ text }) => saveRecord(KINDS[kind].path, record, JSON.parse(text) as never)}
    >
      <JsonInput
        label="The whole record"
        description={record.unreadable}
        autosize
        maxRows={24}
        data-autofocus
        {...form.getInputProps("text")}
      />
    </RecordForm>
  );
}

function whyNotJson(text: string): string | null {
  try {
    JSON.parse(text);
    return null;
  } catch {
    return "This is not valid JSON.";
  }
}

interface UnreadableRecordsProps {
  /** Only those that are unreadable are shown. */
  among: readonly unknown[];
  /** Left out for what the gateway records by itself, which nobody edits. */
  kind?: RecordKind;
}

export function UnreadableRecords({ among, kind }: UnreadableRecordsProps) {
  return among.filter(isUnreadable).map((record) => (
    <Alert
      key={record.id}
      color="red"
      icon={<FileQuestion size={18} />}
      title={`Unreadable: ${record.label || record.id}`}
    >
      <Stack gap="xs">
        <Text size="sm">
          A newer release of the gateway may have written this. {kind && KINDS[kind].effect}
        </Text>
        <Text size="sm" style={{ overflowWrap: "anywhere" }}>
          Cause: {record.unreadable}
        </Text>
        <Group gap="xs">
          <Button variant="default" size="xs" onClick={() => showStored(record)}>
            Show
          </Button>
          {kind && !record.managedBy && (
            <SecurityOnly>
              {!("deleteOnly" in KINDS[kind]) && (
                <Button variant="default" size="xs" onClick={() => replace(record, kind)}>
                  Replace
                </Button>
              )}
              <Button variant="default" size="xs" onClick={() => remove(record, kind)}>
                Delete
              </Button>
            </SecurityOnly>
          )}
          <Managed by={record.managedBy} />
        </Group>
      </Stack>
    </Alert>
  ));
}
