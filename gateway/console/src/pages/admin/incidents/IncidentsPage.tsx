import { Group } from "@mantine/core";
import { Siren } from "lucide-react";
import { useNavigate } from "react-router";

import { $api, type Schemas } from "@/api/client";
import { keepRows } from "@/api/queries";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { formatCount } from "@/lib/format";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { AddButton } from "../shared/actions";
import { countColumn, Name, Note } from "../shared/cells";
import { ChoiceFilter, keyIn, optionsOf, SearchFilter } from "../shared/filters";
import { byId, PagedTable, useListing } from "../shared/PagedTable";
import { State } from "../shared/states";
import { type Incident, incidentPath, STATUSES } from "./incident";

function Progress({ total, open }: Schemas["CleanupProgress"]) {
  return (
    <>
      {formatCount(total)}
      <Note>{total > 0 && (open > 0 ? `${formatCount(open)} open` : "cleaned")}</Note>
    </>
  );
}

export default function IncidentsPage() {
  const navigate = useNavigate();
  const listing = useListing();
  const [filters] = useUrlFilters(["status"]);
  const query = { ...listing.query, status: keyIn(STATUSES, filters.status) };
  const incidents = $api.useQuery("get", "/api/admin/incidents", { params: { query } }, keepRows);
  return (
    <Page
      title="Incidents"
      description="Block a published list of malware, see who was served any of it, and follow the clean-up."
      actions={<AddButton label="Import a list" onClick={() => navigate(incidentPath("import"))} />}
    >
      <Group gap="xs">
        <SearchFilter label="Search by name or package" />
        <ChoiceFilter name="status" label="Status" options={optionsOf(STATUSES)} />
      </Group>
      <PagedTable<Incident>
        label="Incidents"
        query={incidents}
        listing={listing}
        filtered={!!query.status}
        rowKey={byId}
        empty={
          <Empty title="No incidents" icon={Siren}>
            One opens when a list is imported, or when a feed reports malware that was served.
          </Empty>
        }
        columns={[
          {
            header: "Incident",
            cell: (row) => (
              <Name
                to={incidentPath(row.id)}
                note={row.source === "feed" ? "Reported by a feed" : `By ${row.createdBy}`}
              >
                {row.name}
              </Name>
            ),
          },
          { header: "Status", cell: (row) => <State of={row.status} among={STATUSES} /> },
          { header: "Opened", cell: (row) => <Time at={row.createdAt} /> },
          countColumn("Listed", (row) => row.listed),
          {
            header: "People",
            align: "right",
            cell: (row) => <Progress {...row.affected.people} />,
          },
          {
            header: "Projects",
            align: "right",
            cell: (row) => <Progress {...row.affected.projects} />,
          },
          {
            header: "Builds",
            align: "right",
            cell: (row) => <Progress {...row.affected.builds} />,
          },
        ]}
      />
    </Page>
  );
}
