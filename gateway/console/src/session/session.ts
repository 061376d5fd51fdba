import { queryOptions } from "@tanstack/react-query";
import { createContext, use } from "react";

import { api, basePath, bodyOf, type Schemas } from "@/api/client";
import { queryClient, SESSION_KEY } from "@/api/queries";
import { pageWork } from "@/components/unsaved";

export type Role = Schemas["Role"];
export type Identity = Schemas["Identity"];

/** Whose the fetched data is. */
let ownerId: string | undefined;
/** The role and teams with which it was fetched. */
let ownerRights: string | undefined;

async function fetchIdentity(): Promise<Identity | null> {
  const { user } = await bodyOf(api.GET("/api/auth/session"));
  if (!user) return null;
  const rights = JSON.stringify([user.id, user.role, user.teams]);
  if (rights !== ownerRights) {
    queryClient.removeQueries({ type: "inactive", predicate: (it) => it.queryKey !== SESSION_KEY });
  }
  if (ownerId && ownerId !== user.id) {
    void queryClient.resetQueries({ predicate: (query) => !query.meta?.pinned });
  }
  ownerId = user.id;
  ownerRights = rights;
  return user;
}

/** Who is signed in, or null. The session itself is in a cookie that scripts cannot read. */
export const sessionQuery = queryOptions({
  queryKey: SESSION_KEY,
  queryFn: fetchIdentity,
  meta: { pinned: true },
});

export async function signIn(credentials: Schemas["SignIn"]): Promise<void> {
  await api.POST("/api/auth/session", { body: credentials });
  if (!(await queryClient.query(sessionQuery))) {
    throw new Error(
      "The browser did not keep the session cookie. Allow cookies, and use the gateway's public address.",
    );
  }
}

/** Loads a new document, so that nothing of this person's stays in memory. */
function leave(): void {
  pageWork.clear();
  window.location.assign(`${basePath}/sign-in`);
}

const signOuts = new BroadcastChannel(`sign-out ${basePath}`);
signOuts.addEventListener("message", leave);

/** In every tab of this browser. */
export async function signOut(): Promise<void> {
  await api.DELETE("/api/auth/session");
  signOuts.postMessage(null);
  leave();
}

export const SessionContext = createContext<Identity | null>(null);

export function useSession(): Identity {
  const identity = use(SessionContext);
  if (!identity) throw new Error("This page is outside the signed-in shell.");
  return identity;
}

/** Auditors see the Security pages, and change nothing on them. */
export function useCanEdit(): boolean {
  return useSession().role === "security";
}

/** Security and auditors read everything. A lead reads only what concerns their teams. */
export function useSeesAll(): boolean {
  return useSession().role !== "developer";
}

export function useLedTeamIds(): string[] {
  return useSession().teams.flatMap(({ id, isLead }) => (isLead ? id : []));
}
