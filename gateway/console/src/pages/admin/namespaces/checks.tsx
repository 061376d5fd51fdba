import { Alert, Code, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { useUntilChanged } from "@/api/changes";
import { api, bodyOf, type Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Form } from "@/components/Form";
import { ListInput } from "@/components/ListInput";
import { Panel } from "@/components/Page";
import { Status } from "@/components/Status";
import type { Ecosystem } from "@/lib/ecosystems";
import { plural } from "@/lib/format";

import { listed, Name, Warnings } from "../shared/cells";
import { EcosystemSelect, Row } from "../shared/inputs";

export function NameCheck() {
  const [answer, setAnswer] = useUntilChanged<Schemas["Reservation"]>();
  const form = useForm<{ ecosystem: Ecosystem; packageName: string }>({
    initialValues: { ecosystem: "npm", packageName: "" },
    onValuesChange: () => setAnswer(undefined),
  });
  return (
    <Panel title="Is a name reserved?">
      <Form
        transient
        form={form}
        submitLabel="Check the name"
        onDone={setAnswer}
        submit={(query) => bodyOf(api.GET("/api/admin/namespaces/check", { params: { query } }))}
      >
        <Row>
          <EcosystemSelect {...form.getInputProps("ecosystem")} />
          <TextInput label="Package" required {...form.getInputProps("packageName")} />
        </Row>
        {answer?.reserved === true && (
          <Alert color="teal">
            Reserved by <Code>{answer.pattern}</Code>
          </Alert>
        )}
        {answer?.reserved === false && (
          <Alert color="yellow">Not reserved: a public registry may supply it.</Alert>
        )}
      </Form>
    </Panel>
  );
}

export function CollisionCheck() {
  const [report, setReport] = useUntilChanged<Schemas["CollisionReport"]>();
  const form = useForm<{ ecosystem: Ecosystem; packageNames: string[] }>({
    initialValues: { ecosystem: "npm", packageNames: [] },
    onValuesChange: () => setReport(undefined),
  });
  return (
    <Panel
      title="Collision check"
      description="Has somebody published one of your names? This sends the names to the public registries, and the Audit Log records that."
    >
      <Form
        transient
        form={form}
        submitLabel="Look for collisions"
        onDone={setReport}
        submit={({ ecosystem, packageNames }) =>
          bodyOf(
            api.POST("/api/admin/namespaces/collision-check", {
              body: { ecosystem, packageNames: packageNames.length > 0 ? packageNames : undefined },
            }),
          )
        }
      >
        <Row>
          <EcosystemSelect {...form.getInputProps("ecosystem")} />
          <ListInput
            label="Names"
            placeholder={
              form.values.packageNames.length > 0 ? undefined : "All that are known to be yours"
            }
            {...form.getInputProps("packageNames")}
          />
        </Row>
        {report && <Collisions report={report} />}
      </Form>
    </Panel>
  );
}

function Collisions({
  report: { checked, skipped, collisions, failures },
}: {
  report: Schemas["CollisionReport"];
}) {
  const skippedNotice = skipped.length > 0 && (
    <Alert color="gray">No public remote is asked for {listed(skipped, 10)}.</Alert>
  );
  if (checked.length === 0) {
    if (skippedNotice) return skippedNotice;
    return <Alert color="gray">No name of yours is known in this ecosystem yet. Enter some.</Alert>;
  }
  return (
    <Stack gap="sm">
      <Warnings
        items={failures.map(
          (it) => `${it.packageName} could not be checked on ${it.repository}: ${it.error}`,
        )}
      />
      {skippedNotice}
      <DataTable
        label="Collisions"
        rows={collisions}
        rowKey={(row) => `${row.repository}/${row.packageName}`}
        empty={
          failures.length === 0 && (
            <Alert color="teal">
              Checked {plural(checked.length, "name")}, and found none on a public registry.
            </Alert>
          )
        }
        columns={[
          {
            header: "Public package",
            cell: (row) => <Name note={row.latestVersion}>{row.packageName}</Name>,
          },
          { header: "Found on", cell: (row) => row.repository },
          {
            header: "Protection",
            cell: ({ reservedBy }) =>
              reservedBy ? (
                <>
                  Reserved by <Code>{reservedBy}</Code>
                </>
              ) : (
                <Status tone="bad">Not reserved</Status>
              ),
          },
        ]}
      />
    </Stack>
  );
}
