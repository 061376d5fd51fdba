import { plural } from "@/lib/format";

export const UNITS = { d: "day", h: "hour", m: "minute", s: "second" };

/** `3d` as "3 days". */
export function formatSpan(span: string): string {
  const unit = UNITS[span.slice(-1) as keyof typeof UNITS];
  return plural(Number(span.slice(0, -1)), unit);
}

export function formatSeconds(seconds: number): string {
  if (seconds > 0 && seconds < 1) return `${Math.ceil(seconds * 1000)} ms`;
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return `${Math.round(seconds / 3600)} h`;
}
