import { Button, Group, NumberInput, SimpleGrid, Switch } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, bodyOf, type Schemas } from "@/api/client";
import { Form } from "@/components/Form";
import { notifyDone } from "@/components/notify";
import { Panel } from "@/components/Page";
import { formatCount } from "@/lib/format";
import { useCanEdit } from "@/session/session";

import { Fields } from "../shared/inputs";

type InForce = Schemas["CacheSettingsInForce"];
type Limit = Exclude<keyof Schemas["CacheSettings"], "enabled">;

/** The overrides. Null, or an empty input, leaves a setting to the environment. */
type Values = Record<Limit, number | string> & { enabled: boolean | null };

const LIMITS: { field: Limit; label: string; hint: string }[] = [
  { field: "maxSizeGb", label: "Size per pod (GB)", hint: "Needed to switch on." },
  { field: "maxFiles", label: "Files per pod", hint: "The least used go first." },
  { field: "maxFileMb", label: "Largest file stored (MB)", hint: "Larger ones are only served." },
  { field: "maxAgeDays", label: "Expire after storing (days)", hint: "Use 0 for never." },
  { field: "maxIdleDays", label: "Expire when unused (days)", hint: "Use 0 for never." },
];

function valuesOf({ overrides }: InForce): Values {
  const limits = Object.fromEntries(LIMITS.map(({ field }) => [field, overrides[field] ?? ""]));
  return { ...(limits as Record<Limit, number | string>), enabled: overrides.enabled ?? null };
}

function save(values: Values) {
  const body: Schemas["CacheSettings"] = { enabled: values.enabled };
  for (const { field } of LIMITS) body[field] = values[field] === "" ? null : Number(values[field]);
  return bodyOf(api.PUT("/api/artifact-cache/settings", { body }));
}

export function CacheSettings({ settings }: { settings: InForce }) {
  return (
    <Panel
      title="Settings"
      description="Changes reach every replica within seconds. An empty field uses its default."
    >
      {/* A change made elsewhere starts the form afresh. */}
      <SettingsForm key={JSON.stringify(settings.overrides)} settings={settings} />
    </Panel>
  );
}

function SettingsForm({ settings }: { settings: InForce }) {
  const { defaults } = settings;
  const readOnly = !useCanEdit() || !!settings.managedBy;
  const form = useForm({ initialValues: valuesOf(settings) });
  const { enabled } = form.values;
  const byDefault = defaults.enabled ? "on" : "off";
  return (
    <Form
      form={form}
      submit={save}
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
            <NumberInput
              key={field}
              label={label}
              description={`${defaults[field] == null ? "No default" : `Default: ${formatCount(defaults[field])}`}. ${hint}`}
              placeholder={defaults[field]?.toString()}
              allowDecimal={field === "maxSizeGb"}
              allowNegative={false}
              hideControls
              {...form.getInputProps(field)}
            />
          ))}
        </SimpleGrid>
      </Fields>
    </Form>
  );
}
