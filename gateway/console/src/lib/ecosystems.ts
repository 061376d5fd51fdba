import type { Schemas } from "@/api/client";

export type Ecosystem = Schemas["Ecosystem"];

export const ECOSYSTEMS: Record<Ecosystem, { label: string; example: string }> = {
  npm: { label: "npm", example: "lodash" },
  pypi: { label: "PyPI", example: "requests" },
  go: { label: "Go", example: "golang.org/x/text" },
  maven: { label: "Maven", example: "com.google.guava:guava" },
  nuget: { label: "NuGet", example: "Newtonsoft.Json" },
  cargo: { label: "Cargo", example: "serde" },
  composer: { label: "Composer", example: "monolog/monolog" },
  rubygems: { label: "RubyGems", example: "rails" },
};

/** For a `Select`. */
export const ECOSYSTEM_OPTIONS = Object.entries(ECOSYSTEMS).map(([value, { label }]) => ({
  value: value as Ecosystem,
  label,
}));

export function asEcosystem(name: string | null | undefined): Ecosystem | undefined {
  return ECOSYSTEM_OPTIONS.find((option) => option.value === name)?.value;
}
