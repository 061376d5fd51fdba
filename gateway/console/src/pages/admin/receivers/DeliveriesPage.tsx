import { Button, Code, Group, Paper, Text, Title } from "@mantine/core";
import { Send } from "lucide-react";
import { useState } from "react";
import { useParams } from "react-router";

import { $api, api, bodyOf, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { DataTable } from "@/components/DataTable";
import { Facts } from "@/components/Facts";
import { notifyDone } from "@/components/notify";
import { Page, Panel } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";
import { SecurityOnly } from "@/components/SecurityOnly";
import { Time } from "@/components/Time";
import { capitalise, formatCount, plural } from "@/lib/format";
import { isUnreadable, readable } from "@/lib/unreadable";
import { useNow } from "@/lib/useNow";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { ActionMenu, menuColumn, useAct } from "../shared/actions";
import { countColumn, ManagedNotice, Note, Tags } from "../shared/cells";
import { Details, RecordFacts } from "../shared/Details";
import { ChoiceFilter, keyIn, optionsOf } from "../shared/filters";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { State, type States } from "../shared/states";
import { UnreadableRecords } from "../shared/unreadable";
import { useLeave } from "../shared/useLeave";
import { Health, LIVE } from "./shared";
import { nameOf, useWebhookActions, type Webhook } from "./webhookActions";

type Delivery = Schemas["Delivery"];

const STATES: States<Delivery["state"]> = {
  pending: { label: "Pending", tone: "info" },
  delivered: { label: "Delivered", tone: "good" },
  failed: { label: "Failed", tone: "bad" },
};

function typeOf({ event }: Delivery): string {
  return String((event as Record<string, unknown>).type);
}

function outcomeOf(attempt?: Schemas["DeliveryAttempt"]): string {
  return attempt ? capitalise(attempt.error ?? `HTTP ${attempt.status ?? ""}`) : "";
}

function newestFirst({ attempts }: Delivery) {
  return attempts.toSorted((a, b) => Date.parse(b.at) - Date.parse(a.at));
}

function redeliverFailed(webhook: Webhook): void {
  confirm({
    title: "Send all failed deliveries again?",
    message: "Each keeps its id, so the receiver can tell a repeat.",
    verb: "Redeliver",
    harmless: true,
    action: async () => {
      const { queued } = await bodyOf(api.POST("/api/admin/webhooks/{id}/redeliver", at(webhook)));
      notifyDone(`Queued ${plural(queued, "delivery", "deliveries")}.`);
    },
  });
}

export default function DeliveriesPage() {
  const { id = "" } = useParams();
  const actionsFor = useWebhookActions(useLeave("/admin/webhooks"));
  const query = $api.useQuery("get", "/api/admin/webhooks/{id}", at({ id }), LIVE);
  const now = useNow();
  const loaded = isUnreadable(query.data) ? undefined : query.data;
  return (
    <Page
      title={loaded ? nameOf(loaded) : "Webhook"}
      back={{ to: "/admin/webhooks", label: "Webhooks" }}
      actions={
        loaded && (
          <ActionMenu
            name={nameOf(loaded)}
            id={loaded.id}
            locked={!!loaded.managedBy}
            actions={actionsFor(loaded)}
            prominent
          />
        )
      }
    >
      <QueryState query={query}>
        {(webhook) =>
          isUnreadable(webhook) ? (
            <UnreadableRecords among={[webhook]} kind="webhook" />
          ) : (
            <>
              <ManagedNotice by={webhook.managedBy} />
              <Paper withBorder p="md">
                <Facts
                  items={{
                    Address: webhook.url,
                    Events: <Tags items={webhook.events} />,
                    Health: <Health receiver={webhook} />,
                    "Paused until": Date.parse(webhook.health.retryAt ?? "") > now && (
                      <Time at={webhook.health.retryAt} exact />
                    ),
                    Totals: `${formatCount(webhook.health.delivered)} delivered, ${formatCount(webhook.health.pending)} waiting, ${formatCount(webhook.health.dropped)} given up`,
                  }}
                />
              </Paper>
              <Deliveries webhook={webhook} />
            </>
          )
        }
      </QueryState>
    </Page>
  );
}

function Deliveries({ webhook }: { webhook: Webhook }) {
  const listing = useListing();
  const [filters] = useUrlFilters(["state"]);
  const [openId, setOpenId] = useState<string>();
  const { act } = useAct();
  const state = keyIn(STATES, filters.state);
  const deliveries = $api.useQuery(
    "get",
    "/api/admin/webhooks/{id}/deliveries",
    { params: { path: { id: webhook.id }, query: { ...listing.query, state } } },
    { ...keepRows, ...LIVE },
  );
  const redeliver = (deliveryId: string) =>
    api.POST("/api/admin/webhooks/{id}/deliveries/{deliveryId}/redeliver", {
      params: { path: { id: webhook.id, deliveryId } },
    });
  return (
    <Panel plain title="Deliveries">
      <Group gap="xs" justify="space-between">
        <ChoiceFilter name="state" label="State" options={optionsOf(STATES)} />
        <SecurityOnly>
          <Button variant="default" onClick={() => redeliverFailed(webhook)}>
            Redeliver failed
          </Button>
        </SecurityOnly>
      </Group>
      <PagedTable<Delivery>
        label="Deliveries"
        query={deliveries}
        listing={listing}
        filtered={!!state}
        rowKey={byId}
        onOpen={({ id }) => setOpenId(id)}
        empty={
          <Empty title="No deliveries yet" icon={Send}>
            Events show here as they happen.
          </Empty>
        }
        columns={[
          { header: "Event", cell: (row) => <Code>{typeOf(row)}</Code> },
          { header: "Queued", cell: (row) => <Time at={row.queuedAt} /> },
          {
            header: "State",
            cell: (row) => (
              <>
                <State of={row.state} among={STATES} />
                {row.nextAttemptAt && (
                  <Note>
                    Next try <Time at={row.nextAttemptAt} />
                  </Note>
                )}
              </>
            ),
          },
          { header: "Last answer", cell: (row) => outcomeOf(newestFirst(row)[0]) },
          countColumn("Failures", (row) => row.failures),
          menuColumn((row) => ({
            name: typeOf(row),
            actions: [
              {
                label: "Redeliver",
                run: () => act(() => redeliver(row.id), "The delivery is queued."),
              },
            ],
          })),
        ]}
      />
      <Details
        item={readable(deliveries.data?.items ?? []).find(({ id }) => id === openId)}
        isOpen={!!openId}
        title={typeOf}
        onClose={() => setOpenId(undefined)}
      >
        {(delivery) => (
          <>
            <DataTable
              label="Attempts"
              rows={newestFirst(delivery)}
              rowKey={(_, index) => index}
              empty={<Text size="sm">It has not been tried yet.</Text>}
              columns={[
                { header: "Attempt", cell: (row) => <Time at={row.at} exact /> },
                { header: "Answer", cell: outcomeOf },
                {
                  header: "Took",
                  align: "right",
                  cell: (row) => `${formatCount(row.durationMs)} ms`,
                },
              ]}
            />
            <Title order={3}>Event</Title>
            <RecordFacts record={delivery.event} />
          </>
        )}
      </Details>
    </Panel>
  );
}
