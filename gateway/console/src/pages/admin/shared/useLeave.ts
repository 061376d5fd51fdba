import { useEffect, useRef } from "react";
import { useNavigate } from "react-router";

/** Leaves a deleted record's page, and ends once the page can no longer ask for the record. */
export function useLeave(to: string): () => Promise<void> {
  const navigate = useNavigate();
  const unmounted = useRef<Promise<void>>(null);
  useEffect(() => {
    let announce: () => void;
    unmounted.current = new Promise((resolve) => {
      announce = resolve;
    });
    return () => announce();
  }, []);
  return async () => {
    await navigate(to, { replace: true });
    await unmounted.current;
  };
}
