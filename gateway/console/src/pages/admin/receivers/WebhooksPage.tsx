import { Webhook } from "lucide-react";
import { useNavigate } from "react-router";

import { $api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";

import { AddButton, menuColumn } from "../shared/actions";
import { Name } from "../shared/cells";
import { byId, PagedTable, useListing } from "../shared/PagedTable";
import { LIVE, RECEIVER_COLUMNS } from "./shared";
import { editWebhook, nameOf, useWebhookActions, type Webhook as Row } from "./webhookActions";

export default function WebhooksPage() {
  const navigate = useNavigate();
  const listing = useListing();
  const actionsFor = useWebhookActions();
  const webhooks = $api.useQuery(
    "get",
    "/api/admin/webhooks",
    { params: { query: listing.query } },
    { ...keepRows, ...LIVE },
  );
  return (
    <Page
      title="Webhooks"
      description="One signed request for each event, for alerts and automation."
      actions={<AddButton label="New webhook" onClick={editWebhook} />}
    >
      <PagedTable<Row>
        kind="webhook"
        label="Webhooks"
        query={webhooks}
        listing={listing}
        rowKey={byId}
        onOpen={({ id }) => void navigate(`/admin/webhooks/${id}`)}
        empty={
          <Empty title="No webhooks" icon={Webhook}>
            Hear of blocks, waiver requests and exposures in Slack or in a tool of your own.
          </Empty>
        }
        columns={[
          {
            header: "Webhook",
            cell: (row) => (
              <Name
                to={`/admin/webhooks/${row.id}`}
                note={row.name && row.url}
                managedBy={row.managedBy}
              >
                {nameOf(row)}
              </Name>
            ),
          },
          ...RECEIVER_COLUMNS,
          menuColumn((row) => ({
            name: nameOf(row),
            id: row.id,
            locked: !!row.managedBy,
            actions: actionsFor(row),
          })),
        ]}
      />
    </Page>
  );
}
