import createFetchClient, { createQuerySerializer } from "openapi-fetch";
import createQueryClient from "openapi-react-query";

import { setClock } from "@/lib/useNow";

import { noteCall } from "./changes";
import { ApiError } from "./error";
import type { components, paths } from "../../generated/schema";

export type Schemas = components["schemas"];

/** The gateway's path prefix without its last slash: empty when it is served at the root. */
export const basePath = new URL(document.baseURI).pathname.replace(/\/$/, "");

/** Spaces around a password are part of it, and a pasted `text` keeps its line numbers. */
const VERBATIM = /password|^text$/i;

/** Pasted text often brings a space or a line break with it. */
function trimmed(name: string, value: unknown): unknown {
  return typeof value === "string" && !VERBATIM.test(name) ? value.trim() : value;
}

function querySerializer(query: Record<string, unknown>): string {
  const entries = Object.entries(query).map(([name, value]) => [name, trimmed(name, value)]);
  return createQuerySerializer()(Object.fromEntries(entries));
}

/** Plain calls. They throw an `ApiError` unless they succeed. */
export const api = createFetchClient<paths>({
  baseUrl: basePath,
  // The gateway takes the session cookie for a change only beside this header.
  headers: { "X-Requested-With": "console" },
  bodySerializer: (body: unknown) => JSON.stringify(body, trimmed),
  querySerializer,
});

api.use({
  async onResponse({ request, response, schemaPath }) {
    setClock(response.headers.get("Date"));
    if (!response.ok) throw await ApiError.from(response);
    noteCall(request.method, schemaPath);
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
  const search = querySerializer(query);
  return `${basePath}${path}${search && "?"}${search}`;
}
