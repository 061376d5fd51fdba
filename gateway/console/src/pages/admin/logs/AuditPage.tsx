import { Anchor, Text } from "@mantine/core";
import { Link } from "react-router";

import { $api, api, bodyOf, type Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Facts } from "@/components/Facts";
import { fieldName } from "@/components/fieldName";
import { Time } from "@/components/Time";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { useCatalog } from "../receivers/shared";
import { historyPath } from "../shared/actions";
import { listed, Name, Note } from "../shared/cells";
import { flatten, inWords } from "../shared/Details";
import { ChoiceFilter, SearchFilter } from "../shared/filters";
import { LogPage } from "./LogPage";
import { Narrowed } from "./Narrowed";

type Event = Schemas["AuditEvent"];

const ACTORS: Record<Event["actorKind"], string> = {
  user: "",
  serviceAccount: "Service account",
  apiToken: "API token",
  manifest: "Manifest",
  system: "The gateway itself",
  unknown: "Of an unknown kind",
};

/** Every change has these, and the entry's own time and target say the same. */
const BOOKKEEPING = ["id", "createdAt", "updatedAt"];

const ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;

function changesOf(event: Event) {
  const named = (text: string) => text.replace(ID, (id) => event.names?.[id] ?? id);
  const before = new Map(flatten(event.before));
  const after = new Map(flatten(event.after));
  return (
    [...new Set([...before.keys(), ...after.keys()])]
      .map((field) => ({ field, before: before.get(field) ?? "", after: after.get(field) ?? "" }))
      .filter((change) => change.before !== change.after && !BOOKKEEPING.includes(change.field))
      // An item's name stands beside its id.
      .filter(({ field }) => !field.endsWith("].id") || !after.has(field.replace(/id$/, "name")))
      .map((change) => ({ ...change, before: named(change.before), after: named(change.after) }))
  );
}

function isEdit({ before, after }: Event): boolean {
  return before != null && after != null;
}

function changedFields(event: Event): string {
  const fields = new Set(changesOf(event).map(({ field }) => field.replace(/[.[].*/, "")));
  return fields.size > 0 ? `Changed: ${listed([...fields].map(fieldName))}` : "";
}

export default function AuditPage() {
  const types = useCatalog().data?.items.filter(({ feature }) => feature !== "downloads") ?? [];
  const features = [...new Set(types.map(({ feature }) => feature))];
  const [{ target, actor }] = useUrlFilters(["target", "actor"]);
  return (
    <LogPage<Event>
      title="Audit Log"
      description="Every administrative change, with who made it and what it was before."
      exportPath="/api/admin/audit-events/export"
      read={(query) => bodyOf(api.GET("/api/admin/audit-events", { params: { query } }))}
      filters={
        <>
          {target && <HistoryOf target={target} />}
          {actor && <Narrowed name="actor" text={`By ${actor}`} />}
          <SearchFilter label="Search by person, record or value" />
          <ChoiceFilter
            name="feature"
            label="Area"
            options={features.map((value) => ({ value, label: inWords(value) }))}
          />
          <ChoiceFilter
            name="type"
            label="Event"
            options={types.map(({ type, title }) => ({ value: type, label: title }))}
          />
        </>
      }
      columns={[
        {
          header: "Event",
          cell: (event) => <Name note={isEdit(event) && changedFields(event)}>{event.title}</Name>,
        },
        { header: "Target", cell: (event) => event.target },
        {
          header: "Who",
          cell: (event) => (
            <>
              {event.actor}
              <Note>{ACTORS[event.actorKind]}</Note>
            </>
          ),
        },
      ]}
      entryTitle={(event) => event.title}
      details={(event) => <Change event={event} />}
    />
  );
}

function HistoryOf({ target }: { target: string }) {
  const params = { query: { target, limit: 1 } };
  const [last] = $api.useQuery("get", "/api/admin/audit-events", { params }).data?.items ?? [];
  const name = last?.target ?? target.replace(ID, "one record");
  return <Narrowed name="target" text={`History of ${name}`} />;
}

function Change({ event }: { event: Event }) {
  const value = (text: string) => (
    <Text inherit c={text ? undefined : "dimmed"} style={{ overflowWrap: "anywhere" }}>
      {text || "—"}
    </Text>
  );
  return (
    <>
      <Facts
        items={{
          Target: event.target,
          Who: (
            <>
              {event.actor}
              <Note>{ACTORS[event.actorKind]}</Note>
            </>
          ),
          Time: <Time at={event.at} exact />,
          Type: event.type,
        }}
      />
      {event.targetId && (
        <Anchor component={Link} to={historyPath(event.targetId)} size="sm">
          The whole history of this record
        </Anchor>
      )}
      <DataTable
        label="What changed"
        rows={changesOf(event)}
        rowKey={(change) => change.field}
        empty={null}
        columns={[
          { header: "Field", cell: (change) => <Name>{fieldName(change.field)}</Name> },
          event.before != null && { header: "Before", cell: (change) => value(change.before) },
          event.after != null && { header: "After", cell: (change) => value(change.after) },
        ]}
      />
    </>
  );
}
