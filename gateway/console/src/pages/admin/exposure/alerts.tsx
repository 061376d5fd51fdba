import { Alert, Anchor, Button, Group, Text, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { Siren } from "lucide-react";
import { Link } from "react-router";

import { api, type Schemas } from "@/api/client";
import { SecurityOnly } from "@/components/SecurityOnly";
import { Time } from "@/components/Time";
import { ECOSYSTEMS } from "@/lib/ecosystems";
import { plural } from "@/lib/format";

import { listed } from "../shared/cells";
import { type DialogProps, openDialog } from "../shared/dialog";
import { at } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";

export type ExposureAlert = Schemas["ExposureAlert"];

export const CAUSES = { malware: "malware", kev: "known to be exploited" };

/** Where to see who has it. A lead is not told an alert's incident. */
export function exposurePath({ id, incidentId }: ExposureAlert): string {
  return incidentId ? `/admin/incidents/${incidentId}` : `/admin/exposure?alertId=${id}`;
}

export function subjectOf({ packageName, versions, otherPackages = 0 }: ExposureAlert): string {
  const others = otherPackages > 0 ? ` and ${plural(otherPackages, "more package")}` : "";
  return `${packageName} ${listed(versions)}${others}`;
}

export function acknowledge(alert: ExposureAlert): void {
  openDialog(`Acknowledge the exposure to ${subjectOf(alert)}`, (close) => (
    <Acknowledgement alert={alert} close={close} />
  ));
}

/** An exposure that nobody has acknowledged yet. */
export function OpenAlert({ alert }: { alert: ExposureAlert }) {
  const { ecosystem, cause, actors, summary, detectedAt, otherPackages, incidentName } = alert;
  return (
    <Alert
      color="red"
      icon={<Siren size={18} />}
      title={
        otherPackages
          ? `${subjectOf(alert)} were served, and are ${CAUSES[cause]}`
          : `${subjectOf(alert)} (${ECOSYSTEMS[ecosystem].label}) was served, and was listed as ${CAUSES[cause]}`
      }
    >
      <Group justify="space-between" align="flex-end" gap="xs">
        <Text size="sm" flex="1 1 20rem">
          {incidentName ? `Incident: ${incidentName}` : summary}
          <br />
          Served to {listed(actors)}. Found <Time at={detectedAt} />.{" "}
          <Anchor component={Link} to={exposurePath(alert)} inherit c="inherit" underline="always">
            See who has it
          </Anchor>
        </Text>
        <SecurityOnly>
          <Button variant="default" size="xs" onClick={() => acknowledge(alert)}>
            Acknowledge
          </Button>
        </SecurityOnly>
      </Group>
    </Alert>
  );
}

function Acknowledgement({ alert, close }: DialogProps & { alert: ExposureAlert }) {
  const form = useForm({ initialValues: { note: "" } });
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Acknowledge"
      done="The exposure is acknowledged."
      submit={({ note }) =>
        api.POST("/api/admin/exposure/alerts/{id}/acknowledge", {
          ...at(alert),
          body: { note: note || undefined },
        })
      }
    >
      <Text size="sm">
        It leaves the dashboard, and stays on the Exposure page.
        {alert.incidentId && " Its incident stays open."}
      </Text>
      <Textarea
        label="What was done"
        autosize
        minRows={2}
        data-autofocus
        {...form.getInputProps("note")}
      />
    </RecordForm>
  );
}
