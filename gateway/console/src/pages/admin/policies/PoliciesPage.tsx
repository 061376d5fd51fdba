import { ActionIcon, Alert, Button, Group, Text, VisuallyHidden } from "@mantine/core";
import { ArrowDown, ArrowUp, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Page, Panel } from "@/components/Page";
import { Pager, usePaging } from "@/components/Pager";
import { Empty, QueryState } from "@/components/QueryState";
import { useUnsaved } from "@/components/unsaved";
import { readable } from "@/lib/unreadable";
import { useUrlFilters } from "@/lib/useUrlFilters";
import { useCanEdit, useLedTeamIds, useSeesAll } from "@/session/session";

import { AddButton, useAct } from "../shared/actions";
import { SearchFilter, TextFilter } from "../shared/filters";
import { byId, LongTable, NoMatch } from "../shared/PagedTable";
import { TeamFilter, usePolicies } from "../shared/references";
import { UnreadableRecords } from "../shared/unreadable";
import { BaselineOffer } from "./BaselineOffer";
import { usePolicyColumns } from "./columns";
import { follows, type Policy } from "./draft";

const ABOUT_TEAM_POLICIES =
  "They follow a team’s members to every address, and can only block or warn. They are tried after the company’s policies, even if one of those allows the version.";

const REORDERED =
  "Someone else has changed the order meanwhile. Discard yours to see it, or save again to replace it.";

export default function PoliciesPage() {
  const navigate = useNavigate();
  const seesAll = useSeesAll();
  const isLead = useLedTeamIds().length > 0;
  const mayAdd = useCanEdit() || isLead;
  const policies = usePolicies();
  return (
    <Page
      title="Policies"
      description={
        seesAll
          ? "Tried from the top, after reserved names, the malware list and changed content. The first enforced policy that blocks or allows a version decides."
          : `The policies of the teams that you lead. ${ABOUT_TEAM_POLICIES}`
      }
      actions={
        <AddButton
          label="New policy"
          permitted={mayAdd}
          onClick={() => navigate("/admin/policies/new")}
        />
      }
    >
      <UnreadableRecords among={policies.data?.unreadable ?? []} kind="policy" />
      {seesAll && <BaselineOffer />}
      <QueryState query={policies}>
        {({ items }) => {
          if (!seesAll) return <TeamPolicies all={items} />;
          const ofTeams = items.filter((it) => it.teamIds?.length);
          return (
            <>
              <PolicyTable
                saved={items.filter((it) => !it.teamIds?.length)}
                reload={policies.refetch}
              />
              {ofTeams.length > 0 && (
                <Panel plain title="Team policies" description={ABOUT_TEAM_POLICIES}>
                  <TeamPolicies all={ofTeams} />
                </Panel>
              )}
            </>
          );
        }}
      </QueryState>
    </Page>
  );
}

function TeamPolicies({ all }: { all: Policy[] }) {
  const navigate = useNavigate();
  const columns = usePolicyColumns();
  const [{ search = "", teamId }] = useUrlFilters(["search", "teamId"]);
  if (all.length === 0) {
    return (
      <Empty title="Your teams have no policies yet" icon={ShieldCheck}>
        The company’s policies apply to them already. Start with one that only monitors.
      </Empty>
    );
  }
  const matches = (policy: Policy) =>
    (!teamId || follows(policy, teamId)) &&
    policy.name.toLowerCase().includes(search.trim().toLowerCase());
  return (
    <>
      <Group gap="xs">
        <SearchFilter label="Search by name" />
        <TeamFilter />
      </Group>
      <LongTable<Policy>
        label="Team policies"
        rows={all.filter(matches)}
        rowKey={byId}
        onOpen={({ id }) => void navigate(`/admin/policies/${id}`)}
        empty={<NoMatch />}
        columns={columns}
      />
    </>
  );
}

