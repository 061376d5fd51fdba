import { Anchor, Group, Progress, Stack, Text } from "@mantine/core";
import { Link } from "react-router";

import { formatCount } from "@/lib/format";

interface Ranked {
  name: string;
  note?: string;
  count: number;
  to?: string;
}

/** Counts, largest first, each with a bar to compare them by. */
export function Ranking({ rows, empty }: { rows: Ranked[]; empty: string }) {
  if (rows.length === 0)
    return (
      <Text size="sm" c="dimmed">
        {empty}
      </Text>
    );
  const most = Math.max(1, ...rows.map(({ count }) => count));
  return (
    <Stack component="ol" gap={10} p={0} m={0} style={{ listStyle: "none" }}>
      {rows
        .toSorted((a, b) => b.count - a.count)
        .map(({ name, note, count, to }, place) => (
          <li key={place}>
            <Group justify="space-between" wrap="nowrap" gap="xs" mb={3}>
              <Text size="sm" truncate title={name}>
                {to ? (
                  <Anchor component={Link} to={to} inherit c="inherit">
                    {name}
                  </Anchor>
                ) : (
                  name
                )}{" "}
                <Text span size="xs" c="dimmed">
                  {note}
                </Text>
              </Text>
              <Text size="sm" fw={500}>
                {formatCount(count)}
              </Text>
            </Group>
            <Progress.Root size={3} aria-hidden>
              <Progress.Section withAria={false} value={(100 * count) / most} />
            </Progress.Root>
          </li>
        ))}
    </Stack>
  );
}
