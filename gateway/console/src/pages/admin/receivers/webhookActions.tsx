import { Switch, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, bodyOf, type Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { saveRecord } from "@/components/saveRecord";

import { type Action, useAct } from "../shared/actions";
import { authField, authOf, Credentials, initialAuth } from "../shared/Credentials";
import { type DialogProps, openDialog, showSecret } from "../shared/dialog";
import { Choice } from "../shared/inputs";
import { at } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";
import { DEFAULT_QUEUE_LIMIT, EventSelect, QueueLimitInput, reportTest } from "./shared";

export type Webhook = Schemas["Receiver_WebhookSpec"];

const FORMATS = {
  standard: { label: "Standard Webhooks", explanation: "The whole event as signed JSON." },
  slack: { label: "Slack", explanation: "A line of text, for an incoming webhook." },
};

export function nameOf(webhook: Webhook): string {
  return webhook.name ?? webhook.url;
}

function showSigningSecret({ secret }: Schemas["WebhookWithSecret"]): void {
  showSecret(
    "Signing secret",
    "Secret",
    secret,
    "The receiver verifies each request with it, using any Standard Webhooks library.",
  );
}

export function editWebhook(webhook?: Webhook): void {
  openDialog(webhook ? "Edit webhook" : "New webhook", (close) => (
    <WebhookForm webhook={webhook} close={close} />
  ));
}

export function useWebhookActions(afterDeletion?: () => unknown): (webhook: Webhook) => Action[] {
  const { act } = useAct();
  return (webhook) => [
    { label: "Edit", run: () => editWebhook(webhook) },
    {
      label: "Send a test event",
      evenIfLocked: true,
      run: () => act(() => reportTest(api.POST("/api/admin/webhooks/{id}/test", at(webhook)))),
    },
    {
      label: "Rotate secret",
      run: () =>
        confirm({
          title: "Rotate the signing secret?",
          message: "For 24 hours, requests are signed with both the new secret and the old one.",
          verb: "Rotate",
          action: () =>
            bodyOf(api.POST("/api/admin/webhooks/{id}/rotate-secret", at(webhook))).then(
              showSigningSecret,
            ),
        }),
    },
    {
      label: "Delete",
      danger: true,
      run: () =>
        confirm({
          title: `Delete ${nameOf(webhook)}?`,
          message: "Its history and the events that wait for it are discarded.",
          verb: "Delete",
          action: () => api.DELETE("/api/admin/webhooks/{id}", at(webhook)).then(afterDeletion),
          done: "The webhook is deleted.",
        }),
    },
  ];
}

function WebhookForm({ webhook, close }: DialogProps & { webhook?: Webhook }) {
  const form = useForm({
    initialValues: {
      name: webhook?.name ?? "",
      url: webhook?.url ?? "",
      events: webhook?.events ?? ["download.blocked"],
      format: webhook?.format ?? "standard",
      auth: initialAuth(webhook?.hasAuth),
      queueLimit: webhook?.queueLimit ?? DEFAULT_QUEUE_LIMIT,
      enabled: webhook?.enabled ?? true,
    },
  });

  async function save({ name, auth, ...values }: typeof form.values): Promise<void> {
    const body = { ...values, name: name.trim() || null, auth: authOf(auth) };
    if (webhook) {
      await saveRecord("/api/admin/webhooks/{id}", webhook, body);
    } else {
      const created = await bodyOf(api.POST("/api/admin/webhooks", { body }));
      // Slack checks no signature.
      if (created.format !== "slack") showSigningSecret(created);
    }
  }

  return (
    <RecordForm
      form={form}
      close={close}
      submit={save}
      fieldFor={authField}
      submitLabel="Save"
      done="The webhook is saved."
    >
      <TextInput label="Name" data-autofocus {...form.getInputProps("name")} />
      <TextInput
        label="Address"
        description={
          webhook?.url.includes("…") &&
          "The … stands for a secret part. Leave the address as it is to keep that."
        }
        required
        placeholder="https://hooks.example.com/gateway"
        {...form.getInputProps("url")}
      />
      <EventSelect {...form.getInputProps("events")} />
      <Choice label="Format" options={FORMATS} {...form.getInputProps("format")} />
      <Credentials form={form} hasAuth={webhook?.hasAuth} />
      <QueueLimitInput {...form.getInputProps("queueLimit")} />
      <Switch label="Enabled" {...form.getInputProps("enabled", { type: "checkbox" })} />
    </RecordForm>
  );
}
