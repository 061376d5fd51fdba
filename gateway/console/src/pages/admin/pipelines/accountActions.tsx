import { Checkbox, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, bodyOf, type Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { notifyDone } from "@/components/notify";
import { saveRecord } from "@/components/saveRecord";
import { Time } from "@/components/Time";
import { plural } from "@/lib/format";
import { useNow } from "@/lib/useNow";

import type { Action } from "../shared/actions";
import { Note } from "../shared/cells";
import { type DialogProps, openDialog, showSecret } from "../shared/dialog";
import { Choice } from "../shared/inputs";
import { at } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";

export type Account = Schemas["ShownServiceAccount"];

const OVERLAPS = {
  "0s": { label: "At once", explanation: "After a leak." },
  "1h": { label: "In an hour", explanation: "Time to replace one secret." },
  "1d": { label: "In a day", explanation: "Time for running builds to finish." },
  "7d": { label: "In a week", explanation: "For a key that many pipelines hold." },
};

function showKey({ name, key }: Schemas["ServiceAccountWithKey"]): void {
  showSecret(
    `Key of ${name}`,
    "Key",
    key,
    "Keep it in the pipeline’s secrets. It can mint CI tokens and check packages, and nothing else.",
  );
}

export function KeyAge({
  account: { keyRotatedAt, previousKeyExpiresAt: end },
}: {
  account: Account;
}) {
  const now = useNow();
  return (
    <>
      <Time at={keyRotatedAt} fallback="Never" />
      {end && Date.parse(end) > now && (
        <Note>
          The old key ends <Time at={end} />
        </Note>
      )}
    </>
  );
}

export function createAccount(): void {
  openDialog("New service account", (close) => <NameForm close={close} />);
}

export function accountActions(account: Account, afterDeletion?: () => unknown): Action[] {
  const remove = () =>
    confirm({
      title: `Delete ${account.name}?`,
      message: "Its key, its trust rules and every CI token that it minted stop working at once.",
      verb: "Delete",
      action: () => api.DELETE("/api/admin/service-accounts/{id}", at(account)).then(afterDeletion),
      done: "The service account is deleted.",
    });
  return [
    {
      label: "Rename",
      run: () =>
        openDialog(`Rename ${account.name}`, (close) => (
          <NameForm account={account} close={close} />
        )),
    },
    {
      label: "Rotate key",
      evenIfLocked: !account.hasManifestKey,
      run: () =>
        openDialog(`Rotate the key of ${account.name}`, (close) => (
          <Rotation account={account} close={close} />
        )),
    },
    { label: "Delete", danger: true, run: remove },
  ];
}

function NameForm({ account, close }: DialogProps & { account?: Account }) {
  const form = useForm({ initialValues: { name: account?.name ?? "" } });
  async function save(body: { name: string }): Promise<void> {
    if (account) await saveRecord("/api/admin/service-accounts/{id}", account, body);
    else showKey(await bodyOf(api.POST("/api/admin/service-accounts", { body })));
  }
  return (
    <RecordForm form={form} close={close} submit={save} submitLabel={account ? "Save" : "Create"}>
      <TextInput
        label="Name"
        description="The ledger shows it with each download."
        required
        data-autofocus
        {...form.getInputProps("name")}
      />
    </RecordForm>
  );
}

function Rotation({ account, close }: DialogProps & { account: Account }) {
  const form = useForm({ initialValues: { overlap: "1d", revokeCiTokens: false } });
  const { overlap, revokeCiTokens } = form.values;
  const isAtOnce = overlap === "0s";
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Rotate"
      onDone={(rotated) => {
        showKey(rotated);
        if (rotated.revokedCiTokens != null)
          notifyDone(`Revoked ${plural(rotated.revokedCiTokens, "CI token")}.`);
      }}
      submit={() => {
        const body = { overlap, revokeCiTokens: isAtOnce && revokeCiTokens };
        return bodyOf(
          api.POST("/api/admin/service-accounts/{id}/rotate-key", { ...at(account), body }),
        );
      }}
    >
      <Choice
        label="The old key stops working"
        options={OVERLAPS}
        {...form.getInputProps("overlap")}
      />
      {isAtOnce && (
        <Checkbox
          label="Revoke its CI tokens too"
          description="Running builds then fail. Otherwise the tokens work until they expire, a day at most."
          {...form.getInputProps("revokeCiTokens", { type: "checkbox" })}
        />
      )}
    </RecordForm>
  );
}
