import type { Schemas } from "@/api/client";
import { Status, type Tone } from "@/components/Status";

export type States<Value extends string> = Record<Value, { label: string; tone: Tone }>;

export function State<Value extends string>({ of, among }: { of: Value; among: States<Value> }) {
  const { tone, label } = among[of];
  return <Status tone={tone}>{label}</Status>;
}

export const DECISIONS: States<Schemas["Action"]> = {
  BLOCK: { label: "Block", tone: "bad" },
  WARN: { label: "Warn", tone: "warn" },
  ALLOW: { label: "Allow", tone: "good" },
};

export function PolicyState({ enabled, mode }: { enabled?: boolean; mode?: Schemas["Mode"] }) {
  if (enabled === false) return <Status tone="neutral">Disabled</Status>;
  if (mode === "monitor") return <Status tone="info">Monitoring</Status>;
  return <Status tone="good">Enforcing</Status>;
}
