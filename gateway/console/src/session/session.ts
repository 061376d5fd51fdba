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

export async function signIn(credentials: Schemas["SignIn"]): Promise<void> {
  await api.POST("/api/auth/session", { body: credentials });
  // What was fetched before a session ended may be another person's.
  queryClient.removeQueries({ type: "inactive" });
  if (!(await queryClient.query(sessionQuery))) {
    throw new Error(
      "The browser did not keep the session cookie. Allow cookies, and use the gateway's public address.",
    );
  }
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
