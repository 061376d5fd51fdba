import { Group } from "@mantine/core";
import { FileDiff } from "lucide-react";

import { $api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { PackageName } from "@/components/PackageName";
import { Page } from "@/components/Page";
import { Prose } from "@/components/Prose";
import { Empty } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { menuColumn } from "../shared/actions";
import { Note } from "../shared/cells";
import { ChoiceFilter, keyIn, optionsOf, SearchFilter } from "../shared/filters";
import { byId, PagedTable, useListing } from "../shared/PagedTable";
import { State, type States } from "../shared/states";
import { type ContentChange, decide, Digest } from "./changes";

const STATUSES: States<ContentChange["status"]> = {
  open: { label: "Open", tone: "bad" },
  acknowledged: { label: "Acknowledged", tone: "neutral" },
  accepted: { label: "Accepted", tone: "good" },
};

export default function ChangesPage() {
  const [filters] = useUrlFilters(["status"]);
  const status = keyIn(STATUSES, filters.status);
  const listing = useListing();
  const changes = $api.useQuery(
    "get",
    "/api/admin/content-changes",
    { params: { query: { ...listing.query, status } } },
    keepRows,
  );
  return (
    <Page
      title="Changed content"
      description="A public file must stay what it was when the gateway first served it. Other content under its name is refused until Security accepts it, and so is a file that lacks its published digest."
    >
      <Group gap="xs">
        <SearchFilter label="Search packages" />
        <ChoiceFilter name="status" label="Status" options={optionsOf(STATUSES)} />
      </Group>
      <PagedTable<ContentChange>
        label="Changes"
        query={changes}
        listing={listing}
        filtered={Boolean(status)}
        rowKey={byId}
        empty={<Empty title="No file has changed" icon={FileDiff} />}
        columns={[
          {
            header: "Package",
            cell: ({ ecosystem, packageName, version, file, remote }) => (
              <>
                <PackageName ecosystem={ecosystem} name={packageName} version={version} />
                <Note>
                  {file}, from {remote}
                </Note>
              </>
            ),
          },
          {
            header: "Expected",
            cell: (row) => (
              <>
                <Digest of={row.pinned} beside={row.offered} />
                <Note>{row.offered.wrongDigest && "Published by the registry for this file."}</Note>
              </>
            ),
          },
          {
            header: "Offered",
            cell: (row) => (
              <>
                <Digest of={row.offered} beside={row.pinned} />
                <Note>{row.wasServed && "A replica served this before it knew of the pin."}</Note>
              </>
            ),
          },
          { header: "Found", cell: (row) => <Time at={row.detectedAt} /> },
          {
            header: "Status",
            cell: ({ status, decidedBy, note }) => (
              <>
                <State of={status} among={STATUSES} />
                <Prose size="xs" c="dimmed">
                  {decidedBy && `by ${decidedBy}${note ? `: ${note}` : ""}`}
                </Prose>
              </>
            ),
          },
          menuColumn((row) => ({
            name: `${row.packageName} ${row.version}`,
            id: row.id,
            actions: [
              row.status !== "accepted" && { label: "Accept", run: () => decide("accept", row) },
              row.status === "open" && {
                label: "Acknowledge",
                run: () => decide("acknowledge", row),
              },
            ],
          })),
        ]}
      />
    </Page>
  );
}
