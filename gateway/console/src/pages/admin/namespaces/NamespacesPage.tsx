import { Checkbox, Code, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { AtSign } from "lucide-react";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";
import { saveRecord } from "@/components/saveRecord";
import { SecurityOnly } from "@/components/SecurityOnly";
import { Time } from "@/components/Time";
import { ECOSYSTEMS } from "@/lib/ecosystems";

import { AddButton, menuColumn } from "../shared/actions";
import { Name, Warnings } from "../shared/cells";
import { type DialogProps, openDialog } from "../shared/dialog";
import { SearchFilter } from "../shared/filters";
import { EcosystemSelect } from "../shared/inputs";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";
import { CollisionCheck, NameCheck } from "./checks";

type Namespace = Schemas["Namespace"];

function edit(namespace?: Namespace): void {
  openDialog(namespace ? "Edit reserved names" : "Reserve names", (close) => (
    <NamespaceForm namespace={namespace} close={close} />
  ));
}

function release(namespace: Namespace): void {
  confirm({
    title: `Release ${namespace.pattern}?`,
    message: "Public registries can then supply packages with these names.",
    verb: "Release",
    action: () => api.DELETE("/api/admin/namespaces/{id}", at(namespace)),
    done: "The names are released.",
  });
}

/** The gateway refuses such a pattern, but an earlier release may have stored one. */
function gapIn({ ecosystem, pattern }: Namespace): string | false {
  const hasGap = ecosystem === "npm" && /^@[^/]*[A-Z]|[A-Z].*\*|\*.*[A-Z]/.test(pattern);
  return hasGap && `It leaves ${pattern.toLowerCase()} open. Write it in lower case.`;
}

export default function NamespacesPage() {
  const listing = useListing();
  const namespaces = $api.useQuery(
    "get",
    "/api/admin/namespaces",
    { params: { query: listing.query } },
    keepRows,
  );
  return (
    <Page
      title="Namespaces"
      description="A reserved name is never asked of a public registry, so a stranger’s package cannot pass for yours."
      actions={<AddButton label="Reserve names" onClick={edit} />}
    >
      <SearchFilter label="Search the patterns" />
      <PagedTable<Namespace>
        kind="namespace"
        label="Reserved names"
        query={namespaces}
        listing={listing}
        rowKey={byId}
        empty={
          <Empty title="No names are reserved" icon={AtSign}>
            Reserve the scope or prefix of your internal packages, such as @acme/*.
          </Empty>
        }
        columns={[
          {
            header: "Pattern",
            cell: (row) => (
              <Name managedBy={row.managedBy} note={gapIn(row)}>
                <Code>{row.pattern}</Code>
              </Name>
            ),
          },
          { header: "Ecosystem", cell: (row) => ECOSYSTEMS[row.ecosystem].label },
          { header: "Reserved", cell: (row) => <Time at={row.createdAt} /> },
          menuColumn((row) => ({
            name: row.pattern,
            id: row.id,
            locked: !!row.managedBy,
            actions: [
              { label: "Edit", run: () => edit(row) },
              { label: "Release", danger: true, run: () => release(row) },
            ],
          })),
        ]}
      />
      <NameCheck />
      <SecurityOnly>
        <CollisionCheck />
      </SecurityOnly>
    </Page>
  );
}

function NamespaceForm({ namespace, close }: DialogProps & { namespace?: Namespace }) {
  const form = useForm<Schemas["NamespaceSpec"]>({
    initialValues: { ecosystem: namespace?.ecosystem ?? "npm", pattern: namespace?.pattern ?? "" },
  });
  const { ecosystem, pattern } = form.values;
  const isSweeping = pattern.includes("*") && !/[\p{L}\p{N}]/u.test(pattern);
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Save"
      done="The names are reserved."
      submit={(body): Promise<unknown> =>
        namespace
          ? saveRecord("/api/admin/namespaces/{id}", namespace, body)
          : api.POST("/api/admin/namespaces", { body })
      }
    >
      <EcosystemSelect {...form.getInputProps("ecosystem")} />
      <TextInput
        label="Pattern"
        description="A name, in which * stands for any text."
        required
        data-autofocus
        placeholder={ECOSYSTEMS[ecosystem].examplePattern}
        {...form.getInputProps("pattern")}
      />
      {isSweeping && (
        <>
          <Warnings
            items={[
              `This names nothing of yours, so it also reserves everyone else’s ${ECOSYSTEMS[ecosystem].label} packages. No public registry will supply a package that it matches.`,
            ]}
          />
          <Checkbox label="Block those public packages for everyone" required />
        </>
      )}
    </RecordForm>
  );
}
