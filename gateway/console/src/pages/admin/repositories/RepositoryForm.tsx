import { MultiSelect, Select, Switch, TextInput } from "@mantine/core";
import { useForm, type UseFormReturnType } from "@mantine/form";

import { api } from "@/api/client";
import { ApiError } from "@/api/error";
import { Form } from "@/components/Form";
import { ListInput } from "@/components/ListInput";
import { notifyDone } from "@/components/notify";
import { saveRecord } from "@/components/saveRecord";
import { ECOSYSTEMS } from "@/lib/ecosystems";
import { useCanEdit } from "@/session/session";

import { ManagedNotice, Warnings } from "../shared/cells";
import { Credentials } from "../shared/Credentials";
import { type DialogProps, openDialog } from "../shared/dialog";
import { optionsOf } from "../shared/filters";
import { Choice, EcosystemSelect, Fields, Row } from "../shared/inputs";
import { TeamSelect, useRepositories } from "../shared/references";
import { ConnectionTest, useConnectionTest } from "./ConnectionTest";
import { OtherHosts } from "./OtherHosts";
import { connectionOf, fieldFor, type Repository, specOf, type Values, valuesOf } from "./values";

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

function changesConnection(values: Values, repository?: Repository): boolean {
  const [now, before] = [connectionOf(values), connectionOf(valuesOf(repository))];
  return values.type === "remote" && !!now.url && JSON.stringify(now) !== JSON.stringify(before);
}

function RepositoryForm({ repository, close }: DialogProps & { repository?: Repository }) {
  const canEdit = useCanEdit();
  const readOnly = !canEdit || !!repository?.managedBy;
  const form = useForm<Values>({ initialValues: valuesOf(repository) });
  const { ecosystem, key, type } = form.values;
  const test = useConnectionTest(form.values, repository);
  const isInDoubt = type === "remote" && !!test.report && test.report.outcome !== "ok";

  async function passesTest(values: Values): Promise<boolean> {
    try {
      return (await test.run(values)).outcome === "ok";
    } catch (error) {
      // An ingress may give up on a slow test, which must not keep the remote from being saved.
      if (error instanceof ApiError && error.status >= 500) return true;
      throw error;
    }
  }

  /** Stops once at a connection that is in doubt, and says whether it saved. */
  async function save(values: Values): Promise<boolean> {
    if (!test.report && changesConnection(values, repository) && !(await passesTest(values))) {
      return false;
    }
    const body = specOf(values);
    await (repository
      ? saveRecord("/api/admin/repositories/{id}", repository, body)
      : api.POST("/api/admin/repositories", { body }));
    return true;
  }

  return (
    <Form
      form={form}
      submit={save}
      fieldFor={fieldFor}
      readOnly={readOnly}
      submitLabel={isInDoubt ? "Save anyway" : "Save"}
      onCancel={close}
      onDone={(isSaved) => {
        if (!isSaved) return;
        close();
        notifyDone("The repository is saved.");
      }}
    >
      <ManagedNotice by={repository?.managedBy} />
      <Warnings items={repository?.warnings ?? []} />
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
          <RemoteFields form={form} hasAuth={repository?.hasAuth} readOnly={readOnly} />
        ) : (
          <Members form={form} />
        )}
        <TeamSelect
          label="Teams that may read it"
          description="Everyone else is refused its packages, through a virtual repository too."
          {...form.getInputProps("teamIds")}
        />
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
        <Switch
          label="Default for the agent"
          description="Commands under package-gateway exec, and pods with the agent, are judged here instead of in “default”."
          {...form.getInputProps("agentDefault", { type: "checkbox" })}
        />
        <Switch label="Enabled" {...form.getInputProps("enabled", { type: "checkbox" })} />
      </Fields>
      {type === "remote" && canEdit && (
        <ConnectionTest form={form} test={test} readOnly={readOnly} />
      )}
    </Form>
  );
}

interface RemoteFieldsProps {
  form: UseFormReturnType<Values>;
  hasAuth?: boolean;
  readOnly: boolean;
}

function RemoteFields({ form, hasAuth, readOnly }: RemoteFieldsProps) {
  const { examplePattern, authorsSetDates } = ECOSYSTEMS[form.values.ecosystem];
  return (
    <>
      <TextInput
        label="Address"
        description="What a client would be given for that registry."
        placeholder="https://registry.example/"
        {...form.getInputProps("url")}
      />
      <Credentials form={form} hasAuth={hasAuth} withFile />
      <OtherHosts form={form} readOnly={readOnly} />
      <ListInput
        label="Aliases"
        description="Other base URLs that the agent treats as this remote, such as that of a former mirror."
        {...form.getInputProps("aliases")}
      />
      <ListInput
        label="Package names"
        description={`It is asked for no other name. In a pattern such as ${examplePattern}, * stands for any text.`}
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
