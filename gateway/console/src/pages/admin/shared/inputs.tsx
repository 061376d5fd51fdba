import {
  Button,
  Fieldset,
  Group,
  NativeSelect,
  Radio,
  Select,
  SimpleGrid,
  Stack,
  TextInput,
} from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import { Plus } from "lucide-react";
import type { ReactNode } from "react";

import { NumberField } from "@/components/NumberField";
import { type Ecosystem, ECOSYSTEM_OPTIONS, ECOSYSTEMS } from "@/lib/ecosystems";
import { gatewayTime } from "@/lib/useNow";

import { UNITS } from "./duration";
import classes from "./inputs.module.css";

/** What `form.getInputProps` gives, for an input of our own. */
export interface Bound<Value> {
  value?: Value;
  onChange: (value: Value) => void;
  error?: ReactNode;
}

interface Labelled {
  label: string;
  description?: ReactNode;
}

/** A form, as a group of fields that several forms share sees it. */
export type FormWith<Values> = Pick<UseFormReturnType<Values>, "getInputProps"> & {
  values: Values;
};

/** A form's inputs, which an auditor or a manifest's reader can see but not change. */
export function Fields({ readOnly, children }: { readOnly: boolean; children: ReactNode }) {
  return (
    <Fieldset variant="unstyled" className={classes.fields} disabled={readOnly} m={0} miw={0}>
      <Stack>{children}</Stack>
    </Fieldset>
  );
}

/** Inputs side by side, and one above the other on a phone. */
export function Row({ children }: { children: ReactNode }) {
  return <SimpleGrid cols={{ base: 1, xs: 2 }}>{children}</SimpleGrid>;
}

/** Adds a row to a list within a form. */
export function AddRow({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <Button
      variant="subtle"
      size="compact-sm"
      mr="auto"
      className={classes.addRow}
      leftSection={<Plus size={14} />}
      onClick={onClick}
    >
      {label}
    </Button>
  );
}

export function EcosystemSelect(props: Bound<string | null> & { disabled?: boolean }) {
  return <Select label="Ecosystem" data={ECOSYSTEM_OPTIONS} {...props} />;
}

export interface PackageValues {
  ecosystem: Ecosystem;
  packageName: string;
  version: string;
}

/** Without `versionHint`, the version is required. */
export function PackageFields(props: { form: FormWith<PackageValues>; versionHint?: string }) {
  const { form, versionHint } = props;
  return (
    <Group align="flex-start" gap="sm">
      <Stack flex="1 1 7rem">
        <EcosystemSelect {...form.getInputProps("ecosystem")} />
      </Stack>
      <TextInput
        label="Package"
        flex="3 1 12rem"
        required
        data-autofocus
        placeholder={ECOSYSTEMS[form.values.ecosystem].exampleName}
        {...form.getInputProps("packageName")}
      />
      <TextInput
        label="Version"
        flex="1 1 8rem"
        required={!versionHint}
        placeholder={versionHint ?? "1.2.3, or * for all"}
        {...form.getInputProps("version")}
      />
    </Group>
  );
}

type Explained = Record<string, { label: string; explanation: string }>;

/** One of a few choices, each with what it means. */
export function Choice({ options, ...group }: Bound<string> & Labelled & { options: Explained }) {
  return (
    <Radio.Group {...group}>
      <Stack gap={8} my={6}>
        {Object.entries(options).map(([value, { label, explanation }]) => (
          <Radio key={value} value={value} label={label} description={explanation} />
        ))}
      </Stack>
    </Radio.Group>
  );
}

export function daysFromNow(days: number): string {
  return new Date(gatewayTime() + days * 86_400_000).toISOString();
}

/** Holds an RFC 3339 time, and shows it in UTC. */
export function ExpiryInput({ value, onChange, ...input }: Bound<string>) {
  return (
    <TextInput
      type="datetime-local"
      label="Expires"
      required
      max="9999-12-31T23:59"
      description="In UTC."
      value={value ? new Date(value).toISOString().slice(0, "2026-01-31T12:00".length) : ""}
      onChange={({ currentTarget: { value: typed } }) => onChange(typed && `${typed}:00Z`)}
      inputContainer={(field) => (
        <Group gap={6}>
          {field}
          {[7, 30, 90].map((days) => (
            <Button
              key={days}
              variant="default"
              px="xs"
              onClick={() => onChange(daysFromNow(days))}
            >
              {days} days
            </Button>
          ))}
        </Group>
      )}
      {...input}
    />
  );
}

const UNIT_OPTIONS = Object.entries(UNITS).map(([value, unit]) => ({ value, label: `${unit}s` }));

/** Holds a duration such as `3d`. The gateway always writes one with a single unit. */
export function DurationInput({ value = "", onChange, ...input }: Bound<string> & Labelled) {
  const unit = value.slice(-1);
  const count = value.slice(0, -1);
  return (
    <NumberField
      required
      whole
      value={count}
      onChange={(next) => onChange(`${next}${unit}`)}
      inputContainer={(field) => (
        <Group gap={6} wrap="nowrap" align="flex-end" maw={300}>
          {field}
          <NativeSelect
            aria-label="Unit"
            miw={110}
            data={UNIT_OPTIONS}
            value={unit}
            onChange={({ currentTarget }) => onChange(`${count}${currentTarget.value}`)}
          />
        </Group>
      )}
      {...input}
    />
  );
}
