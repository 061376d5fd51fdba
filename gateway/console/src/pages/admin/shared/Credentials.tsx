import { PasswordInput, Select, TextInput } from "@mantine/core";

import type { Schemas } from "@/api/client";

import { type FormWith, Row } from "./inputs";

export interface AuthValues {
  kind: "keep" | "none" | "token" | "basic";
  token: string;
  username: string;
  password: string;
}

export function initialAuth(hasAuth?: boolean): AuthValues {
  return { kind: hasAuth ? "keep" : "none", token: "", username: "", password: "" };
}

/** Left out of a request, the stored credentials stay; null removes them. */
export function authOf(values: AuthValues): Schemas["UpstreamAuth"] | null | undefined {
  const { kind, token, username, password } = values;
  return { keep: undefined, none: null, token: { token }, basic: { username, password } }[kind];
}

/** The server's `auth` is the choice of a kind here. */
export function authField(serverField: string): string | undefined {
  return serverField === "auth" ? "auth.kind" : undefined;
}

interface CredentialsProps {
  form: FormWith<{ auth: AuthValues }>;
  hasAuth?: boolean;
  /** Names the token of a service that takes nothing else. */
  onlyToken?: string;
}

export function Credentials({ form, hasAuth, onlyToken }: CredentialsProps) {
  const { kind } = form.values.auth;
  const kinds = [
    hasAuth === true && { value: "keep", label: "Keep the stored ones" },
    !onlyToken && { value: "none", label: "None" },
    { value: "token", label: onlyToken ?? "Token" },
    !onlyToken && { value: "basic", label: "User name and password" },
  ].filter((option) => option !== false);
  const secret = { required: true, autoComplete: "new-password" };
  return (
    <>
      {kinds.length > 1 && (
        <Select
          label="Credentials"
          data={kinds}

          {...form.getInputProps("auth.kind")}
        />
      )}
      {kind === "token" && (
        <PasswordInput
          label={onlyToken ?? "Token"}
          {...secret}
          {...form.getInputProps("auth.token")}
        />
      )}
      {kind === "basic" && (
        <Row>
          <TextInput
            label="User name"
            required
            autoComplete="off"
            {...form.getInputProps("auth.username")}
          />
          <PasswordInput label="Password" {...secret} {...form.getInputProps("auth.password")} />
        </Row>
      )}
    </>
  );
}
