import {
  Button,
  Grid,
  MultiSelect,
  Select,
  Stack,
  Switch,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { FileCode } from "lucide-react";
import { useNavigate, useParams } from "react-router";

import { $api, api, bodyOf } from "@/api/client";
import { seedsForm } from "@/api/queries";
import { Form } from "@/components/Form";
import { notifyDone } from "@/components/notify";
import { NumberField } from "@/components/NumberField";
import { Page, Panel } from "@/components/Page";
import { QueryState } from "@/components/QueryState";
import { useOpened } from "@/components/useOpened";
import { ECOSYSTEM_OPTIONS } from "@/lib/ecosystems";
import { isUnreadable } from "@/lib/unreadable";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useCanEdit, useLedTeamIds, useSeesAll } from "@/session/session";

import { ReportSummary } from "../monitoring/ReportSummary";
import { HistoryButton } from "../shared/actions";
import { ManagedNotice, Note } from "../shared/cells";
import { optionsOf } from "../shared/filters";
import { Choice, Fields, Row } from "../shared/inputs";
import { at } from "../shared/PagedTable";
import { RepositorySelect, TeamSelect, useNames } from "../shared/references";
import { PolicyState } from "../shared/states";
import { UnreadableRecords } from "../shared/unreadable";
import { useLeave } from "../shared/useLeave";
import { confirmDelete, saveChanges, showPolicyManifest, showWarnings } from "./actions";
import { SOURCES } from "./describe";
import {
  changesOf,
  draftOf,
  type Policy,
  type PolicyDraft,
  type PolicyForm,
  specOf,
} from "./draft";
import { Replay } from "./Replay";
import { useMayManage } from "./rights";
import { RuleFields } from "./RuleFields";
import { ruleField } from "./rules";

const BACK = { to: "/admin/policies", label: "Policies" };

/** A team's policy can only tighten. */
const TEAM_DECISIONS = {
  BLOCK: { label: "Block", explanation: "Refuse the download, and say why." },
  WARN: { label: "Warn", explanation: "Serve it with a warning, and go on." },
};

const DECISIONS = {
  ...TEAM_DECISIONS,
  ALLOW: { label: "Allow", explanation: "Serve it, and skip later company policies." },
};

const MODES = {
  monitor: { label: "Monitor", explanation: "Only record what it would have done." },
  enforce: { label: "Enforce", explanation: "Decide from the next download on." },
};

const ON_UNKNOWN = {
  block: {
    label: "Hold the download",
    explanation: "Clients get an error that names the missing feed or fact.",
  },
  allow: {
    label: "Pass over this policy",
    explanation: "The ledger records that it could not be applied.",
  },
};

export default function PolicyPage() {
  const { id } = useParams();
  return id ? <SavedPolicy key={id} id={id} /> : <Editor />;
}

function SavedPolicy({ id }: { id: string }) {
  const policy = $api.useQuery("get", "/api/admin/policies/{id}", at({ id }), seedsForm);
  if (policy.data && !isUnreadable(policy.data)) return <Editor policy={policy.data} />;
  return (
    <Page title="Policy" back={BACK}>
      <QueryState query={policy}>
        {(it) => <UnreadableRecords among={[it]} kind="policy" />}
      </QueryState>
    </Page>
  );
}

