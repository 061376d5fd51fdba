import { Select, Switch, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, type Schemas } from "@/api/client";
import { saveRecord } from "@/components/saveRecord";

import { authField, authOf, Credentials, initialAuth } from "../shared/Credentials";
import { type DialogProps, openDialog } from "../shared/dialog";
import { optionsOf } from "../shared/filters";
import { Row } from "../shared/inputs";
import { RecordForm } from "../shared/RecordForm";
import { DEFAULT_QUEUE_LIMIT, EventSelect, QueueLimitInput } from "./shared";

export type Stream = Schemas["Receiver_StreamSpec"];

/** A destination has only the inputs that its type has an entry for. */
interface StreamType {
  label: string;
  exampleUrl?: string;
  defaultIndex?: string;
  auth?: { onlyToken?: string };
}

export const STREAM_TYPES: Record<Stream["type"], StreamType> = {
  http: { label: "HTTP", exampleUrl: "https://logs.example.com/ingest", auth: {} },
  splunk: {
    label: "Splunk",
    exampleUrl: "https://splunk.example.com:8088",
    defaultIndex: "The token’s own",
    auth: { onlyToken: "HEC token" },
  },
  datadog: {
    label: "Datadog",
    exampleUrl: "Your site’s log intake",
    auth: { onlyToken: "API key" },
  },
  elasticsearch: {
    label: "Elasticsearch",
    exampleUrl: "https://elastic.example.com:9200",
    defaultIndex: "package-gateway",
    auth: {},
  },
  syslog: { label: "Syslog", exampleUrl: "tls://syslog.example.com:6514" },
  stdout: { label: "Standard output" },
};

export function editStream(stream?: Stream): void {
  openDialog(stream ? "Edit destination" : "New destination", (close) => (
    <StreamForm stream={stream} close={close} />
  ));
}

function StreamForm({ stream, close }: DialogProps & { stream?: Stream }) {
  const form = useForm({
    initialValues: {
      name: stream?.name ?? "",
      type: stream?.type ?? "http",
      url: stream?.url ?? "",
      index: stream?.index ?? "",
      events: stream?.events ?? ["*"],
      auth: initialAuth(stream?.hasAuth),
      queueLimit: stream?.queueLimit ?? DEFAULT_QUEUE_LIMIT,
      enabled: stream?.enabled ?? true,
    },
  });
  form.watch("type", ({ value }) => {
    form.setFieldValue("auth.kind", STREAM_TYPES[value].auth?.onlyToken ? "token" : "none");
  });
  const type = STREAM_TYPES[form.values.type];

  function save({ url, index, auth, ...values }: typeof form.values): Promise<unknown> {
    const body = {
      ...values,
      url: type.exampleUrl && url,
      index: type.defaultIndex && index ? index : null,
      auth: type.auth && authOf(auth),
    };
    return stream
      ? saveRecord("/api/admin/stream-destinations/{id}", stream, body)
      : api.POST("/api/admin/stream-destinations", { body });
  }

  return (
    <RecordForm
      form={form}
      close={close}
      submit={save}
      fieldFor={authField}
      submitLabel="Save"
      done="The destination is saved."
    >
      <Row>
        <TextInput label="Name" required data-autofocus {...form.getInputProps("name")} />
        <Select
          label="Type"
          data={optionsOf(STREAM_TYPES)}

          disabled={!!stream}
          {...form.getInputProps("type")}
        />
      </Row>
      {type.exampleUrl && (
        <TextInput
          label="Address"
          required
          placeholder={type.exampleUrl}
          {...form.getInputProps("url")}
        />
      )}
      {type.defaultIndex && (
        <TextInput label="Index" placeholder={type.defaultIndex} {...form.getInputProps("index")} />
      )}
      {type.auth && <Credentials form={form} hasAuth={stream?.hasAuth} {...type.auth} />}
      <EventSelect {...form.getInputProps("events")} />
      <QueueLimitInput {...form.getInputProps("queueLimit")} />
      <Switch label="Enabled" {...form.getInputProps("enabled", { type: "checkbox" })} />
    </RecordForm>
  );
}
