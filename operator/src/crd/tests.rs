use std::{collections::BTreeSet, fs, path::Path};

use gateway_manifests::ManifestKind as Kind;
use gateway_model as model;
use gateway_store as store;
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

fn spec_schema(kind: Kind) -> Value {
    let version = &definitions::definition(kind)["spec"]["versions"][0];
    version["schema"]["openAPIV3Schema"]["properties"]["spec"].clone()
}

/// The fields of `Rest` that `schema` lacks, as one line.
fn missing<Rest: PartialSchema>(schema: &Value) -> String {
    let (rest, ours) = (fields(&json!(Rest::schema())), fields(schema));
    let missing: Vec<_> = rest.difference(&ours).cloned().collect();
    missing.join(" ")
}

#[test]
fn a_spec_has_every_rest_field_but_for_ids_and_secrets() {
    let of = spec_schema;
    let rule = &of(Kind::ServiceAccount)["properties"]["trustRules"]["items"];
    let provider = &of(Kind::SsoProvider);
    #[rustfmt::skip]
    let cases = [
        (missing::<model::PolicySpec>(&of(Kind::Policy)), "alsoTeamIds repositoryIds teamIds"),
        (missing::<model::RepositorySpec>(&of(Kind::Repository)), "auth teamIds"),
        (missing::<model::NamespaceSpec>(&of(Kind::ReservedNamespace)), ""),
        (missing::<model::ExceptionSpec>(&of(Kind::Exception)), "policyIds repositoryIds rolloutId serviceAccountIds teamIds"),
        (missing::<model::CacheSettings>(&of(Kind::CacheSettings)), ""),
        (missing::<model::TeamSpec>(&of(Kind::Team)), "leadIds memberIds pendingLeads pendingMembers"),
        (missing::<store::TrustRuleSpec>(rule), "serviceAccountId"),
        (missing::<store::SsoProviderSpec>(provider), ""),
        (missing::<store::OidcSpec>(&provider["properties"]["oidc"]), "clientSecret"),
        (missing::<store::SamlSpec>(&provider["properties"]["saml"]), ""),
        (missing::<store::SignInSettings>(&of(Kind::SignInSettings)), "breakGlassUserId"),
        (missing::<store::WebhookSpec>(&of(Kind::Webhook)), "auth secret"),
        (missing::<store::StreamSpec>(&of(Kind::StreamDestination)), "auth"),
        (missing::<store::MalwareSpec>(&of(Kind::MalwareEntry)), ""),
        (missing::<store::MalwareOverrideSpec>(&of(Kind::MalwareOverride)), ""),
    ];
    for (found, expected) in cases {
        assert_eq!(found, expected);
    }
}

#[test]
fn the_chart_names_every_kind_in_its_roles() {
    let helpers = include_str!("../../../charts/package-gateway/templates/_helpers.tpl");
    let words: BTreeSet<_> = helpers.split_whitespace().collect();
    for kind in Kind::ALL {
        assert!(words.contains(resource(kind).plural.as_str()), "{kind:?}");
    }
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
        fields(&spec_schema(Kind::Policy)["properties"]["conditions"]),
        rules
    );
}