function Editor({ policy }: { policy?: Policy }) {
  const navigate = useNavigate();
  const leave = useLeave(BACK.to);
  const names = useNames();
  const canEdit = useCanEdit();
  const seesAll = useSeesAll();
  const led = useLedTeamIds();
  const mayManage = useMayManage();
  const permitted = mayManage(policy ?? { teamIds: led });
  const readOnly = !permitted || !!policy?.managedBy;
  const [{ teamId = canEdit || led.length > 1 ? undefined : led[0] }] = useUrlFilters(["teamId"]);
  const form = useForm<PolicyDraft>({
    initialValues: draftOf(policy, teamId ? [teamId] : []),
    validate: {
      teamIds: (teamIds) => (mayManage({ teamIds }) ? null : "Choose a team that you lead"),
    },
  });

  const { opened, reopen } = useOpened(policy, form, draftOf);

  function save(draft: PolicyDraft): Promise<unknown> {
    const before = opened();
    return before ? saveChanges(before, changesOf(before, draft), reopen) : create(draft);
  }

  async function create(draft: PolicyDraft): Promise<void> {
    const created = await bodyOf(api.POST("/api/admin/policies", { body: specOf(draft) }));
    notifyDone("The policy is saved.");
    showWarnings(created);
    await navigate(`/admin/policies/${created.id}`, { replace: true });
  }

  return (
    <Page
      title={policy?.name ?? "New policy"}
      back={BACK}
      description={policy && <PolicyState enabled={policy.enabled} mode={policy.mode} />}
      actions={
        seesAll && (
          <>
            {policy && <HistoryButton id={policy.id} />}
            <Button
              variant="default"
              leftSection={<FileCode size={16} />}
              onClick={() => showPolicyManifest(specOf(form.values), names)}
            >
              Copy as manifest
            </Button>
          </>
        )
      }
    >
      <ManagedNotice by={policy?.managedBy} />
      {!permitted && !seesAll && (
        <Note>It covers more than the teams that you lead, so you cannot change it.</Note>
      )}
      <Grid gap="lg">
        <Grid.Col span={{ base: 12, lg: 6.5 }}>
          <Form
            form={form}
            submit={save}
            fieldFor={ruleField}
            readOnly={readOnly}
            submitLabel={policy ? "Save policy" : "Create policy"}
            actions={
              policy &&
              !readOnly && (
                <Button variant="subtle" color="red" onClick={() => confirmDelete(policy, leave)}>
                  Delete
                </Button>
              )
            }
          >
            <Fields readOnly={readOnly}>
              <PolicyFields form={form} readOnly={readOnly} />
            </Fields>
          </Form>
        </Grid.Col>
        <Grid.Col span={{ base: 12, lg: 5.5 }}>
          <Stack>
            {policy && <ReportSummary policy={policy} hasUnsavedChanges={form.isDirty()} />}
            {(seesAll || mayManage(form.values)) && (
              <Replay draft={specOf(form.values)} policyId={policy?.id} />
            )}
          </Stack>
        </Grid.Col>
      </Grid>
    </Page>
  );
}

function PolicyFields({ form, readOnly }: { form: PolicyForm; readOnly: boolean }) {
  const led = useLedTeamIds();
  const among = useCanEdit() || readOnly ? undefined : led;
  const { teamIds, decision } = form.values;
  const isForTeams = !!among || (teamIds.length > 0 && decision !== "ALLOW");
  return (
    <>
      <TextInput
        label="Name"
        description="Developers see it in their terminal."
        required
        {...form.getInputProps("name")}
      />
      <Textarea label="Description" autosize {...form.getInputProps("description")} />
      <Panel title="When a version matches">
        <RuleFields form={form} readOnly={readOnly} />
        <Row>
          <MultiSelect
            label="Ecosystems"
            data={ECOSYSTEM_OPTIONS}
            placeholder={form.values.ecosystems.length > 0 ? undefined : "All ecosystems"}
            {...form.getInputProps("ecosystems")}
          />
          <RepositorySelect
            ecosystems={form.values.ecosystems}
            {...form.getInputProps("repositoryIds")}
          />
          <Select
            label="Packages from"
            data={optionsOf(SOURCES)}
            {...form.getInputProps("visibility")}
          />
          <TeamSelect
            description="Only for their members, at every address."
            placeholder={among && "Choose a team"}
            among={among}
            {...form.getInputProps("teamIds")}
          />
          {form.getInitialValues().alsoTeamIds.length > 0 && (
            <TeamSelect
              label="In other repositories too, for"
              placeholder="No team"
              {...form.getInputProps("alsoTeamIds")}
            />
          )}
        </Row>
      </Panel>
      <Panel title="Then">
        <Row>
          <Choice
            label="Decision"
            options={isForTeams ? TEAM_DECISIONS : DECISIONS}
            {...form.getInputProps("decision")}
          />
          <Choice label="Mode" options={MODES} {...form.getInputProps("mode")} />
          <Choice
            label="When data is missing"
            options={ON_UNKNOWN}
            {...form.getInputProps("onUnknown")}
          />
          <Stack>
            <NumberField
              label="Priority"
              description="The lowest is tried first."
              required
              whole
              {...form.getInputProps("priority")}
            />
            <Switch label="Enabled" {...form.getInputProps("enabled", { type: "checkbox" })} />
          </Stack>
        </Row>
      </Panel>
    </>
  );
}
