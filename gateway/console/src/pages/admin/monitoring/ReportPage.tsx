import { Anchor, Button, Checkbox, Group, SegmentedControl, Text, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { Eye } from "lucide-react";
import { useState } from "react";
import { Link, useParams } from "react-router";

import { $api, api, apiUrl } from "@/api/client";
import type { Column } from "@/components/DataTable";
import { Page } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { useUnsaved } from "@/components/unsaved";
import { asEcosystem } from "@/lib/ecosystems";
import { plural } from "@/lib/format";
import { isUnreadable } from "@/lib/unreadable";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useCanEdit } from "@/session/session";

import type { Policy } from "../policies/draft";
import { describeRule } from "../policies/describe";
import { ExportButton } from "../shared/actions";
import { countColumn, Lines, listed, Managed, Name, Note } from "../shared/cells";
import { type DialogProps, openDialog } from "../shared/dialog";
import { DayFilters, keyIn, optionsOf, SearchFilter } from "../shared/filters";
import { daysFromNow, ExpiryInput } from "../shared/inputs";
import { at, PagedTable, useListing } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";
import { PolicyState } from "../shared/states";
import { UnreadableRecords } from "../shared/unreadable";
import { RuleChange, usePeriod } from "./period";
import {
  EnforceButton,
  ReportedPackage,
  reportKey,
  type ReportRow,
  ReportTotals,
  useMonitored,
} from "./report";

const GROUPS = { package: "Packages", consumer: "Consumers", repository: "Repositories" };

/** As many as the gateway approves at once. */
const MAX_APPROVALS = 200;

const COLUMNS: Record<keyof typeof GROUPS, Column<ReportRow>[]> = {
  package: [
    { header: "Package", cell: (row) => <ReportedPackage row={row} /> },
    {
      header: "Why",
      cell: (row) => (
        <Note>
          <Lines items={row.reasons ?? []} />
        </Note>
      ),
    },
    countColumn("Consumers", (row) => row.consumers),
  ],
  consumer: [
    { header: "Consumer", cell: (row) => <Name note={row.project}>{row.actor}</Name> },
    countColumn("Versions", (row) => row.releases),
  ],
  repository: [
    {
      header: "Repository",
      cell: (row) => (
        <Name>
          {row.ecosystem}/{row.repository}
        </Name>
      ),
    },
    countColumn("Versions", (row) => row.releases),
    countColumn("Consumers", (row) => row.consumers),
  ],
};

export default function ReportPage() {
  const { id = "" } = useParams();
  const [{ by, search }] = useUrlFilters(["by", "search"]);
  const exported = { ...usePeriod(), groupBy: keyIn(GROUPS, by), search };
  const query = $api.useQuery("get", "/api/admin/policies/{id}", at({ id }));
  const totals = useMonitored().data?.items.find(({ policyId }) => policyId === id);
  const policy = isUnreadable(query.data) ? undefined : query.data;
  return (
    <Page
      title={policy?.name ?? "Monitoring report"}
      back={{ to: "/admin/monitoring", label: "Monitoring" }}
      description={
        policy && (
          <Group gap="xs">
            <PolicyState enabled={policy.enabled} mode={policy.mode} />
            <Managed by={policy.managedBy} />
            <Anchor component={Link} to={`/admin/policies/${id}`} inherit>
              Rule: {describeRule(policy.conditions)}
            </Anchor>
          </Group>
        )
      }
      actions={
        policy && (
          <>
            <ExportButton href={apiUrl(`/api/admin/monitor/${policy.id}/export`, exported)} />
            <EnforceButton policy={policy} totals={totals} />
          </>
        )
      }
    >
      <RuleChange at={totals?.ruleChangedAt} />
      {totals && <ReportTotals totals={totals} />}
      <QueryState query={query}>
        {(loaded) =>
          isUnreadable(loaded) ? (
            <UnreadableRecords among={[loaded]} kind="policy" />
          ) : (
            <Matches key={loaded.id} policy={loaded} />
          )
        }
      </QueryState>
    </Page>
  );
}

