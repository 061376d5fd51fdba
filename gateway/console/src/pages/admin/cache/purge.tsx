import { useForm } from "@mantine/form";

import { api, bodyOf } from "@/api/client";
import { notifyDone } from "@/components/notify";
import { formatBytes, plural } from "@/lib/format";

import { type DialogProps, openDialog } from "../shared/dialog";
import { Choice, PackageFields, type PackageValues } from "../shared/inputs";
import { RecordForm } from "../shared/RecordForm";

const SCOPES = {
  package: { label: "One package", explanation: "One version of it, or all." },
  all: {
    label: "Everything",
    explanation:
      "Builds are slower until the cache has filled again, and fail if a registry is down.",
  },
};

export function purge(): void {
  openDialog("Purge the cache on every replica", (close) => <PurgeForm close={close} />);
}

function PurgeForm({ close }: DialogProps) {
  const form = useForm<PackageValues & { scope: keyof typeof SCOPES }>({
    initialValues: { scope: "package", ecosystem: "npm", packageName: "", version: "" },
  });
  const all = form.values.scope === "all";
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel={all ? "Purge everything" : "Purge"}
      fieldFor={(field) => (field === "package" ? "packageName" : undefined)}
      submit={({ ecosystem, packageName, version }) =>
        bodyOf(
          api.POST("/api/artifact-cache/purge", {
            body: all ? { all } : { ecosystem, package: packageName, version },
          }),
        )
      }
      onDone={({ files, bytes }) =>
        notifyDone(
          `Purged ${plural(files, "file")} (${formatBytes(bytes)}) from this replica. The others follow within seconds.`,
        )
      }
    >
      <Choice label="What to remove" options={SCOPES} {...form.getInputProps("scope")} />
      {!all && <PackageFields form={form} versionHint="All versions" />}
    </RecordForm>
  );
}
