/** The one way in which a form saves a record that somebody else may have changed meanwhile. */

import { api } from "@/api/client";
import { ApiError } from "@/api/error";
import { queryClient } from "@/api/queries";

import type { paths } from "../../generated/schema";
import { fieldName } from "./fieldName";

type Path = {
  [P in keyof paths]: paths[P] extends { get: object; put: object } ? P : never;
}[keyof paths];
type Json<Of> = Of extends { content: { "application/json": infer Content } } ? Content : never;
type Body<P extends Path> = paths[P] extends { put: { requestBody: infer R } } ? Json<R> : never;
type Saved<P extends Path> = paths[P] extends { put: { responses: { 200: infer R } } }
  ? Json<R>
  : never;

type Fields = Record<string, unknown>;

/** Secrets are never shown, but these tell when one is added or removed. */
const WITNESSES: Partial<Record<string, string>> = { auth: "hasAuth", oidc: "hasClientSecret" };

/** The record can change between reading and saving it. That is rare, and rarer twice. */
const ATTEMPTS = 3;

/** For each opened record, the later state that the person has seen and chosen to save over. */
const overruled = new WeakMap<object, Fields>();

export class Conflict extends Error {
  /** What somebody else has saved, by field. */
  readonly theirs: Fields;
  /** Lets the next save go ahead, unless the record changes again. */
  readonly overrule: () => void;

  constructor(theirs: Fields, overrule: () => void) {
    const fields = Object.keys(theirs).map(fieldName).join(", ");
    super(`Someone else has changed this since you opened it: ${fields}. Nothing was saved.`);
    this.theirs = theirs;
    this.overrule = overrule;
  }
}

/** A form and the API write "nothing" in different ways, and order an object's fields as they like. */
function canonical(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(canonical) : undefined;
  if (typeof value !== "object" || value === null)
    return value === "" ? undefined : (value ?? undefined);
  const fields = Object.entries(value).toSorted(([a], [b]) => a.localeCompare(b));
  return Object.fromEntries(fields.map(([name, inner]) => [name, canonical(inner)]));
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(canonical(a)) === JSON.stringify(canonical(b));
}

function differs(field: string, a: Fields, b: Fields): boolean {
  const witness = WITNESSES[field];
  return !isSame(a[field], b[field]) || (!!witness && a[witness] !== b[witness]);
}

/** Leaves out of `mine` what only somebody else has changed, and throws for what both have. */
function merge(opened: Fields, current: Fields, mine: Fields, decisive: readonly string[]): Fields {
  const seen = overruled.get(opened) ?? opened;
  const isTheirs = (field: string) => differs(field, opened, current);
  const body = Object.entries(mine).filter(
    ([field, value]) => value !== undefined && !(isTheirs(field) && isSame(value, opened[field])),
  );
  const disputed = [...body.map(([field]) => field), ...decisive].filter(
    (field) =>
      isTheirs(field) &&
      differs(field, seen, current) &&
      !(field in mine && isSame(mine[field], current[field])),
  );
  if (disputed.length === 0) return Object.fromEntries(body);
  const theirs = Object.fromEntries(disputed.map((field) => [field, current[field]]));
  throw new Conflict(theirs, () => overruled.set(opened, current));
}

/**
 * Saves `body` over `opened`, the record as the form first showed it, and gives the saved record.
 * Others' changes to other fields are kept. A change to the same field, or to one of `decisive`,
 * throws a `Conflict`.
 */
export async function saveRecord<P extends Path>(
  path: P,
  opened: object,
  body: Body<P>,
  decisive: readonly string[] = [],
): Promise<Saved<P>> {
  // All these paths take the same calls, so one stands for them in the client's types.
  const address = path as "/api/admin/teams/{id}";
  const params = { path: { id: (opened as { id?: string }).id ?? "" } };
  for (let attempt = 1; ; attempt += 1) {
    try {
      const { data, response } = await api.GET(address, { params });
      const shown = data as Fields;
      const current = path.includes("artifact-cache") ? (shown.overrides as Fields) : shown;
      const etag = response.headers.get("ETag");
      const saved = await api.PUT(address, {
        params,
        headers: etag ? { "If-Match": etag } : {},
        body: merge(opened as Fields, current, body, decisive),
      });
      return saved.data as Saved<P>;
    } catch (error) {
      const status = error instanceof ApiError && error.status;
      if (status === 412 && attempt < ATTEMPTS) continue;
      if (error instanceof Conflict) {
        void queryClient.invalidateQueries({ predicate: (query) => !query.meta?.pinned });
      }
      if (status !== 404) throw error;
      throw new Error("Someone has deleted this since you opened it.", { cause: error });
    }
  }
}
