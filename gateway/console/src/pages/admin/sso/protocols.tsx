import {
  Button,
  Checkbox,
  Divider,
  FileButton,
  Group,
  PasswordInput,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { api, bodyOf } from "@/api/client";
import { messageOf } from "@/api/error";
import { ListInput } from "@/components/ListInput";
import { plural } from "@/lib/format";

import { AddRow, Row } from "../shared/inputs";
import type { ProviderForm } from "./provider";

export function OidcFields({ form, hasSecret }: { form: ProviderForm; hasSecret?: boolean }) {
  const { issuer, isPublic, allowUnverifiedEmail } = form.values.oidc;
  const discovery = useMutation({
    mutationFn: (tried: string) =>
      bodyOf(api.POST("/api/admin/sso-providers/discovery", { body: { issuer: tried } })),
    onError: (error) => form.setFieldError("oidc.issuer", messageOf(error)),
  });
  const found = discovery.variables === issuer ? discovery.data : undefined;
  return (
    <>
      <TextInput
        label="Issuer"
        required
        placeholder="https://login.example.com"
        description={found && `It answers, and has ${plural(found.signingKeys, "signing key")}.`}
        rightSectionWidth={64}
        rightSectionPointerEvents="all"
        rightSection={
          <Button
            variant="subtle"
            size="compact-sm"
            disabled={!issuer}
            loading={discovery.isPending}
            onClick={() => discovery.mutate(issuer)}
          >
            Test
          </Button>
        }
        {...form.getInputProps("oidc.issuer")}
      />
      <Row>
        <TextInput
          label="Client ID"
          required
          autoComplete="off"
          {...form.getInputProps("oidc.clientId")}
        />
        <PasswordInput
          label="Client secret"
          autoComplete="new-password"
          disabled={isPublic}
          required={!isPublic && !hasSecret}
          placeholder={hasSecret && !isPublic ? "Keep the stored one" : undefined}
          {...form.getInputProps("oidc.clientSecret")}
        />
      </Row>
      <Checkbox
        label="A public client, without a secret"
        {...form.getInputProps("oidc.isPublic", { type: "checkbox" })}
      />
      <Row>
        <ListInput
          label="Scopes"
          description="Besides openid. Add the one that releases groups."
          data={found?.scopes}
          {...form.getInputProps("oidc.scopes")}
        />
        <TextInput
          label="Claim that the address is verified"
          description="The default also suits Entra ID and ADFS."
          required
          disabled={allowUnverifiedEmail}
          {...form.getInputProps("oidc.emailVerifiedClaim")}
        />
      </Row>
      <Checkbox
        label="Accept addresses without that claim"
        description="Only if people cannot choose their own address. Such an address can make a new account, but claims no existing account or invitation."
        {...form.getInputProps("oidc.allowUnverifiedEmail", { type: "checkbox" })}
      />
    </>
  );
}

export function SamlFields({ form }: { form: ProviderForm }) {
  const { certificates } = form.values.saml;
  return (
    <>
      <MetadataReader form={form} />
      <Divider label="which fills in" />
      <Row>
        <TextInput label="Provider’s entity ID" required {...form.getInputProps("saml.entityId")} />
        <TextInput label="Sign-in address" required {...form.getInputProps("saml.ssoUrl")} />
      </Row>
      {certificates.map((_, index) => (
        <Textarea
          key={index}
          label={`Signing certificate ${index + 1}`}
          placeholder={index > 0 ? "An empty one is left out" : "PEM or base64"}
          rows={3}
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
          {...form.getInputProps(`saml.certificates.${index}`)}
        />
      ))}
      <AddRow
        label="Add the next certificate"
        onClick={() => form.insertListItem("saml.certificates", "")}
      />
      <Row>
        <TextInput
          label="E-mail attribute"
          placeholder="The usual names, or the NameID"
          {...form.getInputProps("saml.emailAttribute")}
        />
        <TextInput
          label="Subject attribute"
          placeholder="The NameID"
          {...form.getInputProps("saml.subjectAttribute")}
        />
      </Row>
    </>
  );
}

function MetadataReader({ form }: { form: ProviderForm }) {
  const [url, setUrl] = useState("");
  const reading = useMutation({
    mutationFn: async (source: string | File) => {
      const body = typeof source === "string" ? { url: source } : { xml: await source.text() };
      return bodyOf(api.POST("/api/admin/sso-providers/saml-metadata", { body }));
    },
    onSuccess: ({ entityId, ssoUrl, certificates }) =>
      form.setFieldValue("saml", (saml) => ({ ...saml, entityId, ssoUrl, certificates })),
  });
  return (
    <Group gap="xs" align="flex-start">
      <TextInput
        aria-label="Address of the provider’s metadata"
        placeholder="Address of the provider’s metadata"
        flex="1 1 14rem"
        value={url}
        onChange={({ currentTarget }) => setUrl(currentTarget.value)}
        error={reading.error && messageOf(reading.error)}
      />
      <Button
        variant="default"
        disabled={!url}
        loading={reading.isPending}
        onClick={() => reading.mutate(url)}
      >
        Read
      </Button>
      <FileButton
        onChange={(file) => {
          if (file) reading.mutate(file);
        }}
      >
        {(props) => (
          <Button variant="default" {...props}>
            Read a file…
          </Button>
        )}
      </FileButton>
    </Group>
  );
}
