import { Select, TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { Search } from "lucide-react";
import { useState } from "react";

import { useUrlFilters } from "@/lib/useUrlFilters";

/** A filter's placeholder is its only visible label, so it must be as legible as one. */
const LEGIBLE = { "--mantine-color-placeholder": "var(--mantine-color-dimmed)" };

interface FilterProps {
  /** The parameter of the page's address that holds the value. */
  name: string;
  label: string;
}

/** Writes to the address once typing pauses, and follows the address when that changes. */
export function TextFilter({ name, label, ...input }: FilterProps & TextInputProps) {
  const [filters, setFilters] = useUrlFilters([name]);
  const [draft, setDraft] = useState<string | null>(null);
  const value = filters[name] ?? "";
  // The address has caught up with the typing.
  if (draft === value) setDraft(null);
  const apply = useDebouncedCallback((text: string) => setFilters({ [name]: text }), 250);
  return (
    <TextInput
      aria-label={label}
      placeholder={label}
      flex="1 1 9rem"
      maw={{ sm: 220 }}
      style={LEGIBLE}
      value={draft ?? value}
      onChange={({ currentTarget }) => {
        setDraft(currentTarget.value);
        apply(currentTarget.value);
      }}
      {...input}
    />
  );
}

export function SearchFilter({ label }: { label: string }) {
  const icon = <Search size={15} />;
  return (
    <TextFilter
      name="search"
      label={label}
      leftSection={icon}
      flex="none"
      w={{ base: "100%", sm: 300 }}
      maw="100%"
    />
  );
}

export interface Option<Value extends string = string> {
  value: Value;
  label: string;
}

export function ChoiceFilter({ name, label, options }: FilterProps & { options: Option[] }) {
  const [filters, setFilters] = useUrlFilters([name]);
  return (
    <Select
      aria-label={label}
      placeholder={label}
      flex="1 1 9rem"
      maw={{ sm: 200 }}
      style={LEGIBLE}
      clearable
      searchable={options.length > 10}
      comboboxProps={{ width: "max-content", position: "bottom-start" }}
      data={options}
      value={filters[name] ?? null}
      onChange={(value) => setFilters({ [name]: value })}
    />
  );
}

/** The first and the last day, which the gateway reads in UTC. */
export function DayFilters() {
  return (["From", "To"] as const).map((label) => (
    <TextFilter
      key={label}
      name={label.toLowerCase()}
      label={`${label} (UTC day)`}
      title={`${label} (UTC day)`}
      type="date"
      flex="1 1 11rem"
      maw={{ sm: 200 }}
      leftSection={label}
      leftSectionWidth={label === "From" ? 52 : 36}
      leftSectionProps={{ style: { fontSize: "var(--mantine-font-size-xs)" } }}
    />
  ));
}

/** The options of a select, from a table that has a label for each value. */
export function optionsOf<Value extends string>(
  table: Record<Value, string | { label: string }>,
): Option<Value>[] {
  return (Object.keys(table) as Value[]).map((value) => {
    const entry: string | { label: string } = table[value];
    return { value, label: typeof entry === "string" ? entry : entry.label };
  });
}

/** Text from the address, if it is one of the table's keys. */
export function keyIn<Key extends string>(table: Record<Key, unknown>, text?: string | null) {
  return text && Object.hasOwn(table, text) ? (text as Key) : undefined;
}
