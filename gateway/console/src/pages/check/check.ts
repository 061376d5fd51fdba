import { useQuery } from "@tanstack/react-query";

import { api, bodyOf, type Schemas } from "@/api/client";
import type { Ecosystem } from "@/lib/ecosystems";

export type Report = Schemas["PackageReport"];
export type VersionReport = Schemas["VersionReport"];

/** What the address says to check, as in a blocked download's `checkUrl`. */
export interface Subject {
  ecosystem: Ecosystem;
  package: string;
  version: string;
  repository: string;
}

export const CHECK_KEY = ["check"];

/** Checks are rationed, so one is repeated on a return to the tab only once it has aged. */
export function useCheck(body: Schemas["PackageCheck"], enabled = true) {
  return useQuery({
    queryKey: [...CHECK_KEY, body],
    queryFn: () => bodyOf(api.POST("/api/package-check", { body })),
    enabled,
    staleTime: 15_000,
    meta: { pinned: true },
  });
}

export function licenceOf({ license }: { license?: string | null }): string | undefined {
  return license === null ? "None declared" : license;
}

const COMMANDS: Record<Ecosystem, (name: string, version: string) => string> = {
  npm: (name, version) => `npm install ${word(`${name}@${version}`)}`,
  pypi: (name, version) => `pip install ${word(`${name}==${version}`)}`,
  go: (name, version) => `go get ${word(`${name}@${version}`)}`,
  maven: (name, version) => `${name}:${version}`,
  nuget: (name, version) => `dotnet add package ${word(name)} --version ${word(version)}`,
  cargo: (name, version) => `cargo add ${word(`${name}@${version}`)}`,
  composer: (name, version) => `composer require ${word(`${name}:${version}`)}`,
  rubygems: (name, version) => `bundle add ${word(name)} --version ${word(version)}`,
};

/** The text ends up in a shell, and a registry chose it. */
function word(text: string): string {
  return /^[\w@./:=+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function installCommand(report: Report, version: string): string {
  return COMMANDS[report.ecosystem](report.package, version);
}
