import { Anchor, Text, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { Link } from "react-router";

import { api, bodyOf, type Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { plural } from "@/lib/format";

import { listed } from "../shared/cells";
import { type DialogProps, openDialog, showNotice } from "../shared/dialog";
import { at } from "../shared/PagedTable";
import { RecordForm } from "../shared/RecordForm";
import { type Incident, openCount } from "./incident";

export function revokeTokens(incident: Incident): void {
  confirm({
    title: "Revoke their tokens?",
    message:
      "Every registry token of the affected people ends, yours too if you are one, and so does each affected build’s CI token. Those who are cleaned and have had theirs revoked keep their new ones.",
    verb: "Revoke",
    action: async () => {
      const revoked = await bodyOf(
        api.POST("/api/admin/incidents/{id}/revoke-tokens", at(incident)),
      );
      showNotice("Tokens revoked", <Revoked {...revoked} />);
    },
  });
}

function Revoked({
  registryTokens,
  people,
  ciTokens,
  serviceAccounts,
}: Schemas["IncidentRevocation"]) {
  return (
    <>
      <Text size="sm">
        Revoked {plural(registryTokens, "registry token")} and {plural(ciTokens, "CI token")}. No
        others of theirs were active.{" "}
        {people.length > 0 && `${listed(people, 10)} must log in again.`}
      </Text>
      {serviceAccounts.length > 0 && (
        <Text size="sm">
          The keys of {listed(serviceAccounts, 10)} still work. If a build could read one,{" "}
          <Anchor component={Link} to="/admin/service-accounts" inherit underline="always">
            rotate it
          </Anchor>
          .
        </Text>
      )}
      <Text size="sm">
        API tokens, and the secrets of other systems on those machines, are not revoked.
      </Text>
    </>
  );
}

export function cleanAll(incident: Incident): void {
  confirm({
    title: "Mark everyone as cleaned?",
    message: `This covers all ${plural(openCount(incident), "open person or build", "open people and builds")}, whatever the list is filtered by.`,
    verb: "Mark as cleaned",
    harmless: true,
    action: () =>
      api.POST("/api/admin/incidents/{id}/affected", {
        ...at(incident),
        body: { status: "cleaned" },
      }),
    done: "Everyone is marked as cleaned.",
  });
}

export function end(incident: Incident, how: "close" | "withdraw"): void {
  openDialog(how === "close" ? "Close the incident" : "Withdraw the incident", (close) => (
    <Ending incident={incident} how={how} close={close} />
  ));
}

function Ending({
  incident,
  how,
  close,
}: DialogProps & { incident: Incident; how: "close" | "withdraw" }) {
  const form = useForm({ initialValues: { note: "" } });
  const isClosing = how === "close";
  const open = openCount(incident);
  const { notRevoked } = incident.affected;
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel={isClosing ? "Close incident" : "Withdraw"}
      done={isClosing ? "The incident is closed." : "The incident is withdrawn."}
      submit={(body) =>
        isClosing
          ? api.POST("/api/admin/incidents/{id}/close", { ...at(incident), body })
          : api.POST("/api/admin/incidents/{id}/withdraw", { ...at(incident), body })
      }
    >
      <Text size="sm">
        {isClosing
          ? "Closing unblocks nothing. It opens again if somebody else turns out to have been served."
          : `Its ${plural(incident.entries, "entry is", "entries are")} deleted, and those versions are served again unless something else blocks them. This cannot be undone.`}
      </Text>
      {isClosing && open + notRevoked > 0 && (
        <Text size="sm" fw={500}>
          {open > 0 &&
            `${plural(open, "person or build is", "people and builds are")} not cleaned. `}
          {notRevoked > 0 &&
            `The tokens of ${plural(notRevoked, "person or build", "people and builds")} are not revoked.`}
        </Text>
      )}
      <Textarea
        label={isClosing ? "What was done" : "Why"}
        required={isClosing && open > 0}
        autosize
        minRows={2}
        data-autofocus
        {...form.getInputProps("note")}
      />
    </RecordForm>
  );
}
