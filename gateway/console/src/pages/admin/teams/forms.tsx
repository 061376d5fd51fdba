import { Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, bodyOf, type Schemas } from "@/api/client";
import { refreshRights, seedsForm } from "@/api/queries";
import { ListInput } from "@/components/ListInput";
import { confirm } from "@/components/confirm";
import { QueryState } from "@/components/QueryState";
import { saveRecord } from "@/components/saveRecord";
import { isUnreadable } from "@/lib/unreadable";

import type { Action } from "../shared/actions";
import { type DialogProps, openDialog } from "../shared/dialog";
import { Row } from "../shared/inputs";
import { at } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";
import { UnreadableRecords } from "../shared/unreadable";
import { AccountSelect } from "./AccountSelect";

export type Team = Schemas["Team"];
export type TeamWithMembers = Schemas["TeamWithMembers"];
type Values = Required<Schemas["TeamSpec"]>;

export function createTeam(): void {
  openDialog("New team", (close) => <TeamForm close={close} />);
}

export function teamActions(team: Team, afterDeletion?: () => unknown): Action[] {
  const edit = () =>
    openDialog(`Edit ${team.name}`, (close) => <SavedTeam id={team.id} close={close} />);
  const remove = () =>
    confirm({
      title: `Delete ${team.name}?`,
      message:
        "Its members keep their accounts. It cannot be deleted while a policy, an exception or a repository names it.",
      verb: "Delete",
      action: () =>
        api.DELETE("/api/admin/teams/{id}", at(team)).then(afterDeletion).then(refreshRights),
      done: "The team is deleted.",
    });
  return [
    { label: "Edit", run: edit },
    { label: "Delete", danger: true, run: remove },
  ];
}

/** Its own query, so that the form never starts from an old list of members. */
function SavedTeam({ id, close }: DialogProps & { id: string }) {
  const query = useQuery({
    queryKey: ["team to edit", id],
    queryFn: () => bodyOf(api.GET("/api/admin/teams/{id}", at({ id }))),
    ...seedsForm,
  });
  return (
    <QueryState query={query}>
      {(team) =>
        isUnreadable(team) ? (
          <UnreadableRecords among={[team]} kind="team" />
        ) : (
          <TeamForm team={team} close={close} />
        )
      }
    </QueryState>
  );
}

function TeamForm({ team, close }: DialogProps & { team?: TeamWithMembers }) {
  const form = useForm<Values>({
    initialValues: {
      name: team?.name ?? "",
      description: team?.description ?? "",
      leadIds: team?.leadIds ?? [],
      memberIds: team?.memberIds ?? [],
      groups: team?.groups ?? [],
      pendingLeads: team?.pendingLeads ?? [],
      pendingMembers: team?.pendingMembers ?? [],
    },
  });

  const [opened] = useState(team);
  const save = (body: Values): Promise<unknown> =>
    opened
      ? saveRecord("/api/admin/teams/{id}", opened, body)
      : api.POST("/api/admin/teams", { body });

  const addresses = (field: "pendingLeads" | "pendingMembers") => ({
    ...form.getInputProps(field),
    placeholder: "E-mail addresses",
    description: "They join when their account is made.",
    onChange: (typed: string[]) =>
      form.setFieldValue(
        field,
        typed.map((address) => address.toLowerCase()),
      ),
  });
  const known = team?.members ?? [];
  return (
    <RecordForm
      form={form}
      close={close}
      submit={save}
      submitLabel="Save"
      done="The team is saved."
      onDone={refreshRights}
    >
      <TextInput label="Name" required data-autofocus {...form.getInputProps("name")} />
      <Textarea label="Description" autosize {...form.getInputProps("description")} />
      <AccountSelect
        label="Leads"
        description="They are members too. They manage the team’s policies, decide waivers of those, and see its downloads."
        known={known}
        onlyUsers
        {...form.getInputProps("leadIds")}
      />
      <AccountSelect
        label="Members"
        description="People and service accounts. A change applies to their next download."
        known={known}
        {...form.getInputProps("memberIds")}
      />
      <ListInput
        label="Groups"
        description="Everyone in one of these groups of your identity provider is a member. Letter case counts."
        placeholder="Type, then press Enter"
        // A directory's group names can hold commas.
        splitChars={["\n"]}
        {...form.getInputProps("groups")}
      />
      <Row>
        <ListInput label="Leads without an account" {...addresses("pendingLeads")} />
        <ListInput label="Members without an account" {...addresses("pendingMembers")} />
      </Row>
    </RecordForm>
  );
}
