import {
  Button,
  CloseButton,
  FileButton,
  Group,
  Input,
  SegmentedControl,
  Stack,
  Switch,
  Text,
  TextInput,
} from "@mantine/core";
import { useForm, type UseFormReturnType } from "@mantine/form";

import { api, type Schemas } from "@/api/client";
import { saveRecord } from "@/components/saveRecord";
import { plural } from "@/lib/format";

import { gatewayAddress } from "../shared/address";
import { type DialogProps, openDialog } from "../shared/dialog";
import { optionsOf } from "../shared/filters";
import { AddRow } from "../shared/inputs";
import { RecordForm } from "../shared/RecordForm";
import type { Account } from "./accountActions";

export type TrustRule = Schemas["TrustRule"];
type KeySet = NonNullable<TrustRule["jwks"]>;

/** Each platform's usual issuer, and the claims that name one workload there, with examples. */
const PLATFORMS = {
  github: {
    label: "GitHub Actions",
    issuer: "https://token.actions.githubusercontent.com",
    claims: { repository: "acme/shop" },
  },
  gitlab: { label: "GitLab", issuer: "https://gitlab.com", claims: { project_path: "acme/shop" } },
  kubernetes: {
    label: "Kubernetes",
    issuer: "https://kubernetes.default.svc.cluster.local",
    claims: { sub: "system:serviceaccount:builds:runner" },
  },
};

type Platform = keyof typeof PLATFORMS;

const EXAMPLES = new Map(Object.values(PLATFORMS).flatMap(({ claims }) => Object.entries(claims)));

interface Values {
  platform: Platform;
  name: string;
  issuer: string;
  audience: string;
  claims: { name: string; value: string }[];
  jwks: KeySet | null;
  enabled: boolean;
}

function presetOf(platform: Platform) {
  const { issuer, claims } = PLATFORMS[platform];
  return { platform, issuer, claims: Object.keys(claims).map((name) => ({ name, value: "" })) };
}

function valuesOf(rule?: TrustRule): Values {
  const blank = {
    ...presetOf("github"),
    name: "",
    audience: gatewayAddress(),
    jwks: null,
    enabled: true,
  };
  if (!rule) return blank;
  const { name, issuer, audience, jwks = null, enabled = true } = rule;
  const claims = Object.entries(rule.claims).map(([claim, value]) => ({ name: claim, value }));
  return { ...blank, name, issuer, audience, claims, jwks, enabled };
}

export function editTrustRule(account: Account, rule?: TrustRule): void {
  openDialog(rule ? "Edit trust rule" : "New trust rule", (close) => (
    <TrustRuleForm account={account} rule={rule} close={close} />
  ));
}

function TrustRuleForm({
  account,
  rule,
  close,
}: DialogProps & { account: Account; rule?: TrustRule }) {
  const form = useForm<Values>({
    initialValues: valuesOf(rule),
    validate: {
      jwks: (jwks, { issuer }) =>
        !jwks && issuer === PLATFORMS.kubernetes.issuer
          ? "Choose the cluster’s key set: by default a cluster shows its keys to no stranger."
          : null,
      claims: {
        // The second would silently replace the first.
        name: (name, { claims }) =>
          claims.filter((it) => it.name.trim() === name.trim()).length > 1
            ? "Is listed twice"
            : null,
      },
    },
  });

  /** The server names a claim, or all of them; the form has rows. */
  function claimField(field: string): string | undefined {
    const row = form.values.claims.findIndex(({ name }) => field === `claims.${name.trim()}`);
    return field.startsWith("claims") ? `claims.${Math.max(0, row)}.value` : undefined;
  }

  function save({ name, issuer, audience, jwks, enabled, ...values }: Values): Promise<unknown> {
    const claims = Object.fromEntries(
      values.claims.map((claim) => [claim.name.trim(), claim.value.trim()]),
    );
    const body = { serviceAccountId: account.id, name, issuer, audience, claims, jwks, enabled };
    return rule
      ? saveRecord("/api/admin/trust-rules/{id}", rule, body)
      : api.POST("/api/admin/trust-rules", { body });
  }

  return (
    <RecordForm
      form={form}
      close={close}
      submit={save}
      fieldFor={claimField}
      submitLabel="Save"
      done="The trust rule is saved."
    >
      {!rule && (
        <SegmentedControl
          aria-label="Platform"
          data={optionsOf(PLATFORMS)}
          value={form.values.platform}
          onChange={(next) => form.setValues(presetOf(next))}
        />
      )}
      <TextInput label="Name" required data-autofocus {...form.getInputProps("name")} />
      <TextInput
        label="Issuer"
        description="The iss claim of the job’s token."
        required
        {...form.getInputProps("issuer")}
      />
      <TextInput
        label="Audience"
        description="The job must ask for its token with this audience."
        required
        {...form.getInputProps("audience")}
      />
      <Claims form={form} />
      <SigningKeys form={form} />
      <Switch label="Enabled" {...form.getInputProps("enabled", { type: "checkbox" })} />
    </RecordForm>
  );
}

