import type { Column } from "@/components/DataTable";
import { ECOSYSTEMS } from "@/lib/ecosystems";
import { useCanEdit, useSeesAll } from "@/session/session";

import { isEnforcing, openEnforce } from "../rollouts/enforce";
import { menuColumn, useAct } from "../shared/actions";
import { listed, Name, Note } from "../shared/cells";
import { useNames } from "../shared/references";
import { DECISIONS, PolicyState, State } from "../shared/states";
import { changePolicy, confirmDelete, confirmRelax, showPolicyManifest } from "./actions";
import { SOURCES, summariseRule } from "./describe";
import type { Policy } from "./draft";
import { useMayManage } from "./rights";

/** What every table of policies shows. */
export function usePolicyColumns(): Column<Policy>[] {
  const seesAll = useSeesAll();
  const canEdit = useCanEdit();
  const mayManage = useMayManage();
  const names = useNames();
  const { act } = useAct();
  return [
    {
      header: "Policy",
      cell: ({ id, name, conditions, managedBy }) => (
        <Name to={`/admin/policies/${id}`} note={summariseRule(conditions)} managedBy={managedBy}>
          {name}
        </Name>
      ),
    },
    { header: "Decision", cell: ({ decision }) => <State of={decision} among={DECISIONS} /> },
    {
      header: "Mode",
      cell: ({ enabled, mode }) => <PolicyState enabled={enabled} mode={mode} />,
    },
    {
      header: "Applies to",
      cell: ({ ecosystems = [], repositoryIds, visibility, teamIds = [], alsoTeamIds = [] }) => (
        <>
          {listed(ecosystems.map((it) => ECOSYSTEMS[it].label)) || "All ecosystems"}
          <Note>{teamIds.length > 0 && `Only for ${listed(names.teams(teamIds))}`}</Note>
          <Note>{listed(names.repositories(repositoryIds))}</Note>
          <Note>
            {alsoTeamIds.length > 0 && `And everywhere for ${listed(names.teams(alsoTeamIds))}`}
          </Note>
          <Note>{visibility && SOURCES[visibility]}</Note>
        </>
      ),
    },
    menuColumn((policy) => ({
      name: policy.name,
      id: policy.id,
      locked: !!policy.managedBy,
      permitted: mayManage(policy),
      actions: [
        seesAll && {
          label: "Copy as manifest",
          reads: true,
          run: () => showPolicyManifest(policy, names),
        },
        policy.mode === "monitor"
          ? { label: "Enforce", run: () => openEnforce(policy) }
          : {
              label: "Only monitor",
              run: () => confirmRelax(policy, "Only monitor", { mode: "monitor" }),
            },
        canEdit &&
          policy.decision === "BLOCK" &&
          (!!policy.managedBy || isEnforcing(policy)) && {
            label: "Keep versions in use",
            evenIfLocked: true,
            run: () => openEnforce(policy),
          },
        policy.enabled
          ? {
              label: "Disable",
              run: () => confirmRelax(policy, "Disable", { enabled: false }),
            }
          : {
              label: "Enable",
              run: () =>
                act(() => changePolicy(policy, { enabled: true }), "The policy is enabled."),
            },
        { label: "Delete", danger: true, run: () => confirmDelete(policy) },
      ],
    })),
  ];
}
