import type { Schemas } from "@/api/client";
import type { Column } from "@/components/DataTable";
import { PackageName } from "@/components/PackageName";
import { Time } from "@/components/Time";

import { countColumn, Name, Pairs } from "../shared/cells";

export const EXPOSURE_COLUMNS: Column<Schemas["Exposure"]>[] = [
  { header: "Who", cell: (row) => <Name note={row.tokenName}>{row.actor}</Name> },
  // All of it, since any key may be the one that finds the build.
  { header: "Build", cell: (row) => <Pairs of={row.metadata} /> },
  {
    header: "Package",
    width: "20%",
    cell: (row) => (
      <PackageName ecosystem={row.ecosystem} name={row.packageName} version={row.version} />
    ),
  },
  countColumn("Downloads", (row) => row.count),
  { header: "First", cell: (row) => <Time at={row.firstAt} /> },
  { header: "Last", cell: (row) => <Time at={row.lastAt} /> },
];
