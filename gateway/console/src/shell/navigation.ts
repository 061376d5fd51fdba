import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";

import type { Role } from "@/session/session";

export interface PageRoute {
  /** Without a leading slash. It may hold parameters, as in `admin/policies/:id`. */
  path: string;
  load: () => Promise<{ default: ComponentType }>;
  /** Who may open it. Left out: everyone who is signed in. */
  roles?: readonly Role[];
  /** Left out for a page that is reached only from another. */
  link?: { label: string; icon: LucideIcon };
}

/** A group of links in the navigation, with the pages behind them. */
export interface Section {
  title: string;
  pages: PageRoute[];
}

export function mayOpen(page: PageRoute, role: Role | null | undefined): boolean {
  return !page.roles || (role != null && page.roles.includes(role));
}
