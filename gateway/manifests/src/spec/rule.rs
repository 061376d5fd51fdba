//! The schema of a policy's `conditions`. A Kubernetes schema cannot recurse, so `allOf` repeats
//! the other rules, which also makes it one level deep.

use gateway_model::{InstallScripts, ReleaseType};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::schema::{Choice, must};

pub fn schema(generator: &mut SchemaGenerator) -> Schema {
    let mut rules = simple_rules(generator);
    rules["allOf"] = json!({
        "description": "Matches all of these; advisory rules, on one and the same advisory.",
        "type": "array",
        "minItems": 1,
        "maxItems": 16,
        "items": exactly_one_of(&rules),
    });
    exactly_one_of(&rules)
}

fn exactly_one_of(rules: &Value) -> Schema {
    let names = rules.as_object().into_iter().flat_map(|rules| rules.keys());
    let present: Vec<_> = names.map(|name| format!("has(self.{name})")).collect();
    json_schema!({
        "type": "object",
        "properties": rules,
        "x-kubernetes-validations": [must(
            &format!("[{}].exists_one(present, present)", present.join(", ")),
            "must hold exactly one rule, such as cvssMin or packages; combine rules with allOf",
        )],
    })
}

fn simple_rules(generator: &mut SchemaGenerator) -> Value {
    let label = json!({"type": "string", "minLength": 1, "maxLength": 200});
    let mut install_scripts = Choice::<InstallScripts>::json_schema(generator).to_value();
    install_scripts["description"] =
        "Runs code when installed: `any`, or `added` since the version before.".into();
    json!({
        "packages": list("Has one of these names, and a version in its range.", &selector()),
        "cvssMin": number("Has an advisory that scores at least this.", 10),
        "advisories": list("Is affected by one of these advisory ids or aliases.", &label),
        "epssMin": number("Has an advisory with at least this EPSS probability.", 1),
        "knownExploited": flag("Has an advisory on CISA's list of known exploited vulnerabilities."),
        "fixAvailable": flag("Has an advisory that names a later version as its fix."),
        "advisoryOlderThan": span("Has an advisory that was published at least this long ago."),
        "youngerThan": span("Was published more recently than this."),
        "packageYoungerThan": span("Belongs to a package whose first release is more recent than this."),
        "unmaintainedFor": span("Belongs to a package with no release for this long."),
        "deprecated": flag("Is deprecated, yanked or abandoned."),
        "releaseTypes": list(
            "Is one of these kinds of release.",
            Choice::<ReleaseType>::json_schema(generator).as_value(),
        ),
        "licenses": licenses(&label),
        "installScripts": install_scripts,
        "provenanceLost": flag("Lacks the attestation that its predecessor had."),
        "publisherChanged": flag("Comes from an account that published no earlier version and was no maintainer."),
        "lookalike": lookalike(),
    })
}

fn selector() -> Value {
    json!({
        "type": "object",
        "required": ["name"],
        "properties": {
            "name": {
                "description": "A package name, in which `*` stands for any text.",
                "type": "string",
                "minLength": 1,
            },
            "versions": {
                "description": "An exact version, or comparisons joined by commas: `>=1.2, <2`. Left out: all.",
                "type": "string",
                "minLength": 1,
            },
        },
    })
}

fn lookalike() -> Value {
    json!({
        "description": "Has a name that is not in use, and that imitates one that is.",
        "type": "object",
        "properties": {
            "of": {
                "description": "Names that count as in use, beside those that are reserved or were served lately.",
                "type": "array",
                "maxItems": 10_000,
                "items": {"type": "string", "minLength": 1},
            },
        },
    })
}

fn licenses(label: &Value) -> Value {
    json!({
        "description": "Cannot be used within this list of SPDX identifiers.",
        "type": "object",
        "properties": {
            "deny": list("Licences that may not be used.", label),
            "allow": list("The only licences that may be used.", label),
            "allowUndeclared": {
                "description": "With `allow`: whether a version that declares no licence passes.",
                "type": "boolean",
            },
        },
        "x-kubernetes-validations": [
            must("has(self.deny) != has(self.allow)", "must hold either deny or allow"),
            must("has(self.allow) || !has(self.allowUndeclared)", "allowUndeclared goes with allow only"),
        ],
    })
}

fn list(description: &str, items: &Value) -> Value {
    json!({"description": description, "type": "array", "minItems": 1, "maxItems": 10_000, "items": items})
}

fn number(description: &str, maximum: u8) -> Value {
    json!({"description": description, "type": "number", "minimum": 0, "maximum": maximum})
}

fn flag(description: &str) -> Value {
    let rule = must(
        "self",
        "must be true; to switch the policy off, set enabled to false",
    );
    json!({"description": description, "type": "boolean", "x-kubernetes-validations": [rule]})
}

fn span(description: &str) -> Value {
    let rule = must(
        "self.matches('^([0-9]+[dhms])+$')",
        "must be a duration like 30m, 2h or 3d",
    );
    json!({"description": description, "type": "string", "maxLength": 40, "x-kubernetes-validations": [rule]})
}
