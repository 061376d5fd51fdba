import { Button, Code, Tabs } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";

import type { Schemas } from "@/api/client";
import { PackageName } from "@/components/PackageName";
import { Panel } from "@/components/Page";
import { Empty, ErrorAlert } from "@/components/QueryState";
import { capitalise, formatCount, plural } from "@/lib/format";

import { EXPOSURE_COLUMNS } from "../exposure/columns";
import { Note, Warnings } from "../shared/cells";
import { Figures } from "../shared/Figures";
import { LongTable } from "../shared/PagedTable";
import { describeListed } from "./incident";

export type ImportResult = Schemas["MalwareImportResult"];

function describe({ incident, entries, added }: ImportResult): string {
  if (entries.length === 0) return "No package version was understood.";
  if (!incident) return "It opens a new incident.";
  const known = entries.length - added;
  const repeats = known > 0 ? `, which lists ${formatCount(known)} of these already` : "";
  return `It adds to the ${incident.status} incident “${incident.name}”${repeats}.`;
}

function Skipped({ label, lines }: { label: string; lines: ImportResult["rejected"] }) {
  return (
    <LongTable
      label={label}
      rows={lines}
      parameter={label}
      rowKey={(_, index) => index}
      empty={<Empty title="No such lines" icon={CircleCheck} />}
      columns={[
        { header: "Line", width: 70, cell: (row) => row.line },
        {
          header: "Text",
          cell: (row) => <Code style={{ overflowWrap: "anywhere" }}>{row.text}</Code>,
        },
        { header: "Why", cell: (row) => capitalise(row.reason) },
      ]}
    />
  );
}

/** What an import would do, and the button that does it. */
export function Preview({ result, block }: { result: ImportResult; block: () => Promise<void> }) {
  const { entries, added, rejected, ignored, warnings, exposure } = result;
  const blocking = useMutation({ mutationFn: block });
  const left = `${plural(rejected.length, "line was", "lines were")} not understood, or only in part. What was not understood will not be blocked.`;
  return (
    <Panel
      plain
      title="Preview"
      description={describe(result)}
      actions={
        added > 0 && (
          <Button color="red" loading={blocking.isPending} onClick={() => blocking.mutate()}>
            Block {plural(added, "entry", "entries")}
          </Button>
        )
      }
    >
      <ErrorAlert error={blocking.error} />
      <Warnings items={rejected.length > 0 ? [left, ...warnings] : warnings} />
      <Figures
        items={[
          { label: "Entries understood", value: entries.length },
          { label: "People served", value: exposure.people },
          { label: "Projects served", value: exposure.projects },
          { label: "Builds served", value: exposure.builds },
        ]}
      />
      <Tabs defaultValue={rejected.length > 0 ? "rejected" : "entries"} keepMounted={false}>
        <Tabs.List mb="sm">
          <Tabs.Tab value="entries">Understood ({formatCount(entries.length)})</Tabs.Tab>
          <Tabs.Tab value="rejected">Not understood ({formatCount(rejected.length)})</Tabs.Tab>
          <Tabs.Tab value="ignored">Ignored ({formatCount(ignored.length)})</Tabs.Tab>
          <Tabs.Tab value="exposure">Who has it ({formatCount(exposure.total)})</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="entries">
          <LongTable
            label="Understood"
            rows={entries}
            rowKey={(_, index) => index}
            empty={<Empty title="Nothing was understood" />}
            columns={[
              { header: "Line", width: 70, cell: (row) => row.line },
              {
                header: "Package",
                cell: (row) => (
                  <PackageName plain ecosystem={row.ecosystem} name={row.packageName} />
                ),
              },
              { header: "Versions", cell: (row) => describeListed(row.versions) },
            ]}
          />
        </Tabs.Panel>
        <Tabs.Panel value="rejected">
          <Skipped label="Rejected" lines={rejected} />
        </Tabs.Panel>
        <Tabs.Panel value="ignored">
          <Skipped label="Ignored" lines={ignored} />
        </Tabs.Panel>
        <Tabs.Panel value="exposure">
          <LongTable
            label="Who has it"
            rows={exposure.items}
            parameter="served"
            rowKey={(_, index) => index}
            empty={
              <Empty title="Nobody was served what was understood" icon={CircleCheck}>
                As far back as the ledger goes. Installs from a client’s own cache are not in it.
              </Empty>
            }
            columns={EXPOSURE_COLUMNS}
          />
          <Note>
            {exposure.total > exposure.items.length &&
              `These are the latest ${formatCount(exposure.items.length)}. The incident will have them all.`}
          </Note>
        </Tabs.Panel>
      </Tabs>
    </Panel>
  );
}
