import { Button, Group, SimpleGrid, Switch } from "@mantine/core";
import { useForm } from "@mantine/form";

import type { Schemas } from "@/api/client";
import { Form } from "@/components/Form";
import { notifyDone } from "@/components/notify";
import { NumberField } from "@/components/NumberField";
import { Panel } from "@/components/Page";
import { saveRecord } from "@/components/saveRecord";
import { useOpened } from "@/components/useOpened";
import { formatCount } from "@/lib/format";
import { useCanEdit } from "@/session/session";

import { HistoryButton } from "../shared/actions";
import { Fields } from "../shared/inputs";

type InForce = Schemas["CacheSettingsInForce"];
type Overrides = Schemas["CacheSettings"];
type Limit = Exclude<keyof Overrides, "enabled">;

/** The overrides. Null, or an empty input, leaves a setting to the environment. */
type Values = Record<Limit, number | string> & { enabled: boolean | null };

const LIMITS: { field: Limit; label: string; hint: string }[] = [
  { field: "maxSizeGb", label: "Size per pod (GB)", hint: "Needed to switch on." },
  { field: "maxFiles", label: "Files per pod", hint: "The least used go first." },
  { field: "maxFileMb", label: "Largest file stored (MB)", hint: "Larger ones are only served." },
  { field: "maxAgeDays", label: "Expire after storing (days)", hint: "Use 0 for never." },
  { field: "maxIdleDays", label: "Expire when unused (days)", hint: "Use 0 for never." },
];

function valuesOf(overrides: Overrides): Values {
  const limits = Object.fromEntries(LIMITS.map(({ field }) => [field, overrides[field] ?? ""]));
  return { ...(limits as Record<Limit, number | string>), enabled: overrides.enabled ?? null };
}

async function save(opened: Overrides, values: Values): Promise<Overrides> {
  const body: Overrides = { enabled: values.enabled };
  for (const { field } of LIMITS) body[field] = values[field] === "" ? null : Number(values[field]);
  return (await saveRecord("/api/artifact-cache/settings", opened, body)).overrides;
}

export function CacheSettings({ settings }: { settings: InForce }) {
  return (
    <Panel
      title="Settings"
      actions={<HistoryButton id="artifact cache" />}
      description="Changes reach every replica within seconds. An empty field uses its default."
    >
      <SettingsForm settings={settings} />
    </Panel>
  );
}

function SettingsForm({ settings }: { settings: InForce }) {
  const { defaults } = settings;
  const readOnly = !useCanEdit() || !!settings.managedBy;
  const form = useForm({ initialValues: valuesOf(settings.overrides) });
  const { opened, reopen } = useOpened(settings.overrides, form, valuesOf);
  const { enabled } = form.values;
  const byDefault = defaults.enabled ? "on" : "off";
  return (
    <Form
      form={form}
      submit={(values) => save(opened(), values).then(reopen)}
      readOnly={readOnly}
      submitLabel="Save settings"
      onDone={() => notifyDone("The cache settings are saved.")}
    >
      <Fields readOnly={readOnly}>
        <Group align="flex-start">
          <Switch
            label="Cache package files"
            description={`${enabled === null ? "Follows" : "Overrides"} ARTIFACT_CACHE_ENABLED, which is ${byDefault}. When off, stored files stay until they expire.`}
            {...form.getInputProps("enabled", { type: "checkbox" })}
            checked={enabled ?? defaults.enabled ?? false}
          />
          {enabled !== null && !readOnly && (
            <Button
              variant="subtle"
              size="compact-sm"
              onClick={() => form.setFieldValue("enabled", null)}
            >
              Reset to default
            </Button>
          )}
        </Group>
        <SimpleGrid cols={{ base: 1, xs: 2, md: 3 }}>
          {LIMITS.map(({ field, label, hint }) => (
            <NumberField
              key={field}
              label={label}
              description={`${defaults[field] == null ? "No default" : `Default: ${formatCount(defaults[field])}`}. ${hint}`}
              placeholder={defaults[field]?.toString()}
              whole={field !== "maxSizeGb"}
              {...form.getInputProps(field)}
            />
          ))}
        </SimpleGrid>
      </Fields>
    </Form>
  );
}
