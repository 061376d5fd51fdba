import { Container } from "@mantine/core";
import { ModalsProvider } from "@mantine/modals";
import { useQuery } from "@tanstack/react-query";
import { Navigate, Outlet, useLocation } from "react-router";

import { ErrorAlert } from "@/components/QueryState";
import { SessionContext, sessionQuery, useSession } from "@/session/session";

import { Forbidden } from "./deadEnds";
import { mayOpen, type PageRoute } from "./navigation";
import { Shell } from "./Shell";

/** Sends whoever has no session to sign in, and back here afterwards. */
export function SignedIn() {
  const session = useQuery(sessionQuery);
  const { pathname, search } = useLocation();
  if (session.data === null) {
    const query = pathname === "/" ? "" : `?next=${encodeURIComponent(pathname + search)}`;
    return <Navigate to={`/sign-in${query}`} replace />;
  }
  if (session.data === undefined) {
    return (
      <Container size="xs" pt="xl">
        <ErrorAlert error={session.error} onRetry={session.refetch} />
      </Container>
    );
  }
  return (
    <SessionContext value={session.data}>
      <ModalsProvider>
        <Shell />
      </ModalsProvider>
    </SessionContext>
  );
}

export function RoleGate({ page }: { page: PageRoute }) {
  return mayOpen(page, useSession().role) ? <Outlet /> : <Forbidden />;
}

export function Home() {
  return (
    <Navigate to={useSession().role === "developer" ? "/check" : "/admin/dashboard"} replace />
  );
}
