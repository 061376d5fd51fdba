use std::{collections::BTreeSet, fs, path::Path};

use gateway_model as model;
use serde_json::{Value, json};
use utoipa::PartialSchema;

use super::*;

#[test]
fn the_generated_files_are_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for folder in ["crds", "charts/package-gateway/crds"] {
        for (name, yaml) in files().unwrap() {
            assert!(
                fs::read_to_string(root.join(folder).join(&name)).is_ok_and(|file| file == yaml),
                "{folder}/{name} is stale; run: cargo run --bin package-gateway-operator -- \
                 crds --into crds --into charts/package-gateway/crds"
            );
        }
    }
}

fn fields(schema: &Value) -> BTreeSet<String> {
    schema["properties"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect()
}

fn spec_schema<K: CustomResourceExt>() -> Value {
    json!(K::crd().spec.versions[0].schema)["openAPIV3Schema"]["properties"]["spec"].clone()
}

fn missing_from<K: CustomResourceExt, Rest: PartialSchema>() -> Vec<String> {
    let rest = fields(&json!(Rest::schema()));
    rest.difference(&fields(&spec_schema::<K>()))
        .cloned()
        .collect()
}

#[test]
fn a_spec_has_every_rest_field_but_for_ids_and_secrets() {
    assert_eq!(
        missing_from::<Policy, model::PolicySpec>(),
        ["name", "repositoryIds"]
    );
    assert_eq!(
        missing_from::<Repository, model::RepositorySpec>(),
        ["auth"]
    );
    assert_eq!(
        missing_from::<Exception, model::ExceptionSpec>(),
        ["policyIds", "repositoryIds"]
    );
    assert!(missing_from::<CacheSettings, model::CacheSettings>().is_empty());
}

#[test]
fn conditions_have_every_rule() {
    let rules = json!(model::Rule::schema());
    let rules: BTreeSet<_> = rules["oneOf"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(fields)
        .collect();
    assert_eq!(
        fields(&spec_schema::<Policy>()["properties"]["conditions"]),
        rules
    );
}
