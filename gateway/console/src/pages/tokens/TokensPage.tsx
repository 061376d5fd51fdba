import { Button, Code, Stack } from "@mantine/core";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";

import { $api, api } from "@/api/client";
import { keepRows } from "@/api/queries";
import { SecretOnce } from "@/components/Copy";
import { DataTable } from "@/components/DataTable";
import { Dialog } from "@/components/Dialog";
import { Page } from "@/components/Page";
import { Pager, usePaging } from "@/components/Pager";
import { Empty, QueryState } from "@/components/QueryState";

import { revokeColumn, TOKEN_COLUMNS } from "./columns";
import { type CreatedToken, TokenForm } from "./TokenForm";

const COLUMNS = [
  ...TOKEN_COLUMNS,
  revokeColumn((id) => api.DELETE("/api/me/registry-tokens/{id}", { params: { path: { id } } })),
];

export default function TokensPage() {
  const paging = usePaging();
  const params = { query: paging.query };
  const tokens = $api.useQuery("get", "/api/me/registry-tokens", { params }, keepRows);
  const [creating, setCreating] = useState(false);
  const close = () => setCreating(false);
  return (
    <Page
      title="My tokens"
      description="A token lets a package manager download and check packages in your name. It can do nothing else."
      actions={
        <Button leftSection={<Plus size={16} />} onClick={() => setCreating(true)}>
          New token
        </Button>
      }
    >
      <QueryState query={tokens}>
        {({ items, total }) => (
          <>
            <DataTable
              label="Tokens"
              rows={items}
              rowKey={(token) => token.id}
              columns={COLUMNS}
              empty={
                <Empty icon={KeyRound} title="You have no tokens">
                  Run <Code>package-gateway login</Code> on each machine that you install packages
                  on, or create a token here.
                </Empty>
              }
            />
            <Pager paging={paging} total={total} />
          </>
        )}
      </QueryState>
      <Dialog opened={creating} onClose={close} title="New token">
        <NewToken onClose={close} />
      </Dialog>
    </Page>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const [created, setCreated] = useState<CreatedToken>();
  if (!created) return <TokenForm onCreated={setCreated} onCancel={onClose} />;
  return (
    <Stack>
      <SecretOnce label="Token" value={created.token} />
      <Button ml="auto" onClick={onClose}>
        Done
      </Button>
    </Stack>
  );
}
