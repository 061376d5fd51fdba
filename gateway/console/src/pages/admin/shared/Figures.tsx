import { Anchor, Paper, SimpleGrid, Text } from "@mantine/core";
import { Link } from "react-router";

import { formatCount } from "@/lib/format";

import { Note } from "./cells";

interface Figure {
  label: string;
  value: number | string;
  note?: string;
  to?: string;
}

/** A row of headline numbers. */
export function Figures({ items }: { items: Figure[] }) {
  return (
    <SimpleGrid cols={{ base: items.length === 3 ? 3 : 2, md: items.length }} spacing="sm">
      {items.map(({ label, value, note, to }) => (
        <Paper key={label} withBorder p="sm" role="group" aria-label={label}>
          <Text size="xs" fw={500} c="dimmed">
            {to ? (
              <Anchor component={Link} to={to} inherit c="dimmed">
                {label}
              </Anchor>
            ) : (
              label
            )}
          </Text>
          <Text fz={24} fw={600} lh={1.3}>
            {typeof value === "number" ? formatCount(value) : value}
          </Text>
          <Note>{note}</Note>
        </Paper>
      ))}
    </SimpleGrid>
  );
}

export function formatShare(part: number, whole: number): string {
  return whole === 0 ? "—" : `${Number(((100 * part) / whole).toFixed(1))}%`;
}
