const counts = new Intl.NumberFormat("en");
const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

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

/** In the reader's time zone. */
export function formatMoment(at: string): string {
  return moments.format(new Date(at));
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
