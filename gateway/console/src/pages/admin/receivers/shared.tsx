import { MultiSelect } from "@mantine/core";

import { $api, bodyOf, type Schemas } from "@/api/client";
import { messageOf } from "@/api/error";
import type { Column } from "@/components/DataTable";
import { notifyDone } from "@/components/notify";
import { NumberField } from "@/components/NumberField";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { capitalise, formatCount } from "@/lib/format";

import { Note, Tags } from "../shared/cells";
import { inWords } from "../shared/Details";
import { formatSeconds } from "../shared/duration";
import type { Bound } from "../shared/inputs";

/** What a webhook and a stream destination have in common. */
interface Receiver {
  enabled?: boolean;
  events?: string[];
  health: Schemas["ReceiverHealth"];
}

/** Health changes by itself, so these pages keep asking. */
export const LIVE = { refetchInterval: 5000 };

export function Health({ receiver: { enabled, health } }: { receiver: Receiver }) {
  if (!enabled) return <Status tone="neutral">Disabled</Status>;
  if (health.lastError) {
    return (
      <>
        <Status tone="bad">Failing</Status>
        <Note>{capitalise(health.lastError)}</Note>
      </>
    );
  }
  if (!health.lastSuccessAt) return <Status tone="neutral">Nothing sent yet</Status>;
  return (
    <>
      <Status tone="good">Healthy</Status>
      <Note>
        Sent <Time at={health.lastSuccessAt} />
      </Note>
    </>
  );
}

export const RECEIVER_COLUMNS: Column<Receiver>[] = [
  {
    header: "Events",
    cell: ({ events = [] }) => (events.includes("*") ? "All" : <Tags items={events} max={3} />),
  },
  { header: "Health", cell: (receiver) => <Health receiver={receiver} /> },
  {
    header: "Waiting",
    align: "right",
    cell: ({ health: { pending, lagSeconds } }) => (
      <>
        {formatCount(pending)}
        {pending > 0 && <Note>for {formatSeconds(lagSeconds)}</Note>}
      </>
    ),
  },
  {
    header: "Delivered",
    align: "right",
    cell: ({ health: { delivered, dropped, overflowed } }) => (
      <>
        {formatCount(delivered)}
        {dropped > 0 && <Note>{formatCount(dropped)} given up</Note>}
        {overflowed > 0 && <Note>{formatCount(overflowed)} of them by a full queue</Note>}
      </>
    ),
  },
];

/** A test that the receiver refused still answers 200; here it becomes a failure. */
export async function reportTest(
  call: Promise<{ data?: Schemas["DeliveryAttempt"] }>,
): Promise<void> {
  const { delivered, durationMs, error } = await bodyOf(call);
  if (!delivered) throw new Error(`The test event was not delivered: ${error ?? "no answer"}`);
  notifyDone(`The test event was delivered in ${formatCount(durationMs)} ms.`);
}

export function useCatalog() {
  return $api.useQuery(
    "get",
    "/api/admin/events/catalog",
    {},
    { staleTime: Infinity, meta: { pinned: true } },
  );
}

/** The catalogue's types by their prefix, each group led by the pattern that takes it whole. */
function eventOptions(catalog: Schemas["CatalogEntry"][]) {
  const prefixOf = (type: string) => type.slice(0, type.indexOf("."));
  const groups = [...new Set(catalog.map(({ type }) => prefixOf(type)))].map((prefix) => ({
    group: inWords(prefix),
    items: [
      { value: `${prefix}.*`, label: `${inWords(prefix)}: all events` },
      ...catalog
        .filter(({ type }) => prefixOf(type) === prefix)
        .map(({ type, title }) => ({ value: type, label: title })),
    ],
  }));
  return [{ value: "*", label: "All events" }, ...groups];
}

export const DEFAULT_QUEUE_LIMIT = 1_000_000;

export function QueueLimitInput(input: Bound<number | string>) {
  return (
    <NumberField
      label="Queue limit"
      description="The most events that may wait while it is down."
      required
      whole
      {...input}
    />
  );
}

export function EventSelect({ error, ...input }: Bound<string[]>) {
  const catalog = useCatalog();
  return (
    <MultiSelect
      label="Events"
      searchable
      nothingFoundMessage="No such event"
      data={eventOptions(catalog.data?.items ?? [])}
      error={error ?? (catalog.error && messageOf(catalog.error))}
      {...input}
    />
  );
}