/** Moves are saved together, so that no download meets a half-made order. */
function useOrder(saved: Policy[]) {
  const [ids, setIds] = useState<string[]>([]);
  /** The saved order that the person has seen. */
  const [basis, setBasis] = useState<string[]>([]);
  const [announcement, setAnnouncement] = useState("");
  const place = ({ id }: Policy) => (ids.includes(id) ? ids.indexOf(id) : ids.length);
  const rows = saved.toSorted((a, b) => place(a) - place(b));
  const isMoved = (policy: Policy) => rows.indexOf(policy) !== saved.indexOf(policy);

  function move(policy: Policy, step: number): void {
    const to = rows.indexOf(policy) + step;
    if (!rows[to]) return;
    if (!rows.some(isMoved)) setBasis(saved.map(byId));
    setIds(
      rows
        .filter((row) => row !== policy)
        .toSpliced(to, 0, policy)
        .map(byId),
    );
    setAnnouncement(`${policy.name} is now ${to + 1} of ${rows.length}.`);
  }

  async function save(): Promise<void> {
    const { data, response } = await api.GET("/api/admin/policies");
    const now = readable(data?.items ?? []).map(byId);
    const shared = (these: string[], those: string[]) => these.filter((id) => those.includes(id));
    if (shared(now, basis).join() !== shared(basis, now).join()) {
      setBasis(now);
      throw new Error(REORDERED);
    }
    await api.POST("/api/admin/policies/reorder", {
      headers: { "If-Match": response.headers.get("ETag") },
      body: { ids: rows.map(byId) },
    });
  }

  useUnsaved(rows.some(isMoved), "The new order is not saved.");
  return { rows, move, isMoved, announcement, save, discard: () => setIds([]) };
}

function PolicyTable({ saved, reload }: { saved: Policy[]; reload: () => Promise<unknown> }) {
  const navigate = useNavigate();
  const canEdit = useCanEdit();
  const columns = usePolicyColumns();
  const { act, isActing } = useAct();
  const { rows, move, isMoved, announcement, save, discard } = useOrder(saved);
  const paging = usePaging(25, "companyPage");
  const { limit, offset } = paging.query;
  const [{ name = "" }] = useUrlFilters(["name"]);
  const found = rows.filter((it) => it.name.toLowerCase().includes(name.trim().toLowerCase()));

  async function saveOrder(): Promise<void> {
    await save().finally(reload);
    discard();
  }

  function moveAndFollow(policy: Policy, step: number): void {
    move(policy, step);
    const page = Math.floor((rows.indexOf(policy) + step) / limit) + 1;
    if (page !== paging.page) paging.setPage(page);
  }

  const moveButton = (policy: Policy, step: 1 | -1) => {
    const atEnd = !rows[rows.indexOf(policy) + step];
    return (
      // Not `disabled`, which would drop the keyboard's focus at the end of the list.
      <ActionIcon
        variant="subtle"
        color="gray"
        size="sm"
        aria-label={`Move ${policy.name} ${step < 0 ? "up" : "down"}`}
        aria-disabled={atEnd}
        opacity={atEnd ? 0.3 : 1}
        onClick={atEnd ? undefined : () => moveAndFollow(policy, step)}
      >
        {step < 0 ? <ArrowUp size={15} /> : <ArrowDown size={15} />}
      </ActionIcon>
    );
  };

  return (
    <>
      {(rows.length > limit || name) && <TextFilter name="name" label="Find a company policy" />}
      <DataTable<Policy>
        label="Policies"
        rows={found.slice(offset, offset + limit)}
        rowKey={byId}
        isMarked={isMoved}
        onOpen={({ id }) => void navigate(`/admin/policies/${id}`)}
        empty={
          name ? (
            <NoMatch />
          ) : (
            <Empty title="No policies yet" icon={ShieldCheck}>
              Everything but malware, changed files and reserved names is served. Start with the
              baseline, or with a policy that only monitors.
            </Empty>
          )
        }
        columns={[
          {
            header: "Order",
            width: canEdit ? 110 : 70,
            cell: (policy) => (
              <Group gap={2} wrap="nowrap">
                <Text span inherit c="dimmed" miw={24} title={`Priority ${policy.priority ?? ""}`}>
                  {rows.indexOf(policy) + 1}
                </Text>
                {canEdit && !policy.managedBy && !name && (
                  <>
                    {moveButton(policy, -1)}
                    {moveButton(policy, 1)}
                  </>
                )}
              </Group>
            ),
          },
          ...columns,
        ]}
      />
      <Pager paging={paging} total={found.length} />
      <VisuallyHidden role="status">{announcement}</VisuallyHidden>
      {rows.some(isMoved) && (
        <Alert
          role="group"
          aria-label="New order"
          variant="default"
          pos="sticky"
          bottom={16}
          py="xs"
        >
          <Group gap="xs">
            <Text size="sm" mr="auto">
              The new order applies once you save it.
            </Text>
            <Button variant="default" onClick={discard}>
              Discard
            </Button>
            <Button loading={isActing} onClick={() => act(saveOrder, "The order is saved.")}>
              Save order
            </Button>
          </Group>
        </Alert>
      )}
    </>
  );
}
