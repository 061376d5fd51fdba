import createFetchClient, { createQuerySerializer } from "openapi-fetch";
import createQueryClient from "openapi-react-query";

import { ApiError } from "./error";
import type { components, paths } from "../../generated/schema";

export type Schemas = components["schemas"];

/** The gateway's path prefix without its last slash: empty when it is served at the root. */
export const basePath = new URL(document.baseURI).pathname.replace(/\/$/, "");

/** Plain calls. They throw an `ApiError` unless they succeed. */
export const api = createFetchClient<paths>({
  baseUrl: basePath,
  // The gateway takes the session cookie for a change only beside this header.
  headers: { "X-Requested-With": "console" },
});

api.use({
  async onResponse({ response }) {
    if (!response.ok) throw await ApiError.from(response);
  },
  onError({ error, request }) {
    return request.signal.aborted && error instanceof Error ? error : ApiError.unreachable();
  },
});

/** The same calls as TanStack Query hooks. */
export const $api = createQueryClient(api);

/** The body of a successful answer. */
export async function bodyOf<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}

/** An address for a link to follow, such as a CSV export's. */
export function apiUrl(path: string, query: Record<string, unknown> = {}): string {
  const search = createQuerySerializer()(query);
  return `${basePath}${path}${search && "?"}${search}`;
}
