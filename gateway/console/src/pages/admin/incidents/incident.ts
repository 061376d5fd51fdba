import type { Schemas } from "@/api/client";

import type { States } from "../shared/states";

export type Incident = Schemas["Incident"];

export const BACK = { to: "/admin/incidents", label: "Incidents" };

export const STATUSES: States<Incident["status"]> = {
  open: { label: "Open", tone: "bad" },
  closed: { label: "Closed", tone: "good" },
  withdrawn: { label: "Withdrawn", tone: "neutral" },
};

export function incidentPath(id: string): string {
  return `${BACK.to}/${id}`;
}

/** How many people and builds are not cleaned yet. */
export function openCount({ affected }: Incident): number {
  return affected.people.open + affected.builds.open;
}

export function describeListed(versions: string): string {
  return versions === "*" ? "All" : versions;
}
