import { Timer } from "lucide-react";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";
import { Time } from "@/components/Time";

import { menuColumn } from "../shared/actions";
import { Name, Pairs } from "../shared/cells";
import { SearchFilter } from "../shared/filters";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";

function revoke(token: Schemas["CiToken"]): void {
  confirm({
    title: `Revoke ${token.name}?`,
    message: "The job that holds it can download nothing more.",
    verb: "Revoke",
    action: () => api.DELETE("/api/admin/ci-tokens/{id}", at(token)),
    done: "The token is revoked.",
  });
}

export default function CiTokensPage() {
  const listing = useListing();
  const tokens = $api.useQuery(
    "get",
    "/api/admin/ci-tokens",
    { params: { query: listing.query } },
    keepRows,
  );
  return (
    <Page
      title="CI tokens"
      description="The tokens that build jobs hold now. Each lasts a day at most."
    >
      <SearchFilter label="Search by name, account or build" />
      <PagedTable<Schemas["CiToken"]>
        label="CI tokens"
        query={tokens}
        listing={listing}
        rowKey={byId}
        empty={
          <Empty title="No token is active" icon={Timer}>
            A job mints one through its service account, with <code>package-gateway token</code>.
          </Empty>
        }
        columns={[
          {
            header: "Token",
            cell: (row) => (
              <Name to={`/admin/ledger?tokenId=${row.id}`} note={row.serviceAccount}>
                {row.name}
              </Name>
            ),
          },
          { header: "Build", cell: (row) => <Pairs of={row.metadata} /> },
          { header: "Minted", cell: (row) => <Time at={row.createdAt} /> },
          { header: "Expires", cell: (row) => <Time at={row.expiresAt} /> },
          menuColumn((row) => ({
            name: row.name,
            id: row.id,
            actions: [{ label: "Revoke", danger: true, run: () => revoke(row) }],
          })),
        ]}
      />
    </Page>
  );
}
