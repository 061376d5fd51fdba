import { Anchor, Code, Select, Switch, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDebouncedValue } from "@mantine/hooks";
import { LogIn } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { CodeBlock } from "@/components/Copy";
import { DataTable } from "@/components/DataTable";
import { Form } from "@/components/Form";
import { ListInput } from "@/components/ListInput";
import { notifyDone } from "@/components/notify";
import { Page, Panel } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";
import { saveRecord } from "@/components/saveRecord";
import { Status } from "@/components/Status";
import { useOpened } from "@/components/useOpened";
import { plural } from "@/lib/format";
import { readable } from "@/lib/unreadable";
import { useCanEdit } from "@/session/session";

import { AddButton, HistoryButton, menuColumn } from "../shared/actions";
import { gatewayAddress } from "../shared/address";
import { countColumn, listed, ManagedNotice, Name } from "../shared/cells";
import { type Bound, Fields, Row } from "../shared/inputs";
import { at, byId } from "../shared/PagedTable";
import { UnreadableRecords } from "../shared/unreadable";
import { PROTOCOLS, type Provider } from "./provider";

function remove(provider: Provider): void {
  confirm({
    title: `Delete ${provider.name}?`,
    message: `${plural(provider.linkedUsers, "person", "people")} can no longer sign in through it. Their accounts and registry tokens stay.`,
    verb: "Delete",
    action: () => api.DELETE("/api/admin/sso-providers/{id}", at(provider)),
    done: "The provider is deleted.",
  });
}

export default function SsoPage() {
  const navigate = useNavigate();
  const providers = $api.useQuery("get", "/api/admin/sso-providers");
  const settings = $api.useQuery("get", "/api/admin/signin-settings");
  const open = ({ id }: Provider) => void navigate(`/admin/sso/${id}`);
  return (
    <Page
      title="Single sign-on"
      description="Let people sign in through your identity provider, and take their roles and teams from its groups."
      actions={<AddButton label="New provider" onClick={() => navigate("/admin/sso/new")} />}
    >
      <UnreadableRecords among={providers.data?.items ?? []} kind="provider" />
      <QueryState query={providers}>
        {({ items }) => (
          <DataTable<Provider>
            label="Providers"
            rows={readable(items)}
            rowKey={byId}
            onOpen={open}
            empty={
              <Empty title="No providers" icon={LogIn}>
                Any OpenID Connect or SAML 2.0 provider works.
              </Empty>
            }
            columns={[
              {
                header: "Provider",
                cell: (row) => (
                  <Name
                    to={`/admin/sso/${row.id}`}
                    note={row.oidc?.issuer ?? row.saml?.entityId}
                    managedBy={row.managedBy}
                  >
                    {row.name}
                  </Name>
                ),
              },
              { header: "Protocol", cell: (row) => PROTOCOLS[row.type] },
              { header: "Domains", cell: (row) => listed(row.allowedDomains ?? []) || "As below" },
              {
                header: "Status",
                cell: (row) =>
                  row.enabled ? (
                    <Status tone="good">Enabled</Status>
                  ) : (
                    <Status tone="neutral">Disabled</Status>
                  ),
              },
              countColumn("Users", (row) => row.linkedUsers),
              menuColumn((row) => ({
                name: row.name,
                id: row.id,
                locked: !!row.managedBy,
                actions: [
                  { label: "Edit", run: () => open(row) },
                  { label: "Delete", danger: true, run: () => remove(row) },
                ],
              })),
            ]}
          />
        )}
      </QueryState>
      <Panel title="Sign-in settings" actions={<HistoryButton id="sign-in settings" />}>
        <QueryState query={settings}>{(loaded) => <SettingsForm settings={loaded} />}</QueryState>
      </Panel>
      <Provisioning />
    </Page>
  );
}

function Provisioning() {
  return (
    <Panel
      title="Provisioning (SCIM)"
      description="Your identity provider can add people, keep their groups current and deactivate those who leave, without waiting for a sign-in."
    >
      <Text size="sm">
        Set it up in the provider’s own provisioning settings. Give it this address, and an{" "}
        <Anchor component={Link} to="/admin/api-tokens" inherit underline="always">
          API token
        </Anchor>{" "}
        with the scope <Code>scim</Code>.
      </Text>
      <CodeBlock label="SCIM address" code={`${gatewayAddress()}/api/scim/v2`} />
    </Panel>
  );
}

type Settings = Schemas["StoredSignInSettings"];

function valuesOf({ allowedDomains, passwordSignIn, breakGlassUserId = null }: Settings) {
  return { allowedDomains, passwordSignIn, breakGlassUserId };
}

function SettingsForm({ settings }: { settings: Settings }) {
  const readOnly = !useCanEdit() || !!settings.managedBy;
  const form = useForm({ initialValues: valuesOf(settings) });
  const { opened, reopen } = useOpened(settings, form, valuesOf);
  return (
    <Form
      form={form}
      readOnly={readOnly}
      submitLabel="Save settings"
      submit={(body) => saveRecord("/api/admin/signin-settings", opened(), body).then(reopen)}
      onDone={() => notifyDone("The sign-in settings are saved.")}
    >
      <ManagedNotice by={settings.managedBy} />
      <Fields readOnly={readOnly}>
        <Row>
          <ListInput
            label="E-mail domains"
            description="For providers that name none of their own."
            {...form.getInputProps("allowedDomains")}
          />
          <BreakGlassSelect {...form.getInputProps("breakGlassUserId")} />
        </Row>
        <Switch
          label="Sign-in with a password"
          description="Switching it off needs an enabled provider and a break-glass user."
          {...form.getInputProps("passwordSignIn", { type: "checkbox" })}
        />
      </Fields>
    </Form>
  );
}

/** There may be more users than one page holds, so typing searches on the server. */
function BreakGlassSelect(input: Bound<string | null>) {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 250);
  const found = $api.useQuery(
    "get",
    "/api/admin/users",
    { params: { query: { search, limit: 200 } } },
    keepRows,
  );
  const chosen = $api.useQuery("get", "/api/admin/users/{id}", at({ id: input.value ?? "" }), {
    enabled: !!input.value,
  });
  const eligible = readable(found.data?.items ?? []).filter(
    ({ role, disabled, invited }) => role === "security" && !disabled && !invited,
  );
  const users = [...readable(chosen.data ? [chosen.data] : []), ...eligible];
  const options = [
    ...new Map(users.map(({ id, email }) => [id, { value: id, label: email }])).values(),
  ];
  return (
    <Select
      label="Break-glass user"
      description="A Security user whose password keeps working when the provider is down."
      placeholder="Nobody"
      searchable
      clearable
      nothingFoundMessage="No such Security user"
      data={options}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      {...input}
    />
  );
}
