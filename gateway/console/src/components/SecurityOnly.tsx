import type { ReactNode } from "react";

import { useCanEdit } from "@/session/session";

/** Hides controls that change something from those who may only read. */
export function SecurityOnly({ children }: { children: ReactNode }) {
  return useCanEdit() ? children : null;
}
