import { queryOptions } from "@tanstack/react-query";
import { createContext, use } from "react";

import { api, bodyOf, type Schemas } from "@/api/client";
import { queryClient, SESSION_KEY } from "@/api/queries";

export type Role = Schemas["Role"];
export type Identity = Schemas["Identity"];

/** Who is signed in, or null. The session itself is in a cookie that scripts cannot read. */
export const sessionQuery = queryOptions({
  queryKey: SESSION_KEY,
  queryFn: async () => (await bodyOf(api.GET("/api/auth/session"))).user ?? null,
  meta: { pinned: true },
});

/** Forgets what the last person saw, and asks who is signed in now. */
export async function reloadSession(): Promise<void> {
  queryClient.removeQueries({ predicate: (query) => query.queryKey[0] !== SESSION_KEY[0] });
  await queryClient.refetchQueries({ queryKey: SESSION_KEY });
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
