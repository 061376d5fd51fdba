import {
  Anchor,
  CloseButton,
  Group,
  SegmentedControl,
  Select,
  Stack,
  Switch,
  Text,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { useState } from "react";
import { useNavigate, useParams } from "react-router";

import { $api, api } from "@/api/client";
import { seedsForm } from "@/api/queries";
import { CodeBlock } from "@/components/Copy";
import { Form } from "@/components/Form";
import { ListInput } from "@/components/ListInput";
import { notifyDone } from "@/components/notify";
import { Page, Panel } from "@/components/Page";
import { QueryState } from "@/components/QueryState";
import { saveRecord } from "@/components/saveRecord";
import { isUnreadable } from "@/lib/unreadable";
import { useCanEdit } from "@/session/session";

import { HistoryButton } from "../shared/actions";
import { gatewayAddress } from "../shared/address";
import { ManagedNotice } from "../shared/cells";
import { optionsOf } from "../shared/filters";
import { AddRow, Fields, Row } from "../shared/inputs";
import { at } from "../shared/PagedTable";
import { UnreadableRecords } from "../shared/unreadable";
import { ROLES } from "../users/forms";
import { OidcFields, SamlFields } from "./protocols";
import {
  PROTOCOLS,
  type Provider,
  type ProviderForm,
  type ProviderValues,
  specOf,
  valuesOf,
} from "./provider";

const BACK = { to: "/admin/sso", label: "Single sign-on" };

export default function ProviderPage() {
  const { id } = useParams();
  return <ProviderOrNew key={id} id={id} />;
}

function ProviderOrNew({ id }: { id?: string }) {
  const query = $api.useQuery("get", "/api/admin/sso-providers/{id}", at({ id: id ?? "" }), {
    enabled: !!id,
    ...seedsForm,
  });
  const name = isUnreadable(query.data) ? query.data.label : query.data?.name;
  return (
    <Page
      title={id ? (name ?? "Provider") : "New provider"}
      back={BACK}
      actions={id && <HistoryButton id={id} />}
    >
      <Stack maw="48rem">
        {id ? (
          <QueryState query={query}>
            {(provider) =>
              isUnreadable(provider) ? (
                <UnreadableRecords among={[provider]} kind="provider" />
              ) : (
                <Editor provider={provider} />
              )
            }
          </QueryState>
        ) : (
          <Editor />
        )}
      </Stack>
    </Page>
  );
}

function Editor({ provider }: { provider?: Provider }) {
  const navigate = useNavigate();
  const readOnly = !useCanEdit() || !!provider?.managedBy;
  const form = useForm({ initialValues: valuesOf(provider) });
  const [opened] = useState(provider);
  const leave = () => void navigate(BACK.to);

  function save(values: ProviderValues): Promise<unknown> {
    const body = specOf(values);
    return opened
      ? saveRecord("/api/admin/sso-providers/{id}", opened, body)
      : api.POST("/api/admin/sso-providers", { body });
  }

  return (
    <Form
      form={form}
      submit={save}
      fieldFor={(field) =>
        field.startsWith("saml.certificates")
          ? `saml.certificates.${/\d+/.exec(field)?.[0] ?? "0"}`
          : undefined
      }
      readOnly={readOnly}
      submitLabel="Save provider"
      onCancel={leave}
      onDone={() => {
        notifyDone("The provider is saved.");
        leave();
      }}
    >
      <ManagedNotice by={provider?.managedBy} />
      <Fields readOnly={readOnly}>
        {!provider && (
          <SegmentedControl
            aria-label="Protocol"
            mr="auto"
            data={optionsOf(PROTOCOLS)}
            {...form.getInputProps("type")}
          />
        )}
        <Row>
          <TextInput
            label="Name"
            description="On the sign-in page’s button."
            required
            {...form.getInputProps("name")}
          />
          <TextInput
            label="Key"
            description="Part of the addresses below: a-z, 0-9 and -."
            required
            {...form.getInputProps("key")}
          />
        </Row>
        <Panel title="Give these to the provider">
          <Addresses values={form.values} provider={provider} />
        </Panel>
        <Panel title="From the provider">
          {form.values.type === "oidc" ? (
            <OidcFields form={form} hasSecret={provider?.hasClientSecret} />
          ) : (
            <SamlFields form={form} />
          )}
        </Panel>
        <Admission form={form} />
        <Roles form={form} />
      </Fields>
    </Form>
  );
}

/** A provider asks for these before it gives anything, so they show before the record exists. */
function Addresses({
  values: { type, key },
  provider,
}: {
  values: ProviderValues;
  provider?: Provider;
}) {
  const saved = provider?.key === key ? provider.gatewayUrls : undefined;
  const address = (flow: string, step: string) =>
    `${gatewayAddress()}/api/auth/${flow}/${key || "KEY"}/${step}`;
  if (type === "oidc")
    return <CodeBlock label="Redirect URI" code={saved?.callback ?? address("sso", "callback")} />;
  return (
    <>
      <CodeBlock
        label="Entity ID and metadata"
        code={saved?.metadata ?? address("saml", "metadata")}
      />
      <CodeBlock
        label="Assertion consumer service"
        code={saved?.callback ?? address("saml", "acs")}
      />
      <Text size="sm">
        If the provider encrypts assertions and does not read the metadata, give it the{" "}
        <Anchor inherit underline="always" href={address("saml", "certificate")} download>
          encryption certificate
        </Anchor>
        .
      </Text>
    </>
  );
}

function Admission({ form }: { form: ProviderForm }) {
  const toggle = (field: keyof ProviderValues) => form.getInputProps(field, { type: "checkbox" });
  return (
    <Panel title="Who gets in">
      <ListInput
        label="E-mail domains"
        description="Empty: those of the sign-in settings. * allows any."
        {...form.getInputProps("allowedDomains")}
      />
      <Switch
        label="Create an account at the first sign-in"
        description="Otherwise people need an invitation."
        {...toggle("createUsers")}
      />
      <Switch
        label="Let it claim existing accounts by their address"
        description="Only for a provider that you trust with every account in its domains."
        {...toggle("linkExistingUsers")}
      />
      <Switch label="Enabled" {...toggle("enabled")} />
    </Panel>
  );
}

function Roles({ form }: { form: ProviderForm }) {
  const roles = optionsOf(ROLES);
  return (
    <Panel
      title="Roles"
      description="With groups, each sign-in sets the highest role that they give."
    >
      {form.values.groupRoles.map((_, row) => (
        <Group key={row} gap="xs" wrap="nowrap" align="flex-start">
          <TextInput
            aria-label={`Group ${row + 1}`}
            placeholder="Group"
            required
            flex={1}
            {...form.getInputProps(`groupRoles.${row}.group`)}
          />
          <Select
            aria-label={`Role of group ${row + 1}`}
            w={140}
            data={roles}
            {...form.getInputProps(`groupRoles.${row}.role`)}
          />
          <CloseButton
            mt={4}
            aria-label={`Remove group ${row + 1}`}
            onClick={() => form.removeListItem("groupRoles", row)}
          />
        </Group>
      ))}
      <AddRow
        label="Add a group"
        onClick={() => form.insertListItem("groupRoles", { group: "", role: "developer" })}
      />
      <Row>
        <Select
          label="Everyone else"
          data={[...roles, { value: "none", label: "Is refused" }]}
          {...form.getInputProps("defaultRole")}
        />
        <TextInput
          label="Groups come from"
          description="A claim, a path in one, or a SAML attribute. Teams take their groups from it too."
          required
          {...form.getInputProps("groupsClaim")}
        />
      </Row>
    </Panel>
  );
}
