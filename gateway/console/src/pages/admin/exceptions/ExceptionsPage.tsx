import { Anchor, Checkbox, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { ShieldOff } from "lucide-react";
import { Link } from "react-router";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { ListInput } from "@/components/ListInput";
import { PackageName } from "@/components/PackageName";
import { Page } from "@/components/Page";
import { Prose } from "@/components/Prose";
import { Empty, QueryState } from "@/components/QueryState";
import { saveRecord } from "@/components/saveRecord";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { plural } from "@/lib/format";
import { useNow } from "@/lib/useNow";

import { AddButton, menuColumn } from "../shared/actions";
import { listed, Managed, Note } from "../shared/cells";
import { type DialogProps, openDialog } from "../shared/dialog";
import { SearchFilter } from "../shared/filters";
import { daysFromNow, ExpiryInput, PackageFields } from "../shared/inputs";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";
import { PolicySelect, RepositorySelect, TeamSelect, useNames } from "../shared/references";
import { ServiceAccountSelect, useServiceAccountNames } from "./accounts";

type Exception = Schemas["Exception"];

function edit(exception?: Exception): void {
  openDialog(exception ? "Edit exception" : "New exception", (close) => (
    <ExceptionForm exception={exception} close={close} />
  ));
}

function remove(exception: Exception): void {
  confirm({
    title: `Delete the exception for ${exception.packageName}?`,
    message: <Aftermath exception={exception} />,
    verb: "Delete",
    action: () => api.DELETE("/api/admin/exceptions/{id}", at(exception)),
    done: "The exception is deleted.",
  });
}

function Aftermath({ exception }: { exception: Exception }) {
  const hasExpired = Date.parse(exception.expiresAt) <= useNow();
  const others = $api.useQuery("get", "/api/admin/exceptions/{id}/overlapping", at(exception), {
    enabled: !hasExpired,
    gcTime: 0,
    // It would be asked for again once the exception is gone.
    meta: { pinned: true },
  });
  if (hasExpired) return "It has expired, so no download changes.";
  return (
    <QueryState query={others}>
      {({ total }) =>
        total === 0
          ? "Policies apply to it again from the next download."
          : `${plural(total, "other exception is", "other exceptions are")} in force for it, so it may still be served.`
      }
    </QueryState>
  );
}

function Callers({ exception }: { exception: Exception }) {
  const { teamIds = [], projects = [], serviceAccountIds = [], peopleOnly } = exception;
  const teams = listed(useNames().teams(teamIds));
  const accounts = useServiceAccountNames(serviceAccountIds.slice(0, 3));
  return (
    <>
      {peopleOnly ? (
        <Note>for people{teams && ` in ${teams}`}</Note>
      ) : (
        <Note>{teams && `for ${teams}`}</Note>
      )}
      {projects.length > 0 && <Note>in builds of {listed(projects)}</Note>}
      {accounts.length > 0 && (
        <Note>by {listed([...accounts, ...serviceAccountIds.slice(3)])}</Note>
      )}
    </>
  );
}

export default function ExceptionsPage() {
  const listing = useListing();
  const names = useNames();
  const now = useNow();
  const exceptions = $api.useQuery(
    "get",
    "/api/admin/exceptions",
    { params: { query: listing.query } },
    keepRows,
  );
  return (
    <Page
      title="Exceptions"
      description={
        <>
          An exception lifts policies from one package until it expires. It never lifts the malware
          list, a reserved name or changed content. Those that keep what projects already use are
          under{" "}
          <Anchor component={Link} to="/admin/rollouts" inherit underline="always">
            Rollouts
          </Anchor>
          .
        </>
      }
      actions={<AddButton label="New exception" onClick={edit} />}
    >
      <SearchFilter label="Search by package" />
      <PagedTable<Exception>
        kind="exception"
        label="Exceptions"
        query={exceptions}
        listing={listing}
        rowKey={byId}
        empty={
          <Empty title="No exceptions" icon={ShieldOff}>
            Approved waivers and monitoring approvals show here too.
          </Empty>
        }
        columns={[
          {
            header: "Package",
            cell: ({ ecosystem, packageName, version, managedBy }) => (
              <>
                <PackageName ecosystem={ecosystem} name={packageName} version={version} />
                <Managed by={managedBy} />
              </>
            ),
          },
          {
            header: "Lifts",
            cell: (row) => (
              <>
                {listed(names.policies(row.policyIds)) || "All policies"}
                {!!row.repositoryIds?.length && (
                  <Note>in {listed(names.repositories(row.repositoryIds))}</Note>
                )}
                <Callers exception={row} />
              </>
            ),
          },
          { header: "Reason", cell: (row) => <Prose>{row.reason}</Prose> },
          {
            header: "Expires",
            width: 140,
            cell: ({ expiresAt }) => (
              <>
                {Date.parse(expiresAt) <= now && (
                  <div>
                    <Status tone="neutral">Expired</Status>
                  </div>
                )}
                <Time at={expiresAt} />
              </>
            ),
          },
          menuColumn((row) => ({
            id: row.id,
            name: `${row.packageName} ${row.version}`,
            locked: !!row.managedBy,
            actions: [
              { label: "Edit", run: () => edit(row) },
              { label: "Delete", danger: true, run: () => remove(row) },
            ],
          })),
        ]}
      />
    </Page>
  );
}

function ExceptionForm({ exception, close }: DialogProps & { exception?: Exception }) {
  const form = useForm<Required<Omit<Schemas["ExceptionSpec"], "rolloutId">>>({
    initialValues: {
      ecosystem: exception?.ecosystem ?? "npm",
      packageName: exception?.packageName ?? "",
      version: exception?.version ?? "",
      reason: exception?.reason ?? "",
      expiresAt: exception?.expiresAt ?? daysFromNow(30),
      policyIds: exception?.policyIds ?? [],
      repositoryIds: exception?.repositoryIds ?? [],
      teamIds: exception?.teamIds ?? [],
      projects: exception?.projects ?? [],
      serviceAccountIds: exception?.serviceAccountIds ?? [],
      peopleOnly: exception?.peopleOnly ?? false,
    },
  });
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Save"
      done="The exception is saved."
      submit={(body): Promise<unknown> =>
        exception
          ? saveRecord("/api/admin/exceptions/{id}", exception, body)
          : api.POST("/api/admin/exceptions", { body })
      }
    >
      <PackageFields form={form} />
      <Textarea label="Reason" required autosize minRows={2} {...form.getInputProps("reason")} />
      <ExpiryInput {...form.getInputProps("expiresAt")} />
      <PolicySelect {...form.getInputProps("policyIds")} />
      <RepositorySelect
        ecosystems={[form.values.ecosystem]}
        {...form.getInputProps("repositoryIds")}
      />
      <TeamSelect description="Only for their members." {...form.getInputProps("teamIds")} />
      <ListInput
        label="Projects"
        description="Only for builds whose CI token names one of these as its repository."
        placeholder={form.values.projects.length > 0 ? undefined : "Any project"}
        {...form.getInputProps("projects")}
      />
      <ServiceAccountSelect {...form.getInputProps("serviceAccountIds")} />
      <Checkbox
        label="Only for people, and for no build"
        {...form.getInputProps("peopleOnly", { type: "checkbox" })}
      />
    </RecordForm>
  );
}
