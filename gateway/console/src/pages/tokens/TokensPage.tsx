import { Button, Group, Modal, Stack } from "@mantine/core";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { SecretOnce } from "@/components/Copy";
import { type Column, DataTable } from "@/components/DataTable";
import { Page } from "@/components/Page";
import { Pager, usePaging } from "@/components/Pager";
import { Empty, QueryState } from "@/components/QueryState";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";

import { type CreatedToken, TokenForm } from "./TokenForm";

type Token = Schemas["RegistryToken"];

function revoke({ id, name }: Token): void {
  confirm({
    title: `Revoke ${name}?`,
    message: "Package managers that use this token can no longer download.",
    verb: "Revoke",
    action: () => api.DELETE("/api/me/registry-tokens/{id}", { params: { path: { id } } }),
    done: "The token is revoked.",
  });
}

const COLUMNS: Column<Token>[] = [
  {
    header: "Name",
    cell: ({ name, automatic }) => (
      <Group gap="xs">
        {name}
        {automatic && <Status tone="neutral">Automatic</Status>}
      </Group>
    ),
  },
  { header: "Created", cell: (token) => <Time at={token.createdAt} /> },
  { header: "Expires", cell: (token) => <Time at={token.expiresAt} /> },
  {
    header: "Actions",
    hideHeader: true,
    align: "right",
    cell: (token) => (
      <Button
        variant="default"
        size="xs"
        aria-label={`Revoke ${token.name}`}
        onClick={() => revoke(token)}
      >
        Revoke
      </Button>
    ),
  },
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
                  Create one for each machine that you install packages on.
                </Empty>
              }
            />
            <Pager paging={paging} total={total} />
          </>
        )}
      </QueryState>
      <Modal opened={creating} onClose={close} title="New token" closeOnClickOutside={false}>
        <NewToken onClose={close} />
      </Modal>
    </Page>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const [created, setCreated] = useState<CreatedToken>();
  if (!created) return <TokenForm onCreated={setCreated} onCancel={onClose} />;
  return (
    <Stack>
      <SecretOnce label="Token" value={created.token} />
      <Button ml="auto" autoFocus onClick={onClose}>
        Done
      </Button>
    </Stack>
  );
}
