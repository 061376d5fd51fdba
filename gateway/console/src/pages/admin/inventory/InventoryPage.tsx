import { Button, Checkbox, Code, Group, Menu } from "@mantine/core";
import { Download, PackageCheck } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { $api, apiUrl } from "@/api/client";
import { keepRows } from "@/api/queries";
import { type Column, DataTable } from "@/components/DataTable";
import { PackageName } from "@/components/PackageName";
import { Page } from "@/components/Page";
import { Pager, usePaging } from "@/components/Pager";
import { Empty, QueryState } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { asEcosystem, ECOSYSTEM_OPTIONS } from "@/lib/ecosystems";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useSeesAll } from "@/session/session";

import { Narrowed } from "../logs/Narrowed";
import { Note, Warnings } from "../shared/cells";
import { Details } from "../shared/Details";
import { Figures } from "../shared/Figures";
import { ChoiceFilter, DayFilters, TextFilter } from "../shared/filters";
import { NoMatch } from "../shared/PagedTable";
import { TeamFilter } from "../shared/references";
import { type Item, Known, licence, Release } from "./Release";

const FILTERS = [
  "project",
  "tokenId",
  "teamId",
  "actor",
  "packageName",
  "ecosystem",
  "from",
  "to",
  "affected",
] as const;

const FORMATS = { cyclonedx: "CycloneDX", spdx: "SPDX", csv: "CSV" };

const COLUMNS: Column<Item>[] = [
  { header: "Package", cell: (item) => <PackageName plain {...item} name={item.packageName} /> },
  { header: "Licence", cell: licence },
  { header: "Known against it", cell: (item) => <Known item={item} /> },
  { header: "SHA-256", cell: (item) => <Digest item={item} /> },
  { header: "Last served", cell: (item) => <Time at={item.lastAt} /> },
];

function Digest({ item: { sha256, files } }: { item: Item }) {
  if (sha256) return <Code title={sha256}>{sha256.slice(0, 12)}</Code>;
  return <Note>{files.some((it) => it.sha256) ? "One for each file" : "Not recorded"}</Note>;
}

function ExportMenu({ query }: { query: Record<string, unknown> }) {
  return (
    <Menu position="bottom-end" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <Button variant="default" leftSection={<Download size={16} />}>
          Export
        </Button>
      </Menu.Target>
      <Menu.Dropdown miw={160}>
        {Object.entries(FORMATS).map(([format, label]) => (
          <Menu.Item
            key={format}
            component="a"
            href={apiUrl("/api/admin/inventory/export", { ...query, format })}
            download
          >
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

export default function InventoryPage() {
  const [search, setSearch] = useSearchParams();
  const [filters, setFilters] = useUrlFilters(FILTERS);
  const [open, setOpen] = useState<Item>();
  const paging = usePaging(50);
  const metadata = search.getAll("metadata");
  const affected = filters.affected === "true" || undefined;
  const query = { ...filters, metadata, affected, ecosystem: asEcosystem(filters.ecosystem) };
  const isFiltered = Object.keys(filters).length + metadata.length > 0;
  const inventory = $api.useQuery(
    "get",
    "/api/admin/inventory",
    { params: { query: { ...query, ...paging.query } } },
    keepRows,
  );
  const whom = useSeesAll() ? "" : " to the teams that you lead";
  return (
    <Page
      title="Inventory"
      description={`Each release that was served${whom}, and what is known against it now. Installs from a client's own cache are not in it.`}
      actions={<ExportMenu query={query} />}
    >
      <Group gap="xs" role="search" aria-label="Filters">
        {filters.tokenId && <Narrowed name="tokenId" text="With one token" />}
        <TextFilter name="project" label="Project" />
        <TextFilter name="metadata" label="Build, as run_id=4711" flex="1 1 12rem" />
        <TeamFilter />
        <TextFilter name="actor" label="Person or service account" flex="1 1 13rem" />
        <TextFilter name="packageName" label="Package (exact name)" flex="1 1 11rem" />
        <ChoiceFilter name="ecosystem" label="Ecosystem" options={ECOSYSTEM_OPTIONS} />
        <DayFilters />
        <Checkbox
          label="Only malware and vulnerable"
          checked={affected ?? false}
          onChange={({ currentTarget }) =>
            setFilters({ affected: currentTarget.checked ? "true" : null })
          }
        />
        {isFiltered && (
          <Button variant="subtle" onClick={() => setSearch({})}>
            Clear filters
          </Button>
        )}
      </Group>
      <QueryState query={inventory}>
        {({ items, total, malware, vulnerable, warnings }) => (
          <>
            <Warnings items={warnings} />
            {total > 0 && (
              <Figures
                items={[
                  { label: "Releases", value: total },
                  { label: "Vulnerable", value: vulnerable },
                  { label: "Malware", value: malware },
                ]}
              />
            )}
            <DataTable
              label="Inventory"
              rows={items}
              rowKey={(item) => item.purl}
              columns={COLUMNS}
              onOpen={setOpen}
              isMarked={(item) => item.purl === open?.purl}
              empty={
                isFiltered ? (
                  <NoMatch />
                ) : (
                  <Empty title="Nothing has been served yet" icon={PackageCheck} />
                )
              }
            />
            <Pager paging={paging} total={total} />
          </>
        )}
      </QueryState>
      <Details
        item={open}
        title={(item) => `${item.packageName} ${item.version}`}
        onClose={() => setOpen(undefined)}
      >
        {(item) => <Release item={item} />}
      </Details>
    </Page>
  );
}
