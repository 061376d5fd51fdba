import { KeySquare } from "lucide-react";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";
import { Time } from "@/components/Time";

import { AddButton, menuColumn } from "../shared/actions";
import { Name, Note, Tags } from "../shared/cells";
import { openDialog } from "../shared/dialog";
import { SearchFilter } from "../shared/filters";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { ApiTokenForm } from "./ApiTokenForm";

type Token = Schemas["ApiToken"];

function create(): void {
  openDialog("New API token", (close) => <ApiTokenForm close={close} />);
}

function revoke(token: Token): void {
  confirm({
    title: `Revoke ${token.name}?`,
    message: "It stops working at once, and so does every token that it created.",
    verb: "Revoke",
    action: () => api.DELETE("/api/admin/api-tokens/{id}", at(token)),
    done: "The token is revoked.",
  });
}

export default function ApiTokensPage() {
  const listing = useListing();
  const tokens = $api.useQuery(
    "get",
    "/api/admin/api-tokens",
    { params: { query: listing.query } },
    keepRows,
  );
  return (
    <Page
      title="API tokens"
      description="A script calls the API with a token that may do only what its scopes say. A token ends when its owner leaves, loses the Security role or gets a new password."
      actions={<AddButton label="New API token" onClick={create} />}
    >
      <SearchFilter label="Search by name, owner or scope" />
      <PagedTable<Token>
        label="API tokens"
        query={tokens}
        listing={listing}
        rowKey={byId}
        empty={
          <Empty title="No API token is active" icon={KeySquare}>
            Create one for Terraform, for a script, or for an identity provider that uses SCIM.
          </Empty>
        }
        columns={[
          { header: "Token", cell: (row) => <Name note={row.owner}>{row.name}</Name> },
          { header: "Scopes", cell: (row) => <Tags items={row.scopes} /> },
          {
            header: "Created",
            cell: (row) => (
              <>
                <Time at={row.createdAt} />
                <Note>{row.parentId && `by the token ${row.createdBy}`}</Note>
              </>
            ),
          },
          { header: "Last used", cell: (row) => <Time at={row.lastUsedAt} fallback="Never" /> },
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
