import { Stack, Tabs, TextInput } from "@mantine/core";
import { type ComponentProps, useState } from "react";

import type { Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { PackageName } from "@/components/PackageName";
import { Pager } from "@/components/Pager";
import { formatCount } from "@/lib/format";

import { countColumn, Lines, Name, Note } from "../shared/cells";
import { optionsOf } from "../shared/filters";
import { NoMatch } from "../shared/PagedTable";
import { State, type States } from "../shared/states";

type Hit = Schemas["ReplayedPackage"];
type Consumer = Schemas["ReplayedConsumer"];

/** How many rows to ask for in each list: all that the gateway gives. */
export const ROWS = 10_000;
const PAGE_SIZE = 25;

const OUTCOMES: States<Hit["outcome"]> = {
  block: { label: "Blocked", tone: "bad" },
  unknown: { label: "Unknown", tone: "neutral" },
  warn: { label: "Warned", tone: "warn" },
  allow: { label: "Allowed", tone: "good" },
};

/** The versions and the consumers that one policy would have hit. */
export function ReplayLists({ result }: { result: Schemas["ReplayReport"] }) {
  const { packagesTotal, consumersTotal } = result;
  return (
    <>
      <Tabs defaultValue="packages" keepMounted={false}>
        <Tabs.List mb="sm">
          <Tabs.Tab value="packages">Versions ({formatCount(packagesTotal)})</Tabs.Tab>
          <Tabs.Tab value="consumers">Consumers ({formatCount(consumersTotal)})</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="packages">
          <Hits rows={result.packages} />
        </Tabs.Panel>
        <Tabs.Panel value="consumers">
          <Consumers rows={result.consumers} />
        </Tabs.Panel>
      </Tabs>
      {Math.max(packagesTotal, consumersTotal) > ROWS && (
        <Note>Each list shows its first {formatCount(ROWS)}.</Note>
      )}
    </>
  );
}

interface ListProps<Row> extends ComponentProps<typeof DataTable<Row>> {
  /** What the search looks in. */
  textOf: (row: Row) => string;
}

/** A replay is not in the address, so neither are its search and its page. */
function List<Row>({ rows, textOf, ...table }: ListProps<Row>) {
  const [search, setSearch] = useState("");
  const [page, setPage] = useState(1);
  if (rows.length <= PAGE_SIZE) return <DataTable {...table} rows={rows} />;
  const wanted = search.trim().toLowerCase();
  const found = rows.filter((row) => textOf(row).toLowerCase().includes(wanted));
  const offset = (page - 1) * PAGE_SIZE;
  return (
    <Stack gap="xs">
      <TextInput
        aria-label="Search the replay"
        placeholder="Search the replay"
        value={search}
        onChange={({ currentTarget }) => {
          setSearch(currentTarget.value);
          setPage(1);
        }}
      />
      <DataTable {...table} rows={found.slice(offset, offset + PAGE_SIZE)} empty={<NoMatch />} />
      <Pager paging={{ page, setPage, query: { limit: PAGE_SIZE, offset } }} total={found.length} />
    </Stack>
  );
}

function Hits({ rows }: { rows: Hit[] }) {
  return (
    <List<Hit>
      textOf={(row) => `${row.packageName} ${row.version}`}
      label="Versions that it would hit"
      rows={rows}
      rowKey={(_, index) => index}
      empty={null}
      columns={[
        {
          header: "Package",
          cell: ({ ecosystem, packageName, version, reasons }) => (
            <>
              {/* A link would lead away from the unsaved form. */}
              <PackageName plain ecosystem={ecosystem} name={packageName} version={version} />
              <Note>
                <Lines items={reasons} />
              </Note>
            </>
          ),
        },
        { header: "Outcome", cell: (row) => <State of={row.outcome} among={OUTCOMES} /> },
        countColumn("Downloads", (row) => row.downloads),
      ]}
    />
  );
}

function Consumers({ rows }: { rows: Consumer[] }) {
  const columns = {
    wouldBlock: "Blocked",
    wouldWarn: "Warned",
    wouldAllow: "Allowed",
    unknown: "Unknown",
  };
  const counted = optionsOf(columns).filter(({ value }) => rows.some((row) => row[value] > 0));
  return (
    <List<Consumer>
      textOf={(row) => `${row.actor} ${row.project ?? ""}`}
      label="Consumers that it would hit"
      rows={rows}
      rowKey={(_, index) => index}
      empty={null}
      columns={[
        { header: "Consumer", cell: (row) => <Name note={row.project}>{row.actor}</Name> },
        ...counted.map(({ value, label }) => countColumn<Consumer>(label, (row) => row[value])),
      ]}
    />
  );
}
