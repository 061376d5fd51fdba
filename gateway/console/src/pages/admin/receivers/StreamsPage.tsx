import { Radio } from "lucide-react";

import { $api, api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";

import { AddButton, menuColumn, useAct } from "../shared/actions";
import { Name } from "../shared/cells";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { LIVE, RECEIVER_COLUMNS, reportTest } from "./shared";
import { editStream, type Stream, STREAM_TYPES } from "./StreamForm";

function remove(stream: Stream): void {
  confirm({
    title: `Delete ${stream.name}?`,
    message: "The events that wait for it are discarded.",
    verb: "Delete",
    action: () => api.DELETE("/api/admin/stream-destinations/{id}", at(stream)),
    done: "The destination is deleted.",
  });
}

export default function StreamsPage() {
  const listing = useListing();
  const { act } = useAct();
  const streams = $api.useQuery(
    "get",
    "/api/admin/stream-destinations",
    { params: { query: listing.query } },
    { ...keepRows, ...LIVE },
  );
  return (
    <Page
      title="Log streaming"
      description="The Decision Ledger and the Audit Log in batches, for a SIEM or a log store."
      actions={<AddButton label="New destination" onClick={editStream} />}
    >
      <PagedTable<Stream>
        kind="destination"
        label="Destinations"
        query={streams}
        listing={listing}
        rowKey={byId}
        empty={
          <Empty title="No destinations" icon={Radio}>
            Stream to Splunk, Datadog, Elasticsearch, syslog or any HTTP endpoint.
          </Empty>
        }
        columns={[
          {
            header: "Destination",
            cell: (row) => (
              <Name note={row.url} managedBy={row.managedBy}>
                {row.name}
              </Name>
            ),
          },
          { header: "Type", cell: (row) => STREAM_TYPES[row.type].label },
          ...RECEIVER_COLUMNS,
          menuColumn((row) => ({
            name: row.name,
            id: row.id,
            locked: !!row.managedBy,
            actions: [
              { label: "Edit", run: () => editStream(row) },
              {
                label: "Send a test event",
                evenIfLocked: true,
                run: () =>
                  act(() =>
                    reportTest(api.POST("/api/admin/stream-destinations/{id}/test", at(row))),
                  ),
              },
              { label: "Delete", danger: true, run: () => remove(row) },
            ],
          })),
        ]}
      />
    </Page>
  );
}
