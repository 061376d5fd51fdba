import type { UseFormReturnType } from "@mantine/form";
import { useEffect, useEffectEvent, useRef } from "react";

/**
 * For a form that stays on its page. It follows `latest` while nothing is typed, and never after.
 * `opened` gives the record for `saveRecord`, and `reopen` starts again from a saved one.
 */
export function useOpened<Item, Values>(
  latest: Item,
  form: UseFormReturnType<Values>,
  valuesOf: (record: Item) => Values,
) {
  const opened = useRef(latest);
  function reopen(record: Item): void {
    opened.current = record;
    form.setInitialValues(valuesOf(record));
    form.reset();
  }
  const follow = useEffectEvent((record: Item) => {
    if (record !== opened.current && !form.isDirty()) reopen(record);
  });
  useEffect(() => follow(latest), [latest]);
  return { opened: () => opened.current, reopen };
}
