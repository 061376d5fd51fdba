import { useQuery } from "@tanstack/react-query";

import { api, bodyOf, type Schemas } from "@/api/client";
import { rationed } from "@/api/queries";
import { type Ecosystem, ECOSYSTEMS } from "@/lib/ecosystems";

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

export function useCheck(body: Schemas["PackageCheck"], enabled = true) {
  return useQuery({
    queryKey: [...CHECK_KEY, body],
    queryFn: () => bodyOf(api.POST("/api/package-check", { body })),
    enabled,
    ...rationed,
  });
}

export function licenceOf({ license }: { license?: string | null }): string | undefined {
  return license === null ? "None declared" : license;
}

/** The text ends up in a shell, and a registry chose it. */
function word(text: string): string {
  return /^[\w@./:=+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A command that installs the version, or its coordinates where the client has no such command. */
export function installSnippet(report: Report, version: string): { label: string; code: string } {
  const template = ECOSYSTEMS[report.ecosystem].installCommand;
  if (template === null) return { label: "Coordinates", code: `${report.package}:${version}` };
  const fill = (part: string) =>
    part.replace(/\{name\}|\{version\}/g, (slot) => (slot === "{name}" ? report.package : version));
  return { label: "Command", code: template.split(" ").map(fill).map(word).join(" ") };
}
