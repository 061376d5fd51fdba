import { Button } from "@mantine/core";

import { $api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { PackageName } from "@/components/PackageName";
import { asEcosystem } from "@/lib/ecosystems";

import type { Policy } from "../policies/draft";
import { useMayManage } from "../policies/rights";
import { openEnforce } from "../rollouts/enforce";
import { Figures } from "../shared/Figures";
import { usePeriod } from "./period";

export type ReportRow = Schemas["ReportRow"];
type Totals = Schemas["MonitorTotals"];

export function useMonitored() {
  const query = usePeriod();
  return $api.useQuery("get", "/api/admin/monitor", { params: { query } }, keepRows);
}

export function reportKey(row: ReportRow): string {
  return [row.ecosystem, row.packageName, row.version, row.repository, row.actor, row.project].join(
    " ",
  );
}

/** A package of any source that gives the ecosystem as plain text. */
export function ReportedPackage({
  row,
}: {
  row: Pick<ReportRow, "ecosystem" | "packageName" | "version">;
}) {
  const ecosystem = asEcosystem(row.ecosystem);
  if (!ecosystem || !row.packageName) return row.packageName;
  return <PackageName ecosystem={ecosystem} name={row.packageName} version={row.version} />;
}

export function ReportTotals({ totals }: { totals: Totals }) {
  return (
    <Figures
      items={[
        { label: "Downloads", value: totals.downloads },
        { label: "Versions", value: totals.releases },
        { label: "Consumers", value: totals.consumers },
      ]}
    />
  );
}

export function EnforceButton(props: { policy: Policy; totals?: Totals; disabled?: boolean }) {
  const { policy, totals, disabled } = props;
  const mayManage = useMayManage();
  if (policy.mode !== "monitor" || policy.managedBy || !mayManage(policy)) return null;
  return (
    <Button disabled={disabled} onClick={() => openEnforce(policy, totals)}>
      Enforce
    </Button>
  );
}
