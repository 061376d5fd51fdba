import { useSearchParams } from "react-router";

export type Filters<Name extends string> = Partial<Record<Name, string>>;

/** Filters that live in the address, so that a link or a reload shows the same rows. */
export function useUrlFilters<Name extends string>(names: readonly Name[]) {
  const [search, setSearch] = useSearchParams();
  const filters: Filters<Name> = {};
  for (const name of names) {
    const value = search.get(name);
    if (value) filters[name] = value;
  }

  /** An empty value removes its filter. Any change leads back to the first page. */
  function setFilters(changes: Partial<Record<Name, string | null>>): void {
    const next = new URLSearchParams(window.location.search);
    next.delete("page");
    for (const [name, value] of Object.entries<string | null | undefined>(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setSearch(next, { replace: true, preventScrollReset: true });
  }

  return [filters, setFilters] as const;
}
