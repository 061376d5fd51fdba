import { Alert, Checkbox } from "@mantine/core";

import { Time } from "@/components/Time";
import { useUrlFilters } from "@/lib/useUrlFilters";

/** What a report covers. Matches of a rule that has since been changed count only on request. */
export function usePeriod() {
  const [{ earlier, ...days }] = useUrlFilters(["from", "to", "earlier"]);
  return { ...days, currentRule: !earlier };
}

export function RuleChange({ at }: { at?: string | null }) {
  const [{ earlier }, setFilters] = useUrlFilters(["earlier"]);
  if (!at) return null;
  return (
    <Alert color="gray" role="note">
      What this policy matches was changed <Time at={at} />.
      <Checkbox
        mt="xs"
        label="Include what it matched before that"
        checked={!!earlier}
        onChange={({ currentTarget }) =>
          setFilters({ earlier: currentTarget.checked ? "yes" : null })
        }
      />
    </Alert>
  );
}
