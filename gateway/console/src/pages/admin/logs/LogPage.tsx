import { Button, Group } from "@mantine/core";
import { useInfiniteQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { NavigationType, useNavigationType, useSearchParams } from "react-router";

import { apiUrl } from "@/api/client";
import { keepRows } from "@/api/queries";
import { type Column, DataTable } from "@/components/DataTable";
import { Page } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { asEcosystem, type Ecosystem } from "@/lib/ecosystems";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { ExportButton } from "../shared/actions";
import { Details } from "../shared/Details";
import { DayFilters } from "../shared/filters";
import { byId, NoMatch } from "../shared/PagedTable";

const FILTERS = [
  "from",
  "to",
  "ecosystem",
  "decision",
  "repository",
  "actor",
  "teamId",
  "tokenId",
  "project",
  "feature",
  "type",
  "target",
  "search",
  "packageName",
  "version",
] as const;

type LogQuery = Partial<
  Record<Exclude<(typeof FILTERS)[number], "ecosystem"> | "cursor", string>
> & { ecosystem?: Ecosystem; metadata?: string[] };

interface LogPageProps<Entry> {
  title: string;
  description: string;
  exportPath: string;
  read: (query: LogQuery) => Promise<{ items: Entry[]; nextCursor?: string | null }>;
  filters: ReactNode;
  columns: Column<Entry>[];
  entryTitle: (entry: Entry) => string;
  details: (entry: Entry) => ReactNode;
}

/** What the Decision Ledger and the Audit Log share: filters in the address, a cursor, details, export. */
export function LogPage<Entry extends { id: string; at: string }>(props: LogPageProps<Entry>) {
  const { title, description, exportPath, read, columns } = props;
  const [search, setSearch] = useSearchParams();
  const [filters] = useUrlFilters(FILTERS);
  const [open, setOpen] = useState<Entry>();
  // A link in the drawer leads to other rows of this same page.
  const link = useNavigationType() === NavigationType.Push && search.toString();
  const [followed, setFollowed] = useState(link);
  if (link !== followed) {
    setFollowed(link);
    if (link) setOpen(undefined);
  }
  const metadata = search.getAll("metadata");
  const query = { ...filters, metadata, ecosystem: asEcosystem(filters.ecosystem) };
  const isFiltered = Object.keys(filters).length + metadata.length > 0;
  const log = useInfiniteQuery({
    queryKey: [title, query],
    queryFn: ({ pageParam }) => read({ ...query, cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    ...keepRows,
  });
  return (
    <Page
      title={title}
      description={description}
      actions={<ExportButton href={apiUrl(exportPath, query)} />}
    >
      <Group gap="xs" role="search" aria-label="Filters">
        {props.filters}
        <DayFilters />
        {isFiltered && (
          <Button variant="subtle" onClick={() => setSearch({})}>
            Clear filters
          </Button>
        )}
      </Group>
      <QueryState query={log}>
        {({ pages }) => (
          <DataTable
            label={title}
            rows={pages.flatMap((page) => page.items)}
            rowKey={byId}
            onOpen={setOpen}
            isMarked={(entry) => entry.id === open?.id}
            empty={
              isFiltered ? <NoMatch /> : <Empty title="Nothing is recorded yet" icon={ScrollText} />
            }
            columns={[
              { header: "Time", width: 210, cell: (entry) => <Time at={entry.at} exact /> },
              ...columns,
            ]}
          />
        )}
      </QueryState>
      {log.hasNextPage && (
        <Button
          variant="default"
          mx="auto"
          loading={log.isFetchingNextPage}
          onClick={() => void log.fetchNextPage()}
        >
          Show older
        </Button>
      )}
      <Details item={open} title={props.entryTitle} onClose={() => setOpen(undefined)}>
        {props.details}
      </Details>
    </Page>
  );
}
