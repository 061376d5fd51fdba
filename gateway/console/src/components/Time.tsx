import { Text } from "@mantine/core";

import { formatLocalMoment, formatMoment, formatRelative } from "@/lib/format";
import { useNow } from "@/lib/useNow";

interface TimeProps {
  at: string | null | undefined;
  /** Shows the date and time, where the default is "3 days ago". */
  exact?: boolean;
  /** Shown when there is no time. */
  fallback?: string;
}

export function Time({ at, exact, fallback = "—" }: TimeProps) {
  const now = useNow();
  if (!at) {
    return (
      <Text span inherit c="dimmed">
        {fallback}
      </Text>
    );
  }
  return (
    <time dateTime={at} title={`${formatMoment(at)}\n${formatLocalMoment(at)}`}>
      {exact ? formatMoment(at) : formatRelative(at, now)}
    </time>
  );
}
