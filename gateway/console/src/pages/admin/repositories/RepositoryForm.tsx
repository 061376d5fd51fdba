import { MultiSelect, Select, Switch, TagsInput, TextInput } from "@mantine/core";
import { useForm, type UseFormReturnType } from "@mantine/form";

import { api, type Schemas } from "@/api/client";
import { ECOSYSTEMS } from "@/lib/ecosystems";
import { useCanEdit } from "@/session/session";

import { ManagedNotice } from "../shared/cells";
import {
  authField,
  authOf,
  type AuthValues,
  Credentials,
  initialAuth,
} from "../shared/Credentials";
import { type DialogProps, openDialog } from "../shared/dialog";
import { optionsOf } from "../shared/filters";
import { Choice, EcosystemSelect, Fields, Row } from "../shared/inputs";
import { at } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";
import { useRepositories } from "../shared/references";

export type Repository = Schemas["Repository"];
type Spec = Schemas["RepositorySpec"];

interface Values extends Required<Omit<Spec, "auth" | "url" | "allowPrivateAddresses">> {
  url: string;
  auth: AuthValues;
  privateAddresses: keyof typeof PRIVATE_ADDRESSES;
}

const TYPES = {
  remote: { label: "Remote", explanation: "One registry." },
  virtual: { label: "Virtual", explanation: "Searches several repositories." },
};

const VISIBILITIES = {
  public: { label: "Public", explanation: "Anyone can publish there." },
  internal: { label: "Internal", explanation: "Only you can. Never cached." },
};

const PRIVATE_ADDRESSES = {
  unset: "Allowed only if the remote is internal",
  allow: "Allowed",
  deny: "Refused",
};

export const STEERING = {
  steer: {
    label: "Steer",
    explanation: "A range lands on the newest allowed version, and a pinned one gets the reason.",
  },
  hide: { label: "Hide", explanation: "They are left out, as if they did not exist." },
  list: { label: "List", explanation: "They stay listed, so a range may land on one and fail." },
};

export function open(repository?: Repository): void {
  const title = repository ? `${repository.ecosystem}/${repository.key}` : "New repository";
  openDialog(title, (close) => <RepositoryForm repository={repository} close={close} />);
}

function specOf(values: Values): Spec {
  const { url, auth, names, privateAddresses, members, visibility, trustAuthorDates, ...shared } =
    values;
  if (shared.type === "virtual") return { ...shared, members };
  return {
    ...shared,
    url: url.trim() || null,
    auth: authOf(auth),
    names,
    allowPrivateAddresses: privateAddresses === "unset" ? null : privateAddresses === "allow",
    visibility,
    trustAuthorDates,
  };
}

function privateAddressesOf(isAllowed?: boolean | null): Values["privateAddresses"] {
  if (typeof isAllowed !== "boolean") return "unset";
  return isAllowed ? "allow" : "deny";
}

function RepositoryForm({ repository, close }: DialogProps & { repository?: Repository }) {
  const readOnly = !useCanEdit() || !!repository?.managedBy;
  const form = useForm<Values>({
    initialValues: {
      ecosystem: repository?.ecosystem ?? "npm",
      key: repository?.key ?? "",
      type: repository?.type ?? "remote",
      url: repository?.url ?? "",
      visibility: repository?.visibility ?? "public",
      auth: initialAuth(repository?.hasAuth),
      names: repository?.names ?? [],
      privateAddresses: privateAddressesOf(repository?.allowPrivateAddresses),
      members: repository?.members ?? [],
      blockedVersions: repository?.blockedVersions ?? "steer",
      directAccess: repository?.directAccess ?? true,
      trustAuthorDates: repository?.trustAuthorDates ?? true,
      enabled: repository?.enabled ?? true,
    },
  });
  const { ecosystem, key, type } = form.values;

  function save(values: Values) {
    const body = specOf(values);
    return repository
      ? api.PUT("/api/admin/repositories/{id}", { ...at(repository), body })
      : api.POST("/api/admin/repositories", { body });
  }

  return (
    <RecordForm
      form={form}
      close={close}
      submit={save}
      fieldFor={authField}
      readOnly={readOnly}
      submitLabel="Save"
      done="The repository is saved."
    >
      <ManagedNotice by={repository?.managedBy} />
      <Fields readOnly={readOnly}>
        <Row>
          <EcosystemSelect disabled={!!repository} {...form.getInputProps("ecosystem")} />
          <TextInput
            label="Key"
            required
            data-autofocus
            description={`Clients use /${ecosystem}/${key || "key"}/`}
            {...form.getInputProps("key")}
          />
        </Row>
        <Row>
          {!repository && <Choice label="Kind" options={TYPES} {...form.getInputProps("type")} />}
          {type === "remote" && (
            <Choice
              label="Visibility"
              options={VISIBILITIES}
              {...form.getInputProps("visibility")}
            />
          )}
        </Row>
        {type === "remote" ? (
          <RemoteFields form={form} hasAuth={repository?.hasAuth} />
        ) : (
          <Members form={form} />
        )}
        <Choice
          label="Blocked versions in metadata"
          options={STEERING}
          {...form.getInputProps("blockedVersions")}
        />
        <Switch
          label="Direct access"
          description="When off, clients reach it only through a virtual repository, and cannot avoid that one’s policies."
          {...form.getInputProps("directAccess", { type: "checkbox" })}
        />
        <Switch label="Enabled" {...form.getInputProps("enabled", { type: "checkbox" })} />
      </Fields>
    </RecordForm>
  );
}

function RemoteFields({ form, hasAuth }: { form: UseFormReturnType<Values>; hasAuth?: boolean }) {
  const { examplePattern, authorsSetDates } = ECOSYSTEMS[form.values.ecosystem];
  return (
    <>
      <TextInput
        label="Address"
        description="What a client would be given for that registry."
        placeholder="https://registry.example/"
        {...form.getInputProps("url")}
      />
      <Credentials form={form} hasAuth={hasAuth} />
      <TagsInput
        label="Package names"
        description={`It is asked for no other name. In a pattern such as ${examplePattern}, * stands for any text.`}
        splitChars={[",", " ", "\n"]}
        placeholder={form.values.names.length > 0 ? undefined : "Any name"}
        {...form.getInputProps("names")}
      />
      <Select
        label="Links to private addresses"
        description="Whether its links and redirects may lead to other hosts inside your network."
        data={optionsOf(PRIVATE_ADDRESSES)}
        {...form.getInputProps("privateAddresses")}
      />
      {authorsSetDates && (
        <Switch
          label="Trust authors’ dates"
          description="When off, a package that is new to the gateway counts as published when it was first seen."
          {...form.getInputProps("trustAuthorDates", { type: "checkbox" })}
        />
      )}
    </>
  );
}

function Members({ form }: { form: UseFormReturnType<Values> }) {
  const { ecosystem, key } = form.values;
  const others = useRepositories().data?.items.filter(
    (it) => it.ecosystem === ecosystem && it.key !== key,
  );
  return (
    <MultiSelect
      label="Members"
      description="Asked in the order in which you choose them, internal ones first."
      data={others?.map((it) => it.key)}
      hidePickedOptions
      {...form.getInputProps("members")}
    />
  );
}