function Claims({ form }: { form: UseFormReturnType<Values> }) {
  const { claims } = form.values;
  return (
    <Input.Wrapper
      label="Required claims"
      labelElement="div"
      description="All must hold. In a value, * stands for any text."
    >
      <Stack gap="xs" my={4}>
        {claims.map(({ name }, row) => (
          <Group key={row} gap="xs" wrap="nowrap" align="flex-start">
            <TextInput
              aria-label={`Claim ${row + 1}`}
              placeholder="Claim"
              required
              flex={2}
              {...form.getInputProps(`claims.${row}.name`)}
            />
            <TextInput
              aria-label={`Value of claim ${row + 1}`}
              placeholder={EXAMPLES.get(name) ?? "Value"}
              required
              flex={3}
              {...form.getInputProps(`claims.${row}.value`)}
            />
            {claims.length > 1 && (
              <CloseButton
                mt={4}
                aria-label={`Remove claim ${row + 1}`}
                onClick={() => form.removeListItem("claims", row)}
              />
            )}
          </Group>
        ))}
        <AddRow
          label="Add a claim"
          onClick={() => form.insertListItem("claims", { name: "", value: "" })}
        />
      </Stack>
    </Input.Wrapper>
  );
}

function keysIn(keySet: unknown): unknown[] | undefined {
  const keys = (keySet as { keys?: unknown } | null)?.keys;
  return Array.isArray(keys) ? keys : undefined;
}

function SigningKeys({ form }: { form: UseFormReturnType<Values> }) {
  const keys = keysIn(form.values.jwks);
  async function read(file: File): Promise<void> {
    const keySet: unknown = await new Response(file).json().catch(() => null);
    if (keysIn(keySet)) form.setFieldValue("jwks", keySet as KeySet);
    else form.setFieldError("jwks", `${file.name} is not a JSON Web Key Set.`);
  }
  return (
    <Input.Wrapper
      label="Signing keys"
      labelElement="div"
      error={form.errors.jwks}
      description="For an issuer that the gateway cannot reach. A cluster prints its own with: kubectl get --raw /openid/v1/jwks"
    >
      <Group gap="xs" my={4}>
        <Text size="sm" mr="auto">
          {keys ? `${plural(keys.length, "key")} from a file` : "Fetched from the issuer"}
        </Text>
        {keys && (
          <Button variant="subtle" size="xs" onClick={() => form.setFieldValue("jwks", null)}>
            Fetch them instead
          </Button>
        )}
        <FileButton onChange={(file) => void (file && read(file))}>
          {(props) => (
            <Button variant="default" size="xs" data-path="jwks" {...props}>
              Choose a key set…
            </Button>
          )}
        </FileButton>
      </Group>
    </Input.Wrapper>
  );
}
