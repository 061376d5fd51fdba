import {
  Checkbox,
  CloseButton,
  Divider,
  Group,
  Paper,
  SegmentedControl,
  Select,
  Stack,
} from "@mantine/core";
import { Fragment } from "react";

import { ListInput } from "@/components/ListInput";
import { NumberField } from "@/components/NumberField";

import { Note } from "../shared/cells";
import { optionsOf } from "../shared/filters";
import { AddRow, Choice, DurationInput } from "../shared/inputs";
import type { PolicyForm } from "./draft";
import { PackageRows } from "./PackageRows";
import { blankRule, limitedTo, type RuleDraft, RULES } from "./rules";

const MAX_RULES = 16;

const KINDS = [...new Set(Object.values(RULES).map(({ group }) => group))].map((group) => ({
  group,
  items: optionsOf(RULES).filter(({ value }) => RULES[value].group === group),
}));

const RELEASE_TYPES = ["prerelease", "dev", "snapshot", "pseudo", "stable"];
const COMMON_LICENSES =
  "MIT Apache-2.0 BSD-2-Clause BSD-3-Clause ISC MPL-2.0 LGPL-* GPL-* AGPL-* SSPL-1.0 BUSL-1.1".split(
    " ",
  );

const INSTALL_SCRIPTS = {
  added: { label: "Newly added", explanation: "Only where no file of the version before had any." },
  any: { label: "Any", explanation: "Also packages that have always had them." },
};

/** One rule, or several that must all match. */
export function RuleFields({ form, readOnly }: { form: PolicyForm; readOnly: boolean }) {
  const { rules } = form.values;
  return (
    <Stack gap="xs">
      {rules.map((rule, index) => {
        const { explanation } = RULES[rule.kind];
        const only = limitedTo(rule.kind)?.join(", ");
        return (
          <Fragment key={index}>
            {index > 0 && <Divider label="and" />}
            <Paper
              withBorder
              p="sm"
              bg="var(--surface-muted)"
              role="group"
              aria-label={`Rule ${index + 1}`}
            >
              <Stack gap="xs">
                <Group gap="xs" wrap="nowrap">
                  <Select
                    aria-label="Kind of rule"
                    flex={1}
                    data={KINDS}
                    maxDropdownHeight={480}
                    {...form.getInputProps(`rules.${index}.kind`)}
                  />
                  {rules.length > 1 && !readOnly && (
                    <CloseButton
                      aria-label={`Remove rule ${index + 1}`}
                      onClick={() => form.removeListItem("rules", index)}
                    />
                  )}
                </Group>
                <Note>
                  {explanation} {only && `Works in ${only}.`}
                </Note>
                <RuleInputs key={rule.kind} form={form} path={`rules.${index}`} rule={rule} />
              </Stack>
            </Paper>
          </Fragment>
        );
      })}
      {rules.filter(({ kind }) => RULES[kind].group === "Vulnerabilities").length > 1 && (
        <Note>Rules about vulnerabilities must match one and the same advisory.</Note>
      )}
      {rules.length < MAX_RULES && (
        <AddRow
          label="Add a rule that must also match"
          onClick={() => form.insertListItem("rules", blankRule("youngerThan"))}
        />
      )}
    </Stack>
  );
}

interface RuleProps {
  form: PolicyForm;
  /** Where the form holds `rule`. */
  path: string;
  rule: RuleDraft;
}

function RuleInputs({ form, path, rule }: RuleProps) {
  const input = (field: keyof RuleDraft) => form.getInputProps(`${path}.${field}`);
  const number = { required: true, maw: 300 };
  const tags = { placeholder: "Type, then press Enter" };
  switch (rule.kind) {
    case "packages":
      return <PackageRows form={form} list={`${path}.packages`} packages={rule.packages} />;
    case "cvssMin":
      return (
        <NumberField
          label="Lowest score"
          description="9 is critical, 7 high and 4 moderate."
          {...number}
          {...input("cvssMin")}
        />
      );
    case "epssMin":
      return (
        <NumberField
          label="Lowest probability"
          description="From 0 to 1: 0.1 is a 10% chance in 30 days."
          {...number}
          {...input("epssMin")}
        />
      );
    case "advisories":
      return (
        <ListInput
          label="Advisories"
          description="Such as CVE-2021-44228."
          {...tags}
          {...input("advisories")}
        />
      );
    case "advisoryOlderThan":
      return <DurationInput label="Known for at least" {...input("advisoryOlderThan")} />;
    case "youngerThan":
      return <DurationInput label="Published in the last" {...input("youngerThan")} />;
    case "packageYoungerThan":
      return <DurationInput label="First released in the last" {...input("packageYoungerThan")} />;
    case "lookalike":
      return (
        <ListInput
          label="More names in use"
          description="Optional. Reserved names, and those that were served lately, count already."
          {...tags}
          {...input("lookalike")}
        />
      );
    case "unmaintainedFor":
      return <DurationInput label="No release for" {...input("unmaintainedFor")} />;
    case "installScripts":
      return <Choice label="Scripts" options={INSTALL_SCRIPTS} {...input("installScripts")} />;
    case "releaseTypes":
      return (
        <Checkbox.Group label="Kinds" {...input("releaseTypes")}>
          <Group my={6}>
            {RELEASE_TYPES.map((type) => (
              <Checkbox key={type} value={type} label={type} />
            ))}
          </Group>
        </Checkbox.Group>
      );
    case "licenses":
      return (
        <>
          <SegmentedControl
            aria-label="Kind of list"
            data={optionsOf({ deny: "Deny these", allow: "Allow only these" })}
            {...input("licenseList")}
          />
          <ListInput
            label="SPDX identifiers"
            // A licence without an identifier goes by its name, which has spaces.
            splitChars={[",", ";", "\t", "\n"]}
            data={COMMON_LICENSES}
            {...tags}
            {...input("licenses")}
          />
          {rule.licenseList === "allow" && (
            <Checkbox
              label="Let versions without a declared licence pass"
              {...form.getInputProps(`${path}.allowUndeclared`, { type: "checkbox" })}
            />
          )}
        </>
      );
    case "knownExploited":
    case "fixAvailable":
    case "deprecated":
    case "provenanceLost":
    case "publisherChanged":
      return null;
  }
}
