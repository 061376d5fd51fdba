import { Pill } from "@mantine/core";

import { useUrlFilters } from "@/lib/useUrlFilters";

/** A filter that came with a link, and has no input. */
export function Narrowed({ name, text }: { name: string; text: string }) {
  const [, setFilters] = useUrlFilters([name]);
  return (
    <Pill
      size="lg"
      maw="100%"
      withRemoveButton
      removeButtonProps={{ "aria-label": `Remove “${text}”`, "aria-hidden": false, tabIndex: 0 }}
      onRemove={() => setFilters({ [name]: null })}
    >
      {text}
    </Pill>
  );
}
