import { Text } from "@mantine/core";

import { withReadableTimes } from "@/lib/format";
import { about, useAskedAs } from "@/session/useAskedAs";

interface ReasonsProps {
  policyName?: string | null;
  reasons: readonly string[];
}

/** The check that decided, and what it found. */
export function Reasons({ policyName, reasons }: ReasonsProps) {
  const as = useAskedAs();
  return (
    <>
      {policyName && (
        <Text size="sm" fw={500}>
          {policyName}
        </Text>
      )}
      {reasons.map((reason, index) => (
        <Text key={index} size="sm" c="dimmed">
          {withReadableTimes(about(as, reason))}
        </Text>
      ))}
    </>
  );
}
