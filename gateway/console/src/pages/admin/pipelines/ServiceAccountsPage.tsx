import { Bot } from "lucide-react";

import { $api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";
import { Time } from "@/components/Time";

import { AddButton, menuColumn } from "../shared/actions";
import { Name, Note } from "../shared/cells";
import { SearchFilter } from "../shared/filters";
import { byId, PagedTable, useListing } from "../shared/PagedTable";
import { type Account, accountActions, createAccount, KeyAge } from "./accountActions";

export default function ServiceAccountsPage() {
  const listing = useListing();
  const accounts = $api.useQuery(
    "get",
    "/api/admin/service-accounts",
    { params: { query: listing.query } },
    keepRows,
  );
  return (
    <Page
      title="Service accounts"
      description="A pipeline uses its account to mint a short-lived CI token for each job. Open one to let jobs do that without its key."
      actions={<AddButton label="New service account" onClick={createAccount} />}
    >
      <SearchFilter label="Search by name" />
      <PagedTable<Account>
        label="Service accounts"
        query={accounts}
        listing={listing}
        rowKey={byId}
        empty={
          <Empty title="No service accounts" icon={Bot}>
            Give each pipeline its own, and the ledger tells their downloads apart.
          </Empty>
        }
        columns={[
          {
            header: "Name",
            cell: (row) => (
              <Name to={`/admin/service-accounts/${row.id}`} managedBy={row.managedBy}>
                {row.name}
              </Name>
            ),
          },
          {
            header: "Created",
            cell: (row) => (
              <>
                <Time at={row.createdAt} />
                <Note>by {row.createdBy}</Note>
              </>
            ),
          },
          { header: "Key rotated", cell: (row) => <KeyAge account={row} /> },
          menuColumn((row) => ({
            name: row.name,
            id: row.id,
            locked: !!row.managedBy,
            actions: accountActions(row),
          })),
        ]}
      />
    </Page>
  );
}
