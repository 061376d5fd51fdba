import { capitalise } from "@/lib/format";

import type { components } from "../../generated/schema";
import { aboutField, inConsoleWords } from "./wording";

type Problem = components["schemas"]["Problem"];

/** The API's error body as an exception. Every failed call throws one. */
export class ApiError extends Error implements Problem {
  readonly error: string;
  readonly detail: string;
  readonly title: string;
  readonly status: number;
  readonly code: string;
  readonly field?: string;
  /** What is wrong with `field`, to show beside its input. */
  readonly reason: string;

  constructor(problem: Omit<Problem, "detail">) {
    const { error, field } = problem;
    const named = field && error.startsWith(`${field}: `) ? field : undefined;
    const reason = inConsoleWords(named ? error.slice(named.length + 2) : error);
    super(named ? aboutField(named, reason) : reason);
    this.reason = capitalise(reason);
    this.error = this.detail = problem.error;
    this.title = problem.title;
    this.status = problem.status;
    this.code = problem.code;
    this.field = problem.field ?? undefined;
  }

  /** A proxy in front of the gateway may answer with something other than a problem. */
  static async from(response: Response): Promise<ApiError> {
    const body = (await response.json().catch(() => null)) as Partial<Problem> | null;
    return new ApiError({
      error: `The server answered with status ${response.status}.`,
      title: response.statusText,
      code: "unexpected_answer",
      ...body,
      status: response.status,
    });
  }

  static unreachable(): ApiError {
    const error = "The gateway cannot be reached. Check your connection and try again.";
    return new ApiError({ error, title: "No answer", status: 0, code: "unreachable" });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : "Something went wrong.";
}
