import type { Schemas } from "@/api/client";
import { ECOSYSTEMS } from "@/lib/ecosystems";

type Rule = Schemas["Rule"];
type KeysOf<Union> = Union extends unknown ? keyof Union : never;
export type RuleKind = Exclude<KeysOf<Rule>, "allOf">;

interface About {
  group: string;
  label: string;
  explanation: string;
}

export const RULES: Record<RuleKind, About> = {
  cvssMin: {
    group: "Vulnerabilities",
    label: "Severity (CVSS)",
    explanation: "Has an advisory with at least this score. One without a score does not match.",
  },
  epssMin: {
    group: "Vulnerabilities",
    label: "Likely to be exploited (EPSS)",
    explanation: "Has an advisory with at least this probability of being exploited.",
  },
  knownExploited: {
    group: "Vulnerabilities",
    label: "Known to be exploited (KEV)",
    explanation: "Has an advisory on CISA’s list of known exploited vulnerabilities.",
  },
  fixAvailable: {
    group: "Vulnerabilities",
    label: "Fix available",
    explanation: "Has an advisory that names a later version as its fix.",
  },
  advisoryOlderThan: {
    group: "Vulnerabilities",
    label: "Known for some time",
    explanation:
      "Has an advisory that was published at least this long ago. With “Severity”, it gives projects time to upgrade.",
  },
  advisories: {
    group: "Vulnerabilities",
    label: "Named advisories",
    explanation: "Is affected by one of these advisories, under any of its aliases.",
  },
  youngerThan: {
    group: "Supply chain",
    label: "Newly published",
    explanation:
      "Is newer than this, by the file’s own time. Behind a mirror without dates, a version that appears later counts from when the gateway first saw it.",
  },
  packageYoungerThan: {
    group: "Supply chain",
    label: "New package",
    explanation: "Belongs to a package whose first release is newer than this.",
  },
  lookalike: {
    group: "Supply chain",
    label: "Lookalike name",
    explanation:
      "Is not in use here, and its name imitates one that is. Use it with “New package”, since old packages with similar names are nearly always honest.",
  },
  installScripts: {
    group: "Supply chain",
    label: "Install scripts",
    explanation:
      "The file that is asked for runs code when it is installed. A wheel counts if it has a .pth file that runs code.",
  },
  provenanceLost: {
    group: "Supply chain",
    label: "Provenance lost",
    explanation: "Lacks the attestation that the version before it had.",
  },
  publisherChanged: {
    group: "Supply chain",
    label: "New publisher",
    explanation:
      "Comes from an account that published no earlier version and was no maintainer. A first release does not match.",
  },
  packages: {
    group: "Package",
    label: "Named packages",
    explanation: "Has one of these names, where * stands for any text. You can paste a list.",
  },
  licenses: {
    group: "Package",
    label: "Licences",
    explanation: "Cannot be used within this list. SPDX’s OR and AND are honoured.",
  },
  releaseTypes: {
    group: "Package",
    label: "Release type",
    explanation: "Is one of these kinds of release.",
  },
  deprecated: {
    group: "Package",
    label: "Deprecated",
    explanation: "Is deprecated, yanked, retracted or abandoned.",
  },
  unmaintainedFor: {
    group: "Package",
    label: "Unmaintained",
    explanation: "Belongs to a package that has had no release for this long.",
  },
};

/** The labels of the ecosystems where a rule can match, unless that is all of them. */
export function limitedTo(kind: RuleKind): string[] | undefined {
  const all = Object.values(ECOSYSTEMS);
  const supporting = all.filter(({ unsupportedRules }) => !unsupportedRules.includes(kind));
  return supporting.length < all.length ? supporting.map(({ label }) => label) : undefined;
}

/** A rule as the form holds it: the inputs of every kind, so that trying another loses nothing. */
export interface RuleDraft {
  kind: RuleKind;
  packages: { name: string; versions: string }[];
  cvssMin: number | string;
  epssMin: number | string;
  advisories: string[];
  advisoryOlderThan: string;
  youngerThan: string;
  packageYoungerThan: string;
  /** The rule's `of`. */
  lookalike: string[];
  unmaintainedFor: string;
  releaseTypes: Schemas["ReleaseType"][];
  licenseList: "deny" | "allow";
  licenses: string[];
  allowUndeclared: boolean;
  installScripts: Schemas["InstallScripts"];
}

export function blankRule(kind: RuleKind): RuleDraft {
  return {
    kind,
    packages: [{ name: "", versions: "" }],
    cvssMin: 9,
    epssMin: 0.1,
    advisories: [],
    advisoryOlderThan: "14d",
    youngerThan: "3d",
    packageYoungerThan: "180d",
    lookalike: [],
    unmaintainedFor: "730d",
    releaseTypes: ["prerelease"],
    licenseList: "deny",
    licenses: [],
    allowUndeclared: false,
    installScripts: "added",
  };
}

export function draftsOf(rule: Rule): RuleDraft[] {
  if ("allOf" in rule) return rule.allOf.flatMap(draftsOf);
  const blank = blankRule(Object.keys(rule)[0] as RuleKind);
  if ("packages" in rule) {
    const packages = rule.packages.map(({ name, versions }) => ({
      name,
      versions: versions ?? "",
    }));
    return [{ ...blank, packages }];
  }
  if ("licenses" in rule) {
    const { deny, allow, allowUndeclared } = rule.licenses;
    const licenseList = allow ? "allow" : "deny";
    return [
      {
        ...blank,
        licenseList,
        licenses: allow ?? deny ?? [],
        allowUndeclared: allowUndeclared ?? false,
      },
    ];
  }
  if ("lookalike" in rule) return [{ ...blank, lookalike: rule.lookalike.of ?? [] }];
  return [{ ...blank, ...rule }];
}

function ruleOf(draft: RuleDraft): Rule {
  switch (draft.kind) {
    case "packages":
      return {
        packages: draft.packages.map(({ name, versions }) => ({
          name: name.trim(),
          versions: versions.trim() || undefined,
        })),
      };
    case "licenses": {
      const { licenseList, licenses, allowUndeclared } = draft;
      return {
        licenses:
          licenseList === "deny" ? { deny: licenses } : { allow: licenses, allowUndeclared },
      };
    }
    case "lookalike":
      return { lookalike: draft.lookalike.length > 0 ? { of: draft.lookalike } : {} };
    case "cvssMin":
    case "epssMin":
      return { [draft.kind]: Number(draft[draft.kind]) } as Rule;
    case "knownExploited":
    case "fixAvailable":
    case "deprecated":
    case "provenanceLost":
    case "publisherChanged":
      return { [draft.kind]: true } as Rule;
    default:
      return { [draft.kind]: draft[draft.kind] } as Rule;
  }
}

export function conditionsOf(drafts: RuleDraft[]): Rule {
  const [first, ...others] = drafts.map(ruleOf);
  return first && others.length === 0 ? first : { allOf: drafts.map(ruleOf) };
}

/** The input for a field that the server names: `conditions.allOf[1].cvssMin` is `rules.1.cvssMin`. */
export function ruleField(serverField: string): string | undefined {
  const parts = /^conditions(?:\.allOf\[(\d+)\])?\.(\w+)(?:\[(\d+)\]\.(\w+))?/.exec(serverField);
  if (!parts) return undefined;
  const [, rule = "0", kind, row, column] = parts;
  return ["rules", rule, kind, row, column].filter(Boolean).join(".");
}
