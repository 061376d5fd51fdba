import { Container } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Activity, useState } from "react";
import { Navigate, Outlet, useLocation } from "react-router";

import { DialogStack } from "@/components/DialogStack";
import { HoldDroppedFile } from "@/components/droppedFile";
import { ErrorAlert } from "@/components/QueryState";
import { Doorway } from "@/pages/access/Doorway";
import { SignInWays } from "@/pages/access/SignInWays";
import { SessionContext, sessionQuery, useSession } from "@/session/session";

import { Forbidden } from "./deadEnds";
import { mayOpen, type PageRoute } from "./navigation";
import { Shell } from "./Shell";

/**
 * Sends whoever has no session to sign in, and back here afterwards. When a session ends, its page
 * is only hidden, so that the same person finds their forms as they left them.
 */
export function SignedIn() {
  const session = useQuery(sessionQuery);
  const { pathname, search } = useLocation();
  const [lastSeen, setLastSeen] = useState(session.data);
  if (session.data && session.data !== lastSeen) setLastSeen(session.data);
  const identity = session.data ?? lastSeen;
  if (identity) {
    return (
      <>
        {!session.data && (
          <Doorway title="Sign in" description="Your session has ended. What you entered is kept.">
            <SignInWays next={pathname + search} target="_blank" />
            <HoldDroppedFile />
          </Doorway>
        )}
        <Activity key={identity.id} mode={session.data ? "visible" : "hidden"}>
          <SessionContext value={identity}>
            <DialogStack />
            <Shell />
          </SessionContext>
        </Activity>
      </>
    );
  }
  if (session.data === null) {
    const query = pathname === "/" ? "" : `?next=${encodeURIComponent(pathname + search)}`;
    return <Navigate to={`/sign-in${query}`} replace />;
  }
  return (
    <Container size="xs" pt="xl">
      <ErrorAlert error={session.error} onRetry={session.refetch} />
    </Container>
  );
}

export function RoleGate({ page }: { page: PageRoute }) {
  return mayOpen(page, useSession()) ? <Outlet /> : <Forbidden />;
}

export function Home() {
  return (
    <Navigate to={useSession().role === "developer" ? "/check" : "/admin/dashboard"} replace />
  );
}