function Matches({ policy }: { policy: Policy }) {
  const [{ by }, setFilters] = useUrlFilters(["by"]);
  const days = usePeriod();
  const groupBy = keyIn(GROUPS, by) ?? "package";
  const listing = useListing();
  const report = $api.useQuery("get", "/api/admin/monitor/{policyId}", {
    params: { path: { policyId: policy.id }, query: { ...listing.query, ...days, groupBy } },
  });
  const mayApprove = useCanEdit() && groupBy === "package" && policy.decision !== "ALLOW";
  // Whole rows, since they stay ticked while another page or search is shown.
  const [selected, setSelected] = useState<ReportRow[]>([]);
  useUnsaved(selected.length > 0, "The versions that you ticked are not approved yet.");
  const open = report.data?.items.filter((row) => !row.exceptionId && row.version) ?? [];
  const approving = selected.length > 0 ? selected : open;

  const approval = (row: ReportRow) => {
    if (row.exceptionId) return <Status tone="good">Approved</Status>;
    if (!mayApprove || !open.includes(row)) return null;
    const others = selected.filter((it) => reportKey(it) !== reportKey(row));
    return (
      <Checkbox
        aria-label={`Select ${row.packageName ?? ""} ${row.version ?? ""}`}
        checked={others.length < selected.length}
        disabled={others.length >= MAX_APPROVALS}
        onChange={({ currentTarget }) =>
          setSelected(currentTarget.checked ? [...others, row] : others)
        }
      />
    );
  };

  return (
    <>
      <Group gap="xs">
        <SegmentedControl
          aria-label="Group by"
          data={optionsOf(GROUPS)}
          value={groupBy}
          onChange={(next) => setFilters({ by: next })}
        />
        <SearchFilter label="Search the report" />
        <DayFilters />
      </Group>
      <PagedTable<ReportRow>
        label="Matches"
        query={report}
        listing={listing}
        rowKey={reportKey}
        empty={
          <Empty title="No download has matched" icon={Eye}>
            A client that installs from its own cache makes no download, so give it a few builds.
          </Empty>
        }
        columns={[
          ...COLUMNS[groupBy],
          countColumn("Downloads", (row) => row.downloads),
          { header: "Last seen", cell: (row) => <Time at={row.lastSeenAt} /> },
          groupBy === "package" && { header: "Approval", cell: approval },
        ]}
      />
      {mayApprove && approving.length > 0 && (
        <Group justify="flex-end" gap="xs">
          {selected.length > 0 && (
            <Button variant="subtle" onClick={() => setSelected([])}>
              Untick all
            </Button>
          )}
          <Button
            variant="default"
            onClick={() =>
              openDialog(`Approve ${plural(approving.length, "version")}`, (close) => (
                <ApprovalForm
                  policy={policy}
                  rows={approving}
                  close={close}
                  onDone={() => setSelected([])}
                />
              ))
            }
          >
            {selected.length > 0
              ? `Approve ${selected.length} selected`
              : "Approve all on this page"}
          </Button>
        </Group>
      )}
    </>
  );
}

interface ApprovalFormProps extends DialogProps {
  policy: Policy;
  rows: ReportRow[];
  onDone: () => void;
}

function ApprovalForm({ policy, rows, close, onDone }: ApprovalFormProps) {
  const form = useForm({ initialValues: { reason: "", expiresAt: daysFromNow(30) } });
  const packages = rows.flatMap(({ packageName, version, ...row }) => {
    const ecosystem = asEcosystem(row.ecosystem);
    return ecosystem && packageName && version ? [{ ecosystem, packageName, version }] : [];
  });
  return (
    <RecordForm
      form={form}
      submitLabel="Approve"
      onDone={onDone}
      close={close}
      submit={(values) =>
        api.POST("/api/admin/monitor/{policyId}/approvals", {
          params: { path: { policyId: policy.id } },
          body: { ...values, packages },
        })
      }
      done={`Approved ${plural(packages.length, "version")}.`}
    >
      <Text size="sm">
        Lifts “{policy.name}” from{" "}
        <b>
          {listed(
            packages.map((it) => `${it.packageName} ${it.version}`),
            25,
          )}
        </b>
        . Other policies still apply.
      </Text>
      <Textarea
        label="Reason"
        required
        autosize
        minRows={2}
        data-autofocus
        {...form.getInputProps("reason")}
      />
      <ExpiryInput {...form.getInputProps("expiresAt")} />
    </RecordForm>
  );
}
