import { Anchor, Code, Group, Stack } from "@mantine/core";
import { createSearchParams, Link } from "react-router";

import { api, bodyOf, type Schemas } from "@/api/client";
import { Facts } from "@/components/Facts";
import { checkPath, PackageName } from "@/components/PackageName";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { ECOSYSTEM_OPTIONS } from "@/lib/ecosystems";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useSeesAll } from "@/session/session";

import { Lines, listed, Name, Note, Pairs } from "../shared/cells";
import { ChoiceFilter, optionsOf, TextFilter } from "../shared/filters";
import {
  ExceptionName,
  TeamFilter,
  usePolicies,
  useRepositories,
  useTeamNames,
} from "../shared/references";
import { State, type States } from "../shared/states";
import { LogPage } from "./LogPage";
import { Narrowed } from "./Narrowed";

type Entry = Schemas["LedgerEntry"];

const OUTCOMES: States<Entry["decision"]> = {
  ALLOW: { label: "Allowed", tone: "good" },
  WARN: { label: "Warned", tone: "warn" },
  BLOCK: { label: "Blocked", tone: "bad" },
};

const GUARDS = {
  policy: "Policies",
  content: "Changed content",
  malware: "Malware list",
  namespace: "Reserved names",
  repository: "Repository access",
};

function Outcome({ entry }: { entry: Entry }) {
  // Missing data holds a download back with a 503, which is no verdict on the package.
  if (entry.decision === "BLOCK" && entry.status === 503) return <Status tone="warn">Held</Status>;
  return <State of={entry.decision} among={OUTCOMES} />;
}

function causeOf({ feature, policyName, exceptionId }: Entry): string {
  if (feature !== "policy") return GUARDS[feature];
  return policyName ?? (exceptionId ? "An exception" : "");
}

export default function LedgerPage() {
  const seesAll = useSeesAll();
  const teamNames = useTeamNames();
  const keys = new Set(useRepositories().data?.items.map(({ key }) => key));
  const [{ tokenId }] = useUrlFilters(["tokenId"]);
  return (
    <LogPage<Entry>
      title="Decision Ledger"
      description={
        seesAll
          ? "Every download that was asked for, and what the gateway decided."
          : "Every download by a member of a team that you lead, and what the gateway decided."
      }
      exportPath="/api/admin/decision-ledger/export"
      read={(query) => bodyOf(api.GET("/api/admin/decision-ledger", { params: { query } }))}
      filters={
        <>
          {tokenId && <Narrowed name="tokenId" text="With one token" />}
          <TextFilter name="packageName" label="Package (exact name)" flex="1 1 11rem" />
          <TextFilter name="version" label="Version" />
          <TextFilter name="actor" label="Person or service account" flex="1 1 13rem" />
          <TextFilter name="project" label="Project" />
          <TextFilter name="metadata" label="Build, as run_id=4711" flex="1 1 12rem" />
          <TeamFilter />
          <ChoiceFilter name="decision" label="Decision" options={optionsOf(OUTCOMES)} />
          <ChoiceFilter name="ecosystem" label="Ecosystem" options={ECOSYSTEM_OPTIONS} />
          {seesAll ? (
            <ChoiceFilter
              name="repository"
              label="Repository"
              options={[...keys].map((key) => ({ value: key, label: key }))}
            />
          ) : (
            <TextFilter name="repository" label="Repository" />
          )}
          <ChoiceFilter name="feature" label="Decided by" options={optionsOf(GUARDS)} />
        </>
      }
      columns={[
        { header: "Decision", cell: (entry) => <Outcome entry={entry} /> },
        {
          header: "Package",
          cell: (entry) => (
            <PackageName
              plain
              ecosystem={entry.ecosystem}
              name={entry.packageName}
              version={entry.version}
            />
          ),
        },
        {
          header: "Who",
          cell: (entry) => (
            <>
              {entry.actor}
              <Note>{entry.tokenName}</Note>
              <Note>{entry.teamIds && `In ${listed(teamNames(entry.teamIds))}`}</Note>
            </>
          ),
        },
        {
          header: "Decided by",
          cell: (entry) => (
            <>
              {causeOf(entry)}
              {entry.monitored.length > 0 && (
                <Note>Monitored by {entry.monitored.map((it) => it.policyName).join(", ")}</Note>
              )}
            </>
          ),
        },
      ]}
      entryTitle={({ packageName, version, repository }) =>
        packageName ? `${packageName} ${version ?? ""}` : `Repository ${repository}`
      }
      details={(entry) => <Decision entry={entry} />}
    />
  );
}

function Decision({ entry }: { entry: Entry }) {
  const { ecosystem, packageName, version, repository, remote, policyId, monitored } = entry;
  const { exceptionId, tokenId } = entry;
  // Entries of 0.1.0 have a reason that is only the exception's id.
  const reasons = entry.reasons.filter((it) => !exceptionId || !it.includes(exceptionId));
  const seesAll = useSeesAll();
  const teamNames = useTeamNames();
  const policies = usePolicies().data?.items;
  const mayOpen = (id: string) => seesAll || policies?.some((policy) => policy.id === id);
  const release = { ecosystem, name: packageName, version, repository };
  const exposure = createSearchParams({ ecosystem, packageName, ...(version && { version }) });
  return (
    <>
      <Facts
        items={{
          Decision: (
            <>
              <Outcome entry={entry} /> HTTP {entry.status}
            </>
          ),
          "Decided by":
            policyId && mayOpen(policyId) ? (
              <Name to={`/admin/policies/${policyId}`}>{causeOf(entry)}</Name>
            ) : (
              causeOf(entry)
            ),
          Reasons: reasons.length > 0 && <Lines items={reasons} />,
          "Lifted by": exceptionId && <ExceptionName id={exceptionId} />,
          "Monitored by": monitored.length > 0 && (
            <Stack gap="xs">
              {monitored.map((it) => (
                <div key={it.policyId}>
                  <Name
                    to={mayOpen(it.policyId) ? `/admin/monitoring/${it.policyId}` : undefined}
                    note={<Lines items={it.reasons} />}
                  >
                    {it.policyName}
                  </Name>
                </div>
              ))}
            </Stack>
          ),
          Time: <Time at={entry.at} exact />,
          File: entry.file,
          "SHA-256": entry.sha256 && <Code className="wrapped">{entry.sha256}</Code>,
          Repository: `${ecosystem}/${repository}${remote && remote !== repository ? `, from ${remote}` : ""}`,
          Who: entry.actor,
          "Teams at the time": teamNames(entry.teamIds).join(", "),
          Token: entry.tokenName,
          Address: entry.clientAddress,
          Client: entry.userAgent,
          Project: entry.project,
          Build: entry.metadata && <Pairs of={entry.metadata} />,
        }}
      />
      {packageName && (
        <Group>
          <Anchor component={Link} size="sm" to={checkPath(release)}>
            Check this package
          </Anchor>
          {seesAll && (
            <Anchor component={Link} size="sm" to={checkPath(release, entry.actor)}>
              Check it as {entry.actor}
            </Anchor>
          )}
          <Anchor component={Link} size="sm" to={`/admin/exposure?${exposure.toString()}`}>
            Who has it?
          </Anchor>
          {tokenId && (
            <>
              <Anchor component={Link} size="sm" to={`/admin/ledger?tokenId=${tokenId}`}>
                All downloads with this token
              </Anchor>
              <Anchor component={Link} size="sm" to={`/admin/inventory?tokenId=${tokenId}`}>
                Their inventory
              </Anchor>
            </>
          )}
        </Group>
      )}
    </>
  );
}
