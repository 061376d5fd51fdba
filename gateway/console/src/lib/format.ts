const counts = new Intl.NumberFormat("en");
const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });
const MOMENT = { dateStyle: "medium", timeStyle: "medium" } as const;
const moments = new Intl.DateTimeFormat(undefined, { ...MOMENT, timeZone: "UTC" });
const localMoments = new Intl.DateTimeFormat(undefined, MOMENT);

export function formatCount(count: number): string {
  return counts.format(count);
}

/** "1 version", "2 versions". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function formatBytes(bytes: number): string {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power] ?? ""}`;
}

/** In UTC, as date filters, reports and exports are. */
export function formatMoment(at: string): string {
  return `${moments.format(new Date(at))} UTC`;
}

/** The gateway's reasons give times as RFC 3339, for terminals and logs. */
export function withReadableTimes(text: string): string {
  return text.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, (at) =>
    Number.isNaN(Date.parse(at)) ? at : formatMoment(at),
  );
}

export function formatLocalMoment(at: string): string {
  return `${localMoments.format(new Date(at))} your time`;
}

const DAY = 86_400;
const SPANS: [unit: Intl.RelativeTimeFormatUnit, seconds: number, usedFrom: number][] = [
  ["year", 365 * DAY, 730 * DAY],
  ["month", 30.4 * DAY, 100 * DAY],
  ["day", DAY, DAY - 1800],
  ["hour", 3600, 3570],
  ["minute", 60, 45],
];

/** "3 days ago", "in 2 hours". */
export function formatRelative(at: string, now: number): string {
  const seconds = (Date.parse(at) - now) / 1000;
  const span = SPANS.find(([, , usedFrom]) => Math.abs(seconds) >= usedFrom);
  if (span) return relative.format(Math.round(seconds / span[1]), span[0]);
  return seconds > 10 ? "in under a minute" : "just now";
}
