import { Paper } from "@mantine/core";
import { Fingerprint } from "lucide-react";
import { useParams } from "react-router";

import { $api, api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { Facts } from "@/components/Facts";
import { Page, Panel } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";

import { ActionMenu, AddButton, menuColumn } from "../shared/actions";
import { ManagedNotice, Name, Note, Pairs } from "../shared/cells";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { useLeave } from "../shared/useLeave";
import { type Account, accountActions, KeyAge } from "./accountActions";
import { editTrustRule, type TrustRule } from "./TrustRuleForm";

const BACK = { to: "/admin/service-accounts", label: "Service accounts" };

function remove(rule: TrustRule): void {
  confirm({
    title: `Delete ${rule.name}?`,
    message: "The workloads that it trusts can mint no more CI tokens.",
    verb: "Delete",
    action: () => api.DELETE("/api/admin/trust-rules/{id}", at(rule)),
    done: "The trust rule is deleted.",
  });
}

export default function ServiceAccountPage() {
  const { id = "" } = useParams();
  const leave = useLeave(BACK.to);
  const query = $api.useQuery("get", "/api/admin/service-accounts/{id}", at({ id }));
  return (
    <Page
      title={query.data?.name ?? "Service account"}
      back={BACK}
      actions={
        query.data && (
          <ActionMenu
            prominent
            name={query.data.name}
            id={query.data.id}
            locked={!!query.data.managedBy}
            actions={accountActions(query.data, leave)}
          />
        )
      }
    >
      <QueryState query={query}>
        {(account) => (
          <>
            <ManagedNotice by={account.managedBy} />
            <Paper withBorder p="md">
              <Facts
                items={{
                  Created: (
                    <>
                      <Time at={account.createdAt} />, by {account.createdBy}
                    </>
                  ),
                  "Key rotated": <KeyAge account={account} />,
                }}
              />
            </Paper>
            <TrustRules account={account} />
          </>
        )}
      </QueryState>
    </Page>
  );
}

function TrustRules({ account }: { account: Account }) {
  const listing = useListing();
  const rules = $api.useQuery(
    "get",
    "/api/admin/trust-rules",
    { params: { query: { ...listing.query, serviceAccountId: account.id } } },
    keepRows,
  );
  return (
    <Panel
      plain
      title="Trust rules"
      description="A job whose own OIDC token matches a rule mints CI tokens without the key, so there is no secret to leak."
      actions={
        !account.managedBy && (
          <AddButton label="New trust rule" onClick={() => editTrustRule(account)} />
        )
      }
    >
      <PagedTable<TrustRule>
        kind="trustRule"
        label="Trust rules"
        query={rules}
        listing={listing}
        rowKey={byId}
        empty={
          <Empty title="Only the key works" icon={Fingerprint}>
            Add a rule for GitHub Actions, GitLab or a Kubernetes service account.
          </Empty>
        }
        columns={[
          { header: "Rule", cell: (row) => <Name managedBy={row.managedBy}>{row.name}</Name> },
          {
            header: "Issuer",
            cell: (row) => (
              <>
                {row.issuer}
                <Note>for {row.audience}</Note>
              </>
            ),
          },
          { header: "Required claims", cell: (row) => <Pairs of={row.claims} /> },
          {
            header: "Status",
            cell: (row) =>
              row.enabled ? (
                <Status tone="good">Enabled</Status>
              ) : (
                <Status tone="neutral">Disabled</Status>
              ),
          },
          menuColumn((row) => ({
            name: row.name,
            id: row.id,
            locked: !!(row.managedBy ?? account.managedBy),
            actions: [
              { label: "Edit", run: () => editTrustRule(account, row) },
              { label: "Delete", danger: true, run: () => remove(row) },
            ],
          })),
        ]}
      />
    </Panel>
  );
}
