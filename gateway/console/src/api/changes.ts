import { useState, useSyncExternalStore } from "react";

import { queryClient, refreshRights } from "./queries";

/** Calls that are posted, yet change nothing that a page shows. */
const NO_CHANGE = /^\/api\/(auth\/(?!invitations)|package-check)|(replay|preview|-check|-test)$/;

let changes = 0;
const listeners = new Set<() => void>();

/** Takes each call that succeeded. What is on screen is fetched again when its mutation ends. */
export function noteCall(method: string, path: string): void {
  if (method === "GET" || NO_CHANGE.test(path)) return;
  changes += 1;
  for (const listener of listeners) listener();
  // Another page would otherwise open on its answer from before the change.
  queryClient.removeQueries({
    predicate: (query) => query.getObserversCount() === 0 && !query.meta?.pinned,
  });
  refreshRights();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** State for an answer that is not asked for again by itself. The next change drops it. */
export function useUntilChanged<Answer>() {
  const current = useSyncExternalStore(subscribe, () => changes);
  const [kept, setKept] = useState<{ answer?: Answer; changes: number }>();
  const keep = (answer?: Answer) => setKept({ answer, changes });
  return [kept?.changes === current ? kept.answer : undefined, keep] as const;
}
