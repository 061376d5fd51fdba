import { useNavigate } from "react-router";

/** Leaves a deleted record's page at once, before the page can ask for the record again. */
export function useLeave(to: string): () => unknown {
  const navigate = useNavigate();
  return () => navigate(to, { replace: true, flushSync: true });
}
