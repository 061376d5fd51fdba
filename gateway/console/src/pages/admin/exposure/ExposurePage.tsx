import { Button, Group, SegmentedControl, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useQueryClient } from "@tanstack/react-query";
import { CircleCheck, Radar } from "lucide-react";

import { $api, apiUrl, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { Page, Panel } from "@/components/Page";
import { usePaging } from "@/components/Pager";
import { Prose } from "@/components/Prose";
import { Empty } from "@/components/QueryState";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { asEcosystem } from "@/lib/ecosystems";
import { capitalise, plural } from "@/lib/format";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useSeesAll } from "@/session/session";

import { ExportButton, menuColumn } from "../shared/actions";
import { listed, Name, Note, Warnings } from "../shared/cells";
import { optionsOf } from "../shared/filters";
import { PackageFields, type PackageValues } from "../shared/inputs";
import { byId, PagedTable, useListing } from "../shared/PagedTable";
import { TeamFilter } from "../shared/references";
import { acknowledge, CAUSES, type ExposureAlert, exposurePath, subjectOf } from "./alerts";
import { EXPOSURE_COLUMNS } from "./columns";

const SUBJECTS = { package: "A package", advisory: "An advisory" };

/** What the address asks about. */
function useQuestion() {
  const [filters, ask] = useUrlFilters([
    "alertId",
    "advisory",
    "ecosystem",
    "packageName",
    "version",
  ]);
  const { alertId, advisory, packageName, version } = filters;
  const ecosystem = asEcosystem(filters.ecosystem) ?? "npm";
  const aboutPackage = packageName ? { ecosystem, packageName, version } : undefined;
  const asked = advisory ? { advisory, ...aboutPackage } : aboutPackage;
  return {
    question: alertId ? { alertId } : asked,
    filters: { ...filters, ecosystem },
    ask,
  };
}

export default function ExposurePage() {
  const { question } = useQuestion();
  return (
    <Page
      title="Exposure"
      description={`Who already has it? Everyone${useSeesAll() ? "" : " in your teams"} who was served a package, or any version that an advisory covers.`}
    >
      <QuestionForm key={JSON.stringify(question)} />
      {question && <Served question={question} />}
      <Alerts />
    </Page>
  );
}

function QuestionForm() {
  const { filters, ask } = useQuestion();
  const queryClient = useQueryClient();
  const form = useForm<PackageValues & { advisory: string; subject: keyof typeof SUBJECTS }>({
    initialValues: {
      packageName: "",
      version: "",
      advisory: "",
      ...filters,
      subject: filters.advisory ? "advisory" : "package",
    },
  });
  const submit = form.onSubmit(({ subject, advisory, ecosystem, packageName, version }) => {
    const nothing = {
      alertId: null,
      advisory: null,
      ecosystem: null,
      packageName: null,
      version: null,
    };
    const about =
      subject === "advisory"
        ? { advisory: advisory.trim() }
        : { ecosystem, packageName: packageName.trim(), version: version.trim() };
    ask({ ...nothing, ...about });
    // The same question may have another answer by now.
    void queryClient.invalidateQueries({ queryKey: ["get", "/api/admin/exposure"] });
  });
  return (
    <form onSubmit={submit}>
      <Stack gap="sm" maw="56rem">
        <SegmentedControl
          aria-label="Look for"
          mr="auto"
          data={optionsOf(SUBJECTS)}
          {...form.getInputProps("subject")}
        />
        <Group align="flex-end" gap="sm">
          <Stack flex="1 1 20rem">
            {form.values.subject === "package" ? (
              <PackageFields form={form} versionHint="All versions" />
            ) : (
              <TextInput
                label="Advisory"
                required
                placeholder="CVE-2021-44228, GHSA-… or MAL-…"
                {...form.getInputProps("advisory")}
              />
            )}
          </Stack>
          <Button type="submit">Find</Button>
        </Group>
      </Stack>
    </form>
  );
}

type Question = NonNullable<ReturnType<typeof useQuestion>["question"]>;

function titleOf(question: Question): string {
  if ("alertId" in question) return "Served the alert’s versions to";
  const isNarrowed = "advisory" in question && question.packageName;
  return isNarrowed ? `Served ${question.packageName ?? ""} to` : "Served to";
}

function Served({ question }: { question: Question }) {
  const listing = useListing();
  const [{ teamId }] = useUrlFilters(["teamId"]);
  const served = $api.useQuery("get", "/api/admin/exposure", {
    params: { query: { ...question, teamId, ...listing.paging.query } },
  });
  const { total = 0, notice } = served.data ?? {};
  return (
    <Panel
      plain
      title={titleOf(question)}
      description={
        total > 0 && `${plural(total, "result")}: one for each version and person or build.`
      }
      actions={
        <>
          <TeamFilter />
          {total > 0 && (
            <ExportButton href={apiUrl("/api/admin/exposure/export", { ...question, teamId })} />
          )}
        </>
      }
    >
      <Warnings items={notice ? [notice] : []} />
      <PagedTable<Schemas["Exposure"]>
        label="Served to"
        query={served}
        listing={listing}
        filtered={!!teamId && !notice}
        rowKey={(_, index) => index}
        empty={
          !notice && (
            <Empty title="Nobody was served it" icon={CircleCheck}>
              As far back as the ledger goes.
            </Empty>
          )
        }
        columns={EXPOSURE_COLUMNS}
      />
    </Panel>
  );
}

function Alerts() {
  const paging = usePaging(10, "alerts");
  const alerts = $api.useQuery(
    "get",
    "/api/admin/exposure/alerts",
    { params: { query: paging.query } },
    keepRows,
  );
  return (
    <Panel
      plain
      title="Found by the gateway"
      description="Raised when the malware list or CISA’s KEV list newly covers something that was served."
    >
      <PagedTable<ExposureAlert>
        label="Exposures found"
        query={alerts}
        listing={{ paging, query: paging.query }}
        rowKey={byId}
        empty={<Empty title="No exposure has been found" icon={Radar} />}
        columns={[
          {
            header: "Package",
            cell: (row) => (
              <Name to={exposurePath(row)} note={row.incidentName}>
                {subjectOf(row)}
              </Name>
            ),
          },
          {
            header: "Cause",
            cell: (row) => (
              <>
                {capitalise(CAUSES[row.cause])}
                <Note>{!row.incidentId && row.summary}</Note>
              </>
            ),
          },
          { header: "Served to", cell: (row) => listed(row.actors, 2) },
          { header: "Found", cell: (row) => <Time at={row.detectedAt} /> },
          {
            header: "Status",
            cell: ({ acknowledgedBy, note }) =>
              acknowledgedBy ? (
                <>
                  <Status tone="neutral">Acknowledged</Status>
                  <Note>
                    by {acknowledgedBy}
                    <Prose>{note}</Prose>
                  </Note>
                </>
              ) : (
                <Status tone="bad">Open</Status>
              ),
          },
          menuColumn((row) => ({
            name: row.packageName,
            id: row.id,
            actions: [!row.acknowledgedAt && { label: "Acknowledge", run: () => acknowledge(row) }],
          })),
        ]}
      />
    </Panel>
  );
}
