import { SearchX } from "lucide-react";
import type { ComponentProps } from "react";

import { DataTable } from "@/components/DataTable";
import { Pager, type Paging, usePaging } from "@/components/Pager";
import { Empty, QueryState } from "@/components/QueryState";
import { useUrlFilters } from "@/lib/useUrlFilters";

export interface Listing {
  paging: Paging;
  /** The query parameters of a searchable list. */
  query: Paging["query"] & { search?: string };
}

/** The page and the search of a list, both kept in the address. */
export function useListing(): Listing {
  const paging = usePaging();
  const [{ search }] = useUrlFilters(["search"]);
  return { paging, query: { ...paging.query, search } };
}

export function NoMatch() {
  return (
    <Empty title="Nothing matches" icon={SearchX}>
      Try other words, or fewer filters.
    </Empty>
  );
}

type TableProps<Row> = ComponentProps<typeof DataTable<Row>>;

interface PagedTableProps<Row> extends Omit<TableProps<Row>, "rows"> {
  query: ComponentProps<typeof QueryState<{ items: Row[]; total: number }>>["query"];
  listing: Listing;
  /** Whether something other than the search narrows the list. */
  filtered?: boolean;
}

export function PagedTable<Row>({ query, listing, filtered, ...table }: PagedTableProps<Row>) {
  const empty = filtered === true || listing.query.search ? <NoMatch /> : table.empty;
  return (
    <QueryState query={query}>
      {({ items, total }) => (
        <>
          <DataTable {...table} rows={items} empty={empty} />
          <Pager paging={listing.paging} total={total} />
        </>
      )}
    </QueryState>
  );
}

export function byId({ id }: { id: string }): string {
  return id;
}

/** The parameters of a call on one record. */
export function at({ id }: { id: string }) {
  return { params: { path: { id } } };
}
