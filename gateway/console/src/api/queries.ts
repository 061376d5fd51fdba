import { keepPreviousData, MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";

import { ApiError } from "./error";

declare module "@tanstack/react-query" {
  interface Register {
    /** `pinned` keeps a query from being fetched again after every change. */
    queryMeta: { pinned?: boolean };
  }
}

export const SESSION_KEY = ["session"];

const KEPT_MILLISECONDS = 24 * 60 * 60 * 1000;

/** For a query with filters or pages: the old rows stay until the new ones arrive. */
export const keepRows = { placeholderData: keepPreviousData };

/**
 * For the record that a form starts from, in a component keyed by that record's id. No later visit
 * gets an old copy, yet this one keeps it while it waits behind the sign-in.
 */
export const seedsForm = { gcTime: 0, placeholderData: keepPreviousData };

/** For an answer that counts against a quota. Each visit asks, but not each return to the tab. */
export const rationed = { staleTime: 5000, gcTime: 0 };

/** Reads the person's role and teams again. */
export function refreshRights(): void {
  void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
}

function noticeLostAccess(error: unknown): void {
  if (!(error instanceof ApiError)) return;
  if (error.status === 401) queryClient.setQueryData(SESSION_KEY, null);
  else if (error.code === "forbidden") refreshRights();
}

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always",
      // A form that waits behind the sign-in needs its record still to be there afterwards.
      gcTime: KEPT_MILLISECONDS,
      retry: (failures, error) => failures < 1 && error instanceof ApiError && error.status === 0,
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({ onError: noticeLostAccess }),
  mutationCache: new MutationCache({
    onError: noticeLostAccess,
    // A change can show anywhere, and only what is on screen is fetched again.
    onSuccess: () => {
      void queryClient.invalidateQueries({ predicate: (query) => !query.meta?.pinned });
    },
  }),
});
