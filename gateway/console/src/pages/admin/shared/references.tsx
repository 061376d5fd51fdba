import { MultiSelect, type MultiSelectProps } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { $api, api, bodyOf, type Schemas } from "@/api/client";
import { messageOf } from "@/api/error";
import type { Ecosystem } from "@/lib/ecosystems";
import { splitUnreadable, type Unreadable } from "@/lib/unreadable";
import { useSeesAll, useSession } from "@/session/session";

import { historyPath } from "./actions";
import { Name } from "./cells";
import { ChoiceFilter } from "./filters";
import type { Bound } from "./inputs";

interface Known<Item> {
  items: Item[];
  unreadable: Unreadable[];
}

export function usePolicies() {
  return $api.useQuery(
    "get",
    "/api/admin/policies",
    {},
    { select: (page) => splitUnreadable(page) },
  );
}

/** A lead cannot read them, and gets no data. */
export function useRepositories() {
  return $api.useQuery(
    "get",
    "/api/admin/repositories",
    {},
    { select: (page) => splitUnreadable(page), enabled: useSeesAll() },
  );
}

/** Those that the person can name in a policy. For a lead, that is those that they may read. */
function useNameableRepositories() {
  const all = useRepositories();
  const seesAll = useSeesAll();
  const readable = $api.useQuery(
    "get",
    "/api/me/rules",
    {},
    { select: (rules) => ({ items: rules.repositories, unreadable: [] }), enabled: !seesAll },
  );
  const data: Known<Schemas["ReadableRepository"]> | undefined = seesAll ? all.data : readable.data;
  return { data, error: seesAll ? all.error : readable.error };
}

/** A lead gets the teams that they lead. */
export function useTeams() {
  return $api.useQuery("get", "/api/admin/teams", {}, { select: (page) => splitUnreadable(page) });
}

type NamesOf = (ids?: readonly string[]) => string[];

export type Names = Record<"policies" | "repositories" | "teams", NamesOf>;

const DELETED = "(deleted)";

export function useTeamNames(): NamesOf {
  const teams = useTeams().data;
  const own = useSession().teams;
  const known = teams && { items: [...own, ...teams.items], unreadable: teams.unreadable };
  return namesAmong(known, ({ name }) => name, useSeesAll() ? DELETED : "another team");
}

/** Turns ids into names: a policy's or a team's own, and `ecosystem/key` for a repository. */
export function useNames(): Names {
  const seesAll = useSeesAll();
  const policies = usePolicies().data;
  const repositories = useNameableRepositories().data;
  const stranger = seesAll ? DELETED : "a policy outside your teams";
  return {
    policies: namesAmong(policies, ({ name }) => name, stranger),
    repositories: namesAmong(
      repositories,
      ({ ecosystem, key }) => `${ecosystem}/${key}`,
      seesAll ? DELETED : "a restricted repository",
    ),
    teams: useTeamNames(),
  };
}

function namesAmong<Item extends { id: string }>(
  known: Known<Item> | undefined,
  nameOf: (item: Item) => string,
  unknown: string,
): NamesOf {
  const names = new Map([
    ...(known?.items ?? []).map((item) => [item.id, nameOf(item)] as const),
    ...(known?.unreadable ?? []).map(({ id, label }) => [id, label] as const),
  ]);
  return (ids = []) => ids.map((id) => names.get(id) ?? (known ? unknown : "…"));
}

/** The exception as it is, or as the Audit Log last saw it. */
async function findException(id: string) {
  const query = { target: id, limit: 1 };
  const [last] = (await bodyOf(api.GET("/api/admin/audit-events", { params: { query } }))).items;
  const found =
    last?.after ??
    last?.before ??
    // Those of a rollout are audited as one.
    (await bodyOf(api.GET("/api/admin/exceptions/{id}", { params: { path: { id } } })));
  return { ...(found as Partial<Schemas["Exception"]>), isDeleted: !!last && !last.after };
}

