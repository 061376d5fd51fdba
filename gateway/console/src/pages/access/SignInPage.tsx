import { useQuery } from "@tanstack/react-query";
import { Navigate, useSearchParams } from "react-router";

import { ErrorAlert } from "@/components/QueryState";
import { sessionQuery } from "@/session/session";

import { Doorway } from "./Doorway";
import { explainRefusal } from "./refusals";
import { SignInWays } from "./SignInWays";

/** Where to go afterwards. Only a path of this console will do. */
function destinationOf(next: string | null): string {
  return next && /^\/[a-z][\w/-]*(\?.*)?$/.test(next) ? next : "/";
}

export default function SignInPage() {
  const [search] = useSearchParams();
  const session = useQuery(sessionQuery);
  const next = destinationOf(search.get("next"));
  const refusal = search.get("error");
  if (session.data) return <Navigate to={next} replace />;
  return (
    <Doorway
      title="Sign in"
      description={next.startsWith("/check?") && "Then you will see the check for your package."}
    >
      <ErrorAlert error={refusal && new Error(explainRefusal(refusal))} />
      <SignInWays next={next} />
    </Doorway>
  );
}
