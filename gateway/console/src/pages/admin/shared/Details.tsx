import { Alert, Drawer, Stack } from "@mantine/core";
import { type ReactNode, useState } from "react";

import { Facts } from "@/components/Facts";
import { capitalise } from "@/lib/format";

interface DetailsProps<Item> {
  /** The drawer is open while there is one. */
  item: Item | undefined;
  /** For an item that is looked up in a list: keeps the drawer open when it leaves that list. */
  isOpen?: boolean;
  title: (item: Item) => string;
  onClose: () => void;
  children: (item: Item) => ReactNode;
}

/** A row's details, beside the list that it is in. */
export function Details<Item>(props: DetailsProps<Item>) {
  const { item: listed, isOpen, title, onClose, children } = props;
  const [last, setLast] = useState(listed);
  if (isOpen && listed !== undefined && listed !== last) setLast(listed);
  const item = listed ?? (isOpen ? last : undefined);
  return (
    <Drawer opened={item !== undefined} onClose={onClose} title={item && title(item)}>
      {item && (
        <Stack>
          {!listed && (
            <Alert color="gray" role="status">
              It has left the list. This is how it was last seen there.
            </Alert>
          )}
          {children(item)}
        </Stack>
      )}
    </Drawer>
  );
}

function isPlain(value: unknown): boolean {
  return typeof value !== "object" || value === null;
}

/** Each value within a record of unknown shape as text, by its path: `conditions.cvssMin`. */
export function flatten(value: unknown, path = ""): [path: string, text: string][] {
  if (value == null) return [];
  if (typeof value !== "object")
    return [[path, typeof value === "string" ? value : JSON.stringify(value)]];
  if (Array.isArray(value) && value.every(isPlain)) return [[path, value.join(", ")]];
  return Object.entries(value).flatMap(([key, inner]) => {
    const step = Array.isArray(value) ? `[${key}]` : `${path && "."}${key}`;
    return flatten(inner, path + step);
  });
}

/** A record whose fields differ from one to the next, such as an event or a job's result. */
export function RecordFacts({ record }: { record: unknown }) {
  return <Facts items={Object.fromEntries(flatten(record))} />;
}

/** `artifact_cache` as "Artifact cache". */
export function inWords(name: string): string {
  return capitalise(name.replace(/[_-]/g, " "));
}
