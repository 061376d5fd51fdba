import type { Schemas } from "@/api/client";

import { Status } from "./Status";

/** What a download would meet. */
export function VersionStatus({ status }: { status: Schemas["VersionStatus"] }) {
  switch (status) {
    case "allowed":
      return <Status tone="good">Allowed</Status>;
    case "blocked":
      return <Status tone="bad">Blocked</Status>;
    case "unknown":
      return <Status tone="warn">Unknown</Status>;
  }
}
