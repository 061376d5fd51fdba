import { useUrlFilters } from "@/lib/useUrlFilters";

import { useSeesAll } from "./session";

/** The account in the address's `as`. A developer who follows such a link gets their own answer. */
export function useAskedAs(): string | undefined {
  const [filters] = useUrlFilters(["as"]);
  return useSeesAll() ? filters.as : undefined;
}

/** The gateway words a refusal for whoever meets it. With `as`, that is not the reader. */
export function about(as: string | undefined, message: string): string {
  return as ? message.replace(/\byou are (?=in none)/i, () => `${as} is `) : message;
}
