import { api, type Schemas } from "@/api/client";
import { inConsoleWords } from "@/api/wording";
import { confirm } from "@/components/confirm";
import { notifyDone } from "@/components/notify";
import { saveRecord } from "@/components/saveRecord";

import { Warnings } from "../shared/cells";
import { showNotice } from "../shared/dialog";
import { manifestOf, objectName, showManifest } from "../shared/manifest";
import { at } from "../shared/PagedTable";
import type { Names } from "../shared/references";
import type { Policy, PolicySpec } from "./draft";

export function showWarnings({ name, warnings }: { name: string; warnings: string[] }): void {
  if (warnings.length > 0)
    showNotice(
      `“${name}” is saved, with warnings`,
      <Warnings items={warnings.map(inConsoleWords)} />,
    );
}

/** Whoever edits a rule must know that it is enforced by now, and the reverse. */
const DECISIVE = ["mode", "conditions"];

export async function changePolicy(
  policy: Policy,
  body: Schemas["PolicyChanges"],
): Promise<Policy> {
  const saved = await saveRecord("/api/admin/policies/{id}", policy, body, DECISIVE);
  showWarnings(saved);
  return saved;
}

/** Asks first if the changes stop an enforced block, and then gives `false`. */
export async function saveChanges(
  policy: Policy,
  changes: Partial<PolicySpec>,
  onSaved: (saved: Policy) => void,
): Promise<boolean> {
  const blocks = ({ enabled, mode, decision }: PolicySpec) =>
    enabled && mode === "enforce" && decision === "BLOCK";
  const done = "The policy is saved.";
  const action = () => changePolicy(policy, changes).then(onSaved);
  if (blocks(policy) && !blocks({ ...policy, ...changes })) {
    const message = "From the next download, what it blocks now may be served.";
    confirm({ title: `Stop blocking with “${policy.name}”?`, message, verb: "Save", action, done });
    return false;
  }
  await action();
  notifyDone(done);
  return true;
}

/** Monitoring or disabling an enforced policy lets through what it blocks. */
export function confirmRelax(policy: Policy, verb: string, body: Schemas["PolicyChanges"]): void {
  confirm({
    title: `${verb} “${policy.name}”?`,
    message: "From the next download it decides nothing.",
    verb,
    action: () => changePolicy(policy, body),
    done: "The policy is changed.",
  });
}

export function confirmDelete(policy: Policy, afterwards?: () => unknown): void {
  confirm({
    title: `Delete “${policy.name}”?`,
    message: "From the next download it decides nothing. Its past decisions stay in the ledger.",
    verb: "Delete",
    action: () => api.DELETE("/api/admin/policies/{id}", at(policy)).then(afterwards),
    done: "The policy is deleted.",
  });
}

export function showPolicyManifest(policy: PolicySpec, names: Names): void {
  const { decision, mode, priority, conditions, ecosystems, description } = policy;
  const manifest = manifestOf("Policy", objectName(policy.name, "policy"), {
    description,
    decision,
    mode,
    priority,
    conditions,
    ecosystems,
    repositories: names.repositories(policy.repositoryIds),
    teams: names.teams(policy.teamIds),
    alsoTeams: names.teams(policy.alsoTeamIds),
    visibility: policy.visibility,
    onUnknown: policy.onUnknown === "allow" ? "allow" : undefined,
    enabled: policy.enabled === false ? false : undefined,
  });
  showManifest(
    manifest,
    "Apply it in the gateway’s namespace. The policy takes the object’s name, and cannot take one that a policy made here still has.",
  );
}
