import { Group, Pagination, Text } from "@mantine/core";
import { useEffect } from "react";

import { formatCount } from "@/lib/format";
import { useUrlFilters } from "@/lib/useUrlFilters";

export interface Paging {
  page: number;
  setPage: (page: number) => void;
  /** To spread into a list's query parameters. */
  query: { limit: number; offset: number };
}

/** The page number, kept in the address as `parameter`. */
export function usePaging(limit = 25, parameter = "page"): Paging {
  const [filters, setFilters] = useUrlFilters([parameter]);
  const page = Math.max(1, Math.trunc(Number(filters[parameter])) || 1);
  return {
    page,
    setPage: (next) => setFilters({ [parameter]: next > 1 ? String(next) : null }),
    query: { limit, offset: (page - 1) * limit },
  };
}

export function Pager({ paging, total }: { paging: Paging; total: number }) {
  const { page, setPage, query } = paging;
  const pages = Math.max(1, Math.ceil(total / query.limit));
  // Removing the last row of the last page would leave an empty one.
  useEffect(() => {
    if (page > pages) setPage(pages);
  }, [page, pages, setPage]);
  if (pages === 1) return null;
  const last = Math.min(total, query.offset + query.limit);
  return (
    <Group justify="space-between">
      <Text size="sm" c="dimmed">
        {formatCount(query.offset + 1)}–{formatCount(last)} of {formatCount(total)}
      </Text>
      <Pagination
        size="sm"
        total={pages}
        value={page}
        onChange={setPage}
        getControlProps={(control) => ({ "aria-label": `Go to the ${control} page` })}
      />
    </Group>
  );
}
