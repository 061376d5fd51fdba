import { Anchor, Text } from "@mantine/core";
import { Link } from "react-router";

import { $api } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Panel } from "@/components/Page";
import { QueryState } from "@/components/QueryState";
import { Status } from "@/components/Status";

import type { Policy } from "../policies/draft";
import { countColumn, Note } from "../shared/cells";
import { RuleChange, usePeriod } from "./period";
import {
  EnforceButton,
  ReportedPackage,
  reportKey,
  type ReportRow,
  ReportTotals,
  useMonitored,
} from "./report";

/** What a policy matched while it monitored, beside the button that enforces it. */
export function ReportSummary({
  policy,
  hasUnsavedChanges,
}: {
  policy: Policy;
  hasUnsavedChanges: boolean;
}) {
  const totals = useMonitored().data?.items.find(({ policyId }) => policyId === policy.id);
  const report = $api.useQuery("get", "/api/admin/monitor/{policyId}", {
    params: { path: { policyId: policy.id }, query: { ...usePeriod(), limit: 5 } },
  });
  const monitors = policy.mode === "monitor";
  if (!monitors && !totals) return null;
  return (
    <Panel
      title="Monitoring report"
      description="What it matched while monitoring, in the last 30 days."
      actions={<EnforceButton policy={policy} totals={totals} disabled={hasUnsavedChanges} />}
    >
      {monitors && hasUnsavedChanges && <Note>Save your changes before you enforce it.</Note>}
      <RuleChange at={totals?.ruleChangedAt} />
      {totals && <ReportTotals totals={totals} />}
      <QueryState query={report}>
        {({ items }) => (
          <DataTable<ReportRow>
            label="Most matched versions"
            rows={items}
            rowKey={reportKey}
            empty={<Text size="sm">No download has matched yet.</Text>}
            columns={[
              { header: "Package", cell: (row) => <ReportedPackage row={row} /> },
              {
                header: "Approval",
                hideHeader: true,
                cell: (row) => row.exceptionId && <Status tone="good">Approved</Status>,
              },
              countColumn("Downloads", (row) => row.downloads),
            ]}
          />
        )}
      </QueryState>
      <Anchor component={Link} to={`/admin/monitoring/${policy.id}`} size="sm">
        Full report and approvals
      </Anchor>
    </Panel>
  );
}
