import type { Schemas } from "@/api/client";

import table from "./ecosystems.json";

export type Ecosystem = Schemas["Ecosystem"];

interface Capabilities {
  label: string;
  exampleName: string;
  examplePattern: string;
  /** Has `{name}` and `{version}` in it. */
  installCommand: string | null;
  authorsSetDates: boolean;
  unsupportedRules: string[];
}

/** The gateway's own table, which `npm run ecosystems` copies. */
export const ECOSYSTEMS: Record<Ecosystem, Capabilities> = table;

/** For a `Select`. */
export const ECOSYSTEM_OPTIONS = Object.entries(ECOSYSTEMS).map(([value, { label }]) => ({
  value: value as Ecosystem,
  label,
}));

export function asEcosystem(name: string | null | undefined): Ecosystem | undefined {
  return ECOSYSTEM_OPTIONS.find((option) => option.value === name)?.value;
}
