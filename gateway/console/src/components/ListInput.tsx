// eslint-disable-next-line no-restricted-imports -- this is its one wrapper
import { TagsInput, type TagsInputProps } from "@mantine/core";

const SEPARATORS = [",", ";", " ", "\t", "\n"];

/** A list of short values, typed or pasted. Give `splitChars` if a value may hold a space. */
export function ListInput({ splitChars = SEPARATORS, onChange, ...input }: TagsInputProps) {
  const split = (entry: string) =>
    splitChars
      .reduce((parts, separator) => parts.flatMap((part) => part.split(separator)), [entry])
      .map((part) => part.trim())
      .filter(Boolean);
  const known = new Set(input.value);
  return (
    <TagsInput
      splitChars={splitChars}
      // Mantine would drop an entry that differs from another only in case.
      isDuplicate={(entry, entries) => entries.includes(entry)}
      // And it does not split text that arrives without a key or a paste, as by dragging.
      onChange={(entries) =>
        onChange?.([...new Set(entries.flatMap((it) => (known.has(it) ? it : split(it))))])
      }
      {...input}
    />
  );
}
