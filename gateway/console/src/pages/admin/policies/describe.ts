import type { Schemas } from "@/api/client";
import { capitalise } from "@/lib/format";

import { listed } from "../shared/cells";
import { formatSpan } from "../shared/duration";

type Rule = Schemas["Rule"];

const alternatives = new Intl.ListFormat("en-GB", { type: "disjunction" });

/** By a policy's `visibility`. */
export const SOURCES = {
  both: "Public and internal remotes",
  public: "Public remotes only",
  internal: "Internal remotes only",
};

/** The rule in a few words. */
export function describeRule(rule: Rule): string {
  if ("allOf" in rule) return rule.allOf.map(describeRule).join(" and ");
  if ("packages" in rule) {
    // The gateway withholds names that may be in a repository which the reader cannot read.
    if (rule.packages.length === 0) return "certain packages";
    return listed(
      rule.packages.map(({ name, versions }) => (versions ? `${name} ${versions}` : name)),
    );
  }
  if ("licenses" in rule) {
    const { deny, allow } = rule.licenses;
    return allow ? `licence other than ${listed(allow)}` : `licence ${listed(deny ?? [])}`;
  }
  if ("cvssMin" in rule) return `CVSS ≥ ${rule.cvssMin}`;
  if ("epssMin" in rule) return `EPSS ≥ ${rule.epssMin}`;
  if ("advisories" in rule) return `affected by ${listed(rule.advisories)}`;
  if ("youngerThan" in rule) return `newer than ${formatSpan(rule.youngerThan)}`;
  if ("packageYoungerThan" in rule)
    return `first released in the last ${formatSpan(rule.packageYoungerThan)}`;
  if ("unmaintainedFor" in rule) return `no release for ${formatSpan(rule.unmaintainedFor)}`;
  if ("releaseTypes" in rule) return `a ${alternatives.format(rule.releaseTypes)} version`;
  if ("installScripts" in rule)
    return `${rule.installScripts === "added" ? "adds" : "has"} install scripts`;
  if ("lookalike" in rule) {
    const { of = [] } = rule.lookalike;
    return `imitates a name in use${of.length > 0 ? ` (including ${listed(of)})` : ""}`;
  }
  if ("publisherChanged" in rule) return "from a new publisher";
  if ("knownExploited" in rule) return "known to be exploited";
  if ("fixAvailable" in rule) return "has a fix";
  if ("advisoryOlderThan" in rule) return `known for ${formatSpan(rule.advisoryOlderThan)}`;
  if ("deprecated" in rule) return "deprecated";
  rule satisfies { provenanceLost: boolean };
  return "has lost its provenance";
}

/** The same, to stand alone. A package's name keeps its case. */
export function summariseRule(rule: Rule): string {
  const first = "allOf" in rule ? rule.allOf[0] : rule;
  return first && "packages" in first && first.packages.length > 0
    ? describeRule(rule)
    : capitalise(describeRule(rule));
}
