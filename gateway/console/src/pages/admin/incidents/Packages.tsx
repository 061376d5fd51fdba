import { Stack } from "@mantine/core";
import { createSearchParams, useNavigate } from "react-router";

import { $api, api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { PackageName } from "@/components/PackageName";
import { Empty } from "@/components/QueryState";
import { asEcosystem } from "@/lib/ecosystems";

import { menuColumn } from "../shared/actions";
import { Note } from "../shared/cells";
import { SearchFilter } from "../shared/filters";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { State, type States } from "../shared/states";
import { describeListed, type Incident } from "./incident";

type Listed = Schemas["IncidentPackage"];

const STATUSES: States<Listed["status"]> = {
  blocking: { label: "Blocking", tone: "bad" },
  overridden: { label: "Has an override", tone: "warn" },
  withdrawn: { label: "Withdrawn", tone: "neutral" },
  reported: { label: "Reported by a feed", tone: "info" },
};

function remove(row: Listed): void {
  confirm({
    title: `Take ${row.packageName} ${row.versions} off the list?`,
    message:
      "It is served again, unless something else blocks it. Whoever had nothing else on the list leaves the incident.",
    verb: "Remove",
    action: () => api.DELETE("/api/admin/malicious-packages/{id}", at(row)),
    done: "It is off the list.",
  });
}

export function Packages({ incident: { id } }: { incident: Incident }) {
  const navigate = useNavigate();
  const listing = useListing();
  const packages = $api.useQuery(
    "get",
    "/api/admin/incidents/{id}/packages",
    { params: { path: { id }, query: listing.query } },
    keepRows,
  );
  const showEntries = ({ ecosystem, packageName }: Listed) =>
    navigate(`/admin/malware?${createSearchParams({ ecosystem, search: packageName }).toString()}`);
  return (
    <Stack gap="sm">
      <SearchFilter label="Search by package" />
      <PagedTable<Listed>
        label="List"
        query={packages}
        listing={listing}
        rowKey={byId}
        empty={<Empty title="The list is empty" />}
        columns={[
          {
            header: "Package",
            cell: ({ ecosystem, packageName }) => {
              const known = asEcosystem(ecosystem);
              return known ? <PackageName ecosystem={known} name={packageName} /> : packageName;
            },
          },
          { header: "Versions", cell: (row) => describeListed(row.versions) },
          {
            header: "Status",
            cell: (row) => (
              <>
                <State of={row.status} among={STATUSES} />
                <Note>{row.advisory}</Note>
              </>
            ),
          },
          menuColumn((row) => ({
            name: `${row.packageName} ${row.versions}`,
            actions: [
              { label: "Malware entries", reads: true, run: () => showEntries(row) },
              (row.status === "blocking" || row.status === "overridden") && {
                label: "Remove",
                danger: true,
                run: () => remove(row),
              },
            ],
          })),
        ]}
      />
    </Stack>
  );
}
