import { Alert, Anchor, Button, Group, Stack, Text } from "@mantine/core";
import { Hourglass } from "lucide-react";
import { Link } from "react-router";

import { CodeBlock } from "@/components/Copy";
import { Facts } from "@/components/Facts";
import { Panel } from "@/components/Page";
import { Reasons } from "@/components/Reasons";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { VersionStatus } from "@/components/VersionStatus";
import { useAskedAs } from "@/session/useAskedAs";

import { listed } from "../admin/shared/cells";
import { requestFixes, requestWaiver } from "../waivers/WaiverForm";
import { releasesOf, useMayRequest, useOwnWaivers } from "../waivers/waivers";
import { installSnippet, licenceOf, type Report, type VersionReport } from "./check";
import { Monitored } from "./VersionTable";
import { Vulnerabilities } from "./Vulnerabilities";

interface VerdictProps {
  report: Report;
  item: VersionReport;
}

/** The version that was asked about: what it meets, why, and the way forward. */
export function Verdict({ report, item }: VerdictProps) {
  const { version, status, policyName, reasons, vulnerabilities, publishedAt } = item;
  return (
    <Panel title={`${report.package} ${version}`} actions={<VersionStatus status={status} />}>
      <div className="wrapped">
        <Reasons policyName={policyName} reasons={reasons} />
        <Monitored item={item} />
      </div>
      <Facts
        items={{
          Licence: licenceOf(item),
          Published: publishedAt && <Time at={publishedAt} />,
          "Exception ends": item.exception && <Time at={item.exception.expiresAt} />,
        }}
      />
      {vulnerabilities.length > 0 && <Vulnerabilities items={vulnerabilities} />}
      {(status === "blocked" || item.blockedFiles.length > 0) && (
        <WayForward report={report} item={item} />
      )}
    </Panel>
  );
}

function WayForward({ report: { ecosystem, package: packageName }, item }: VerdictProps) {
  const { version, heldFix: fix } = item;
  const { policyId, policyName } = item.blockedFiles[0] ?? item;
  const as = useAskedAs();
  const mayRequest = useMayRequest();
  const own = useOwnWaivers({ status: "pending", limit: 200 }).data?.items ?? [];
  if (!policyId) {
    return (
      <Text size="sm">No waiver lifts this block. Ask Security if you think it is wrong.</Text>
    );
  }
  // The reader's own requests say nothing of the person whom they ask as.
  const pendingFor = (wanted: string) =>
    (as ? [] : own).find((waiver) =>
      releasesOf(waiver).some(
        (it) =>
          it.ecosystem === ecosystem && it.packageName === packageName && it.version === wanted,
      ),
    );
  const forFix = fix && pendingFor(fix.version);
  const pending = forFix ?? pendingFor(version);
  const blocked = { ecosystem, packageName, version, policyId, policyName };
  const offersFix = fix && !forFix;
  const offersWaiver = !pendingFor(version) && fix?.version !== version;
  return (
    <>
      {pending && (
        <Alert color="yellow" icon={<Hourglass size={18} />} role="status">
          You asked for {fix && forFix ? `${fix.version} early` : "a waiver"}{" "}
          <Time at={pending.createdAt} />. Follow it in{" "}
          <Anchor component={Link} to="/waivers" inherit underline="always" c="inherit">
            My waivers
          </Anchor>
          .{pending.deciders.length > 0 && ` It waits for ${listed(pending.deciders)}.`}
        </Alert>
      )}
      {offersFix && (
        <Text size="sm">
          The fix, {fix.version}, is allowed <Time at={fix.allowedAt} />. Before that it takes an
          approval, since whoever hijacks a package can publish an advisory too.
        </Text>
      )}
      {mayRequest && (
        <Group gap="xs">
          {offersFix && (
            <Button onClick={() => requestFixes([{ ecosystem, packageName, fix }])}>
              Ask for {fix.version} early
            </Button>
          )}
          {offersWaiver && (
            <Button variant={fix ? "default" : undefined} onClick={() => requestWaiver([blocked])}>
              Request a waiver
            </Button>
          )}
        </Group>
      )}
    </>
  );
}

export function Recommendation({ report, instead }: { report: Report; instead?: boolean }) {
  const { recommended } = report;
  if (!recommended) {
    return (
      <Panel title="No version to recommend">
        <Text size="sm" c="dimmed" className="wrapped">
          {report.notice ?? "No stable version of this package is allowed."}
        </Text>
      </Panel>
    );
  }
  const { version } = recommended;
  return (
    <Panel
      title={instead ? `Use ${version} instead` : `Recommended: ${version}`}
      actions={<Status tone="good">Allowed</Status>}
    >
      <Stack gap="sm">
        <Text size="sm" c="dimmed">
          The newest stable version that the gateway would serve.
        </Text>
        <Facts items={{ Licence: licenceOf(recommended) ?? "Could not be loaded" }} />
        <CodeBlock {...installSnippet(report, version)} />
      </Stack>
    </Panel>
  );
}
