import { Alert, Button, Stack, Text } from "@mantine/core";
import { Users } from "lucide-react";

import { capitalise, plural } from "@/lib/format";

import { Facts } from "./Facts";
import { fieldName } from "./fieldName";
import { ErrorAlert } from "./QueryState";
import { Conflict } from "./saveRecord";

function describe(value: unknown): string {
  if (value == null || value === "") return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return typeof value === "string" ? value : JSON.stringify(value);
  if (Array.isArray(value)) return value.map(describe).join(", ");
  const given = Object.entries(value).filter(([, inner]) => describe(inner));
  const label = (name: string) => (name === "name" ? "" : `${fieldName(name)}: `);
  return given.map(([name, inner]) => label(name) + describe(inner)).join(" ");
}

function summarise(field: string, value: unknown): string {
  // Secrets are not shown, and ids would say nothing.
  if (field === "auth" || (field.endsWith("Id") && value)) return "changed";
  if (field.endsWith("Ids") && Array.isArray(value))
    return plural(value.length, "entry", "entries");
  return describe(value) || "empty";
}

/** Why a save failed. After a conflict, it offers to save all the same. */
export function SaveError({ error, onRetry }: { error: unknown; onRetry: () => void }) {
  if (!(error instanceof Conflict)) return <ErrorAlert error={error} />;
  const theirs = Object.entries(error.theirs).map(
    ([field, value]) => [capitalise(fieldName(field)), summarise(field, value)] as const,
  );
  return (
    <Alert color="yellow" icon={<Users size={18} />}>
      <Stack gap="xs" align="flex-start">
        <Text inherit>
          Someone else has changed this since you opened it, so nothing was saved. It now has:
        </Text>
        <Facts items={Object.fromEntries(theirs)} />
        <Button
          variant="default"
          size="xs"
          onClick={() => {
            error.overrule();
            onRetry();
          }}
        >
          Save mine anyway
        </Button>
      </Stack>
    </Alert>
  );
}
