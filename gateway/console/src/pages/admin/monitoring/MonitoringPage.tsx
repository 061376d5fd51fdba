import { Group } from "@mantine/core";
import { Eye } from "lucide-react";
import { useLocation, useNavigate } from "react-router";

import type { Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Page } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";
import { Time } from "@/components/Time";

import { countColumn, Name } from "../shared/cells";
import { DayFilters } from "../shared/filters";
import { usePolicies } from "../shared/references";
import { DECISIONS, PolicyState, State } from "../shared/states";
import { useMonitored } from "./report";

export default function MonitoringPage() {
  const navigate = useNavigate();
  const { search } = useLocation();
  const monitored = useMonitored();
  const policies = usePolicies().data?.items;
  const reportPath = (policyId: string) => `/admin/monitoring/${policyId}${search}`;
  return (
    <Page
      title="Monitoring"
      description="What monitoring policies would have done, by default in the last 30 days. Approve what must keep working, then enforce."
    >
      <Group gap="xs">
        <DayFilters />
      </Group>
      <QueryState query={monitored}>
        {({ items }) => (
          <DataTable<Schemas["MonitoredPolicy"]>
            label="Monitored policies"
            rows={items}
            rowKey={(row) => row.policyId}
            onOpen={(row) => void navigate(reportPath(row.policyId))}
            empty={
              <Empty title="No policy is monitoring" icon={Eye}>
                A policy in monitor mode records what it matches, and changes no outcome.
              </Empty>
            }
            columns={[
              {
                header: "Policy",
                cell: ({ policyId, policyName }) => (
                  <Name
                    to={reportPath(policyId)}
                    managedBy={policies?.find(({ id }) => id === policyId)?.managedBy}
                  >
                    {policyName}
                  </Name>
                ),
              },
              { header: "Decision", cell: (row) => <State of={row.decision} among={DECISIONS} /> },
              {
                header: "Mode",
                cell: (row) => <PolicyState enabled={row.enabled} mode={row.mode} />,
              },
              countColumn("Downloads", (row) => row.downloads),
              countColumn("Versions", (row) => row.releases),
              countColumn("Consumers", (row) => row.consumers),
              { header: "Last match", cell: (row) => <Time at={row.lastSeenAt} /> },
            ]}
          />
        )}
      </QueryState>
    </Page>
  );
}