/** What an exception is for and why it was made. Only Security and auditors can read that. */
export function ExceptionName({ id }: { id: string }) {
  const { data } = useQuery({
    queryKey: ["exception", id],
    queryFn: () => findException(id),
    enabled: useSeesAll(),
  });
  if (!data?.packageName) return "An exception";
  const { packageName, version, reason, rolloutId, isDeleted } = data;
  return (
    <Name to={rolloutId ? `/admin/rollouts/${rolloutId}` : historyPath(id)} note={reason}>
      Exception for {packageName} {version} {isDeleted && DELETED}
    </Name>
  );
}

/** What is chosen keeps its name even when it is no longer offered, or was deleted. */
function optionsFor(
  offered: { id: string }[] | undefined,
  chosen: string[] | undefined,
  namesOf: NamesOf,
) {
  const ids = [...new Set([...(offered ?? []).map(({ id }) => id), ...(chosen ?? [])])];
  const labels = namesOf(ids);
  return ids.map((value, index) => ({ value, label: labels[index] ?? "" }));
}

/** A longer list is narrowed by typing. */
const MOST_OPTIONS = 100;

interface PolicySelectProps extends Bound<string[]> {
  /** Offers just these, and has no choice that stands for all. */
  among?: readonly string[];
}

/** The policies that an exception or a waiver lifts. */
export function PolicySelect({ error, among, ...input }: PolicySelectProps) {
  const policies = usePolicies();
  const names = useNames();
  const liftable = policies.data?.items.filter(({ decision }) => decision !== "ALLOW") ?? [];
  return (
    <MultiSelect
      label="Policies to lift"
      description={!among && "With none chosen it lifts every policy, later ones too."}
      placeholder={among || input.value?.length ? undefined : "All policies"}
      searchable
      limit={MOST_OPTIONS}
      data={optionsFor(among?.map((id) => ({ id })) ?? liftable, input.value, names.policies)}
      error={error ?? (policies.error && messageOf(policies.error))}
      {...input}
    />
  );
}

/** Offers the repositories of `ecosystems`, or of all if that is empty. */
export function RepositorySelect(props: Bound<string[]> & { ecosystems: readonly Ecosystem[] }) {
  const { ecosystems, error, ...input } = props;
  const repositories = useNameableRepositories();
  const names = useNames();
  const offered = repositories.data?.items.filter(
    ({ ecosystem }) => ecosystems.length === 0 || ecosystems.includes(ecosystem),
  );
  return (
    <MultiSelect
      label="Repositories"
      styles={{ inputField: { minWidth: "2rem" } }}
      placeholder={input.value?.length ? undefined : "All repositories"}
      searchable
      data={optionsFor(offered, input.value, names.repositories)}
      error={error ?? (repositories.error && messageOf(repositories.error))}
      {...input}
    />
  );
}

interface TeamSelectProps
  extends Bound<string[]>, Pick<MultiSelectProps, "label" | "description" | "placeholder"> {
  /** Offers just these. */
  among?: readonly string[];
}

export function TeamSelect({ among, placeholder = "Everyone", error, ...input }: TeamSelectProps) {
  const teams = useTeams();
  const names = useTeamNames();
  return (
    <MultiSelect
      label="Teams"
      styles={{ inputField: { minWidth: "2rem" } }}
      placeholder={input.value?.length ? undefined : placeholder}
      searchable
      limit={MOST_OPTIONS}
      nothingFoundMessage="No such team"
      data={optionsFor(among?.map((id) => ({ id })) ?? teams.data?.items, input.value, names)}
      error={error ?? (teams.error && messageOf(teams.error))}
      {...input}
    />
  );
}

/** Keeps its choice in the address as `teamId`. It is left out while there is no team. */
export function TeamFilter() {
  const teams = useTeams().data?.items ?? [];
  if (teams.length === 0) return null;
  const options = teams.map(({ id, name }) => ({ value: id, label: name }));
  return <ChoiceFilter name="teamId" label="Team" options={options} />;
}
