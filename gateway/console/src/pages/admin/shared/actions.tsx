import { ActionIcon, Button, Menu } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { ChevronDown, Download, Ellipsis, History, Plus } from "lucide-react";
import { Link } from "react-router";

import type { Column } from "@/components/DataTable";
import { notifyDone, notifyError } from "@/components/notify";
import { useCanEdit, useSeesAll } from "@/session/session";

export interface Action {
  label: string;
  run: () => unknown;
  /** It changes nothing, so auditors have it too, and so do rows that a manifest owns. */
  reads?: boolean;
  /** It leaves alone all that a manifest declares, so a row that one owns has it too. */
  evenIfLocked?: boolean;
  danger?: boolean;
}

interface ActionMenuProps {
  /** What the actions are for. */
  name: string;
  /** The record's id, for the link to its history. */
  id?: string;
  actions: (Action | false)[];
  locked?: boolean;
  /** Whether this person may change the record. Left out: only Security may. */
  permitted?: boolean;
  /** A full button, for the head of a page. */
  prominent?: boolean;
}

/** The record's entries in the Audit Log. Settings have no id, and go by their name there. */
export function historyPath(id: string): string {
  return `/admin/audit?target=${encodeURIComponent(id)}`;
}

/** For the head of a record's page. A lead cannot read the Audit Log, and gets none. */
export function HistoryButton({ id }: { id: string }) {
  if (!useSeesAll()) return null;
  return (
    <Button
      component={Link}
      to={historyPath(id)}
      variant="default"
      leftSection={<History size={16} />}
    >
      History
    </Button>
  );
}

export function ActionMenu({ name, id, actions, locked, permitted, prominent }: ActionMenuProps) {
  const history = useSeesAll() && id && historyPath(id);
  const canEdit = useCanEdit();
  const mayRun = (action: Action) => (permitted ?? canEdit) && (!locked || action.evenIfLocked);
  const offered = actions.filter((it) => it !== false).filter((it) => it.reads ?? mayRun(it));
  if (offered.length === 0 && !history) return null;
  return (
    <Menu position="bottom-end" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        {prominent ? (
          <Button variant="default" rightSection={<ChevronDown size={15} />}>
            Actions
          </Button>
        ) : (
          <ActionIcon variant="subtle" color="gray" aria-label={`Actions for ${name}`}>
            <Ellipsis size={16} />
          </ActionIcon>
        )}
      </Menu.Target>
      <Menu.Dropdown miw={160}>
        {offered.map(({ label, run, danger }) => (
          <Menu.Item key={label} color={danger ? "red" : undefined} onClick={() => run()}>
            {label}
          </Menu.Item>
        ))}
        {history && offered.length > 0 && <Menu.Divider />}
        {history && (
          <Menu.Item component={Link} to={history}>
            History
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}

export function menuColumn<Row>(menu: (row: Row) => ActionMenuProps): Column<Row> {
  return {
    header: "Actions",
    hideHeader: true,
    align: "right",
    width: 60,
    cell: (row) => <ActionMenu {...menu(row)} />,
  };
}

/** Makes a change that needs no confirmation, and tells how it went. */
export function useAct() {
  const { mutate, isPending } = useMutation({
    mutationFn: (step: { call: () => Promise<unknown>; done?: string }) => step.call(),
    onSuccess: (_, { done }) => {
      if (done) notifyDone(done);
    },
    onError: notifyError,
  });
  const act = (call: () => Promise<unknown>, done?: string) => mutate({ call, done });
  return { act, isActing: isPending };
}

interface AddButtonProps {
  label: string;
  onClick: () => unknown;
  /** Left out: only Security may. */
  permitted?: boolean;
}

export function AddButton({ label, onClick, permitted }: AddButtonProps) {
  const canEdit = useCanEdit();
  if (!(permitted ?? canEdit)) return null;
  return (
    <Button leftSection={<Plus size={16} />} onClick={() => onClick()}>
      {label}
    </Button>
  );
}

export function ExportButton({ href }: { href: string }) {
  return (
    <Button
      component="a"
      href={href}
      download
      variant="default"
      leftSection={<Download size={16} />}
    >
      Export CSV
    </Button>
  );
}
