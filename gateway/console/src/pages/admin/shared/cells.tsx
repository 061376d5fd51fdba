import { Alert, Anchor, Badge, Code, Group, Stack, Text } from "@mantine/core";
import { Lock, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";

import type { Column } from "@/components/DataTable";
import { formatCount } from "@/lib/format";

/** A second, quieter line. */
export function Note({ children }: { children: ReactNode }) {
  if (!children) return null;
  return (
    <Text component="div" size="xs" c="dimmed">
      {children}
    </Text>
  );
}

interface NameProps {
  children: ReactNode;
  to?: string;
  note?: ReactNode;
  managedBy?: string | null;
}

/** What a row is about, with a line of detail and the manifest that owns it. */
export function Name({ children, to, note, managedBy }: NameProps) {
  return (
    <>
      <Group gap={8} style={{ rowGap: 0 }}>
        {to ? (
          <Anchor component={Link} to={to} inherit fw={500} miw={0}>
            {children}
          </Anchor>
        ) : (
          <Text component="div" inherit fw={500} miw={0}>
            {children}
          </Text>
        )}
        <Managed by={managedBy} />
      </Group>
      <Note>{note}</Note>
    </>
  );
}

export function Managed({ by }: { by?: string | null }) {
  if (!by) return null;
  return (
    <Badge color="gray" leftSection={<Lock size={11} />} title={`Managed by ${by}`}>
      Manifest
    </Badge>
  );
}

export function ManagedNotice({ by }: { by?: string | null }) {
  if (!by) return null;
  return (
    <Alert color="gray" icon={<Lock size={18} />} role="note">
      The manifest <b>{by}</b> owns this. Change it there.
    </Alert>
  );
}

export function Warnings({ items }: { items: readonly string[] }) {
  if (items.length === 0) return null;
  return (
    <Alert color="yellow" icon={<TriangleAlert size={18} />}>
      <Lines items={items} />
    </Alert>
  );
}

export function Lines({ items }: { items: readonly string[] }) {
  return (
    <Stack gap={4}>
      {items.map((item, index) => (
        <div key={index}>{item}</div>
      ))}
    </Stack>
  );
}

/** Short values such as patterns. Beyond `max`, the rest show on request. */
export function Tags({ items, max = Infinity }: { items: readonly string[]; max?: number }) {
  const [showsAll, setShowsAll] = useState(false);
  return (
    <Group gap={4}>
      {(showsAll ? items : items.slice(0, max)).map((item) => (
        <Code key={item} style={{ overflowWrap: "anywhere" }}>
          {item}
        </Code>
      ))}
      {items.length > max && (
        <Anchor component="button" type="button" size="xs" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `and ${formatCount(items.length - max)} more`}
        </Anchor>
      )}
    </Group>
  );
}

/** A CI token's metadata, or a trust rule's claims. */
export function Pairs({ of, max }: { of?: Record<string, string> | null; max?: number }) {
  return (
    <Tags items={Object.entries(of ?? {}).map(([key, value]) => `${key}: ${value}`)} max={max} />
  );
}

export function countColumn<Row>(header: string, count: (row: Row) => number): Column<Row> {
  return { header, align: "right", cell: (row) => formatCount(count(row)) };
}

/** "a, b, c and 4 more". */
export function listed(items: readonly string[], max = 3): string {
  const rest = items.length - max;
  return items.slice(0, max).join(", ") + (rest > 0 ? ` and ${formatCount(rest)} more` : "");
}
