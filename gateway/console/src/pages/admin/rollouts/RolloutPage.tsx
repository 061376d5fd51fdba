import { Alert, Anchor, Button, Group, SegmentedControl } from "@mantine/core";
import { Link, useNavigate, useParams } from "react-router";

import { $api } from "@/api/client";
import { Page } from "@/components/Page";
import { Prose } from "@/components/Prose";
import { QueryState } from "@/components/QueryState";
import { formatMoment } from "@/lib/format";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useCanEdit } from "@/session/session";

import { ActionMenu, AddButton } from "../shared/actions";
import { Figures } from "../shared/Figures";
import { keyIn, optionsOf, SearchFilter } from "../shared/filters";
import { at } from "../shared/PagedTable";
import { TeamFilter, usePolicies } from "../shared/references";
import {
  addLockfile,
  confirmDelete,
  confirmEnd,
  confirmEnforceKept,
  extend,
  type Rollout,
  RolloutState,
  useHasEnded,
} from "./actions";
import { isEnforcing } from "./enforce";
import { KeptProjects, KeptTeams } from "./left";

const GROUPS = { project: "By project", team: "By team" };

export default function RolloutPage() {
  const { id = "" } = useParams();
  const query = $api.useQuery("get", "/api/admin/rollouts/{id}", at({ id }));
  const rollout = query.data;
  return (
    <Page
      title={rollout ? `Rollout of ${rollout.policyName}` : "Rollout"}
      back={{ to: "/admin/rollouts", label: "Rollouts" }}
      description={
        rollout && (
          <>
            <Group gap="xs">
              <RolloutState rollout={rollout} />
              <span>
                Until {formatMoment(rollout.expiresAt)}. Started by {rollout.createdBy}.
              </span>
              <Anchor component={Link} to={`/admin/policies/${rollout.policyId}`} inherit>
                The policy
              </Anchor>
            </Group>
            <Prose>{rollout.reason}</Prose>
          </>
        )
      }
      actions={rollout && <Actions rollout={rollout} />}
    >
      <QueryState query={query}>{(loaded) => <Left rollout={loaded} />}</QueryState>
    </Page>
  );
}

function Actions({ rollout }: { rollout: Rollout }) {
  const navigate = useNavigate();
  const isInForce = !useHasEnded()(rollout);
  return (
    <>
      {isInForce && <AddButton label="Add lockfile" onClick={() => addLockfile(rollout)} />}
      <ActionMenu
        prominent
        id={rollout.id}
        name={rollout.policyName}
        actions={[
          { label: "Extend", run: () => extend(rollout) },
          isInForce && { label: "End now", danger: true, run: () => confirmEnd(rollout) },
          {
            label: "Delete",
            danger: true,
            run: () => confirmDelete(rollout, () => navigate("/admin/rollouts")),
          },
        ]}
      />
    </>
  );
}

function NotEnforced({ rollout }: { rollout: Rollout }) {
  const policy = usePolicies().data?.items.find(({ id }) => id === rollout.policyId);
  const hasEnded = useHasEnded()(rollout);
  const canEdit = useCanEdit();
  if (!policy || isEnforcing(policy) || hasEnded) return null;
  return (
    <Alert color="yellow" role="note">
      <Group justify="space-between" gap="xs">
        <span>
          The policy is not enforced yet, so it blocks nothing.
          {policy.managedBy && ` Enforce it in the manifest ${policy.managedBy}.`}
        </span>
        {canEdit && !policy.managedBy && (
          <Button variant="default" onClick={() => confirmEnforceKept(policy, rollout)}>
            Enforce
          </Button>
        )}
      </Group>
    </Alert>
  );
}

function Left({ rollout }: { rollout: Rollout }) {
  const [{ by }, setFilters] = useUrlFilters(["by", "search", "teamId"]);
  const groupBy = keyIn(GROUPS, by) ?? "project";
  return (
    <>
      <NotEnforced rollout={rollout} />
      <Figures
        items={[
          { label: "Projects", value: rollout.projects },
          { label: "Versions", value: rollout.versions },
        ]}
      />
      <Group gap="xs">
        <SegmentedControl
          aria-label="Group by"
          data={optionsOf(GROUPS)}
          value={groupBy}
          onChange={(next) => setFilters({ by: next, search: null, teamId: null })}
        />
        <SearchFilter label={`Search by ${groupBy}`} />
        {groupBy === "project" && <TeamFilter />}
      </Group>
      {groupBy === "project" ? <KeptProjects rollout={rollout} /> : <KeptTeams rollout={rollout} />}
    </>
  );
}
