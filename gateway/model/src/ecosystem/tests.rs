//! Keeps the console and the manual equal to the table of capabilities.

use std::{collections::BTreeMap, fs, iter};

use expect_test::expect_file;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;
use utoipa::PartialSchema;

use super::*;
use crate::{NamePattern, PackageName, Rule};

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// One rule of each kind, by name. It fails for a kind that has no example.
fn rules() -> Vec<(String, Rule)> {
    let examples = json!({
        "packages": [], "cvssMin": 9, "advisories": [], "epssMin": 0.5, "knownExploited": true,
        "youngerThan": "3d", "unmaintainedFor": "730d", "deprecated": true, "releaseTypes": [],
        "licenses": {}, "installScripts": "any", "provenanceLost": true, "allOf": [],
        "packageYoungerThan": "180d", "publisherChanged": true, "lookalike": {},
        "fixAvailable": true, "advisoryOlderThan": "14d",
    });
    let schema = json!(Rule::schema());
    let rule = |variant: &serde_json::Value| {
        let name = variant["required"][0].as_str().unwrap();
        let example = examples.get(name).expect("every rule needs an example");
        let rule = serde_json::from_value(json!({name: example})).unwrap();
        (name.to_owned(), rule)
    };
    let variants = schema["oneOf"].as_array().unwrap();
    variants.iter().map(rule).collect()
}

/// A Markdown table with a column for each ecosystem.
fn table(corner: &str, rows: impl IntoIterator<Item = (String, Vec<bool>)>) -> String {
    let labels = Ecosystem::ALL.map(|it| it.capabilities().label).join(" | ");
    let rule = "---|".repeat(Ecosystem::ALL.len() + 1);
    let rows = rows.into_iter().map(|(title, cells)| {
        let mut cells = cells.iter().map(|&yes| if yes { " yes |" } else { " |" });
        format!("| {title} |{}", cells.join(""))
    });
    let head = format!("| {corner} | {labels} |\n|{rule}");
    format!("\n\n{}\n\n", iter::once(head).chain(rows).join("\n"))
}

fn assert_documented(page: &str, text: &str) {
    let manual = fs::read_to_string(format!("{WORKSPACE}/docs/{page}")).unwrap();
    assert!(manual.contains(text), "docs/{page} must have: {text}");
}

#[test]
fn the_list_of_all_has_every_ecosystem_at_its_index() {
    assert_eq!(json!(Ecosystem::schema())["enum"], json!(Ecosystem::ALL));
    for (index, ecosystem) in Ecosystem::ALL.into_iter().enumerate() {
        assert_eq!(ecosystem.index(), index);
        assert_eq!(json!(ecosystem), ecosystem.as_str());
    }
}

#[test]
fn the_examples_are_valid_in_their_ecosystems() {
    for ecosystem in Ecosystem::ALL {
        let capabilities = ecosystem.capabilities();
        let name = PackageName::parse(ecosystem, capabilities.example_name).unwrap();
        let pattern = NamePattern::parse(ecosystem, capabilities.example_pattern).unwrap();
        assert!(!pattern.matches(&name), "{ecosystem}");
    }
}

/// `npm run ecosystems` in `gateway/console` rewrites the file.
#[test]
fn the_console_has_the_current_table() {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Row {
        label: &'static str,
        example_name: &'static str,
        example_pattern: &'static str,
        install_command: Option<&'static str>,
        authors_set_dates: bool,
        unsupported_rules: Vec<String>,
    }
    let rows = Ecosystem::ALL.map(|ecosystem| {
        let capabilities = ecosystem.capabilities();
        let unsupported = rules().into_iter().filter(|it| !it.1.works_in(ecosystem));
        let row = Row {
            label: capabilities.label,
            example_name: capabilities.example_name,
            example_pattern: capabilities.example_pattern,
            install_command: capabilities.install_command,
            authors_set_dates: capabilities.authors_set_dates,
            unsupported_rules: unsupported.map(|(name, _)| name).collect(),
        };
        (ecosystem, row)
    });
    let current = serde_json::to_string_pretty(&BTreeMap::from(rows)).unwrap() + "\n";
    let file = format!("{WORKSPACE}/gateway/console/src/lib/ecosystems.json");
    expect_file![file].assert_eq(&current);
}

#[test]
fn the_manual_says_where_each_rule_works() {
    let rows = rules().into_iter().filter_map(|(name, rule)| {
        let cells = Ecosystem::ALL.map(|ecosystem| rule.works_in(ecosystem));
        (cells.contains(&false)).then(|| (format!("`{name}`"), cells.to_vec()))
    });
    assert_documented("policies.md", &table("Rule", rows));
}

#[test]
fn the_manual_says_how_the_ecosystems_differ() {
    let row = |title: &str, column: fn(&Capabilities) -> bool| {
        let cells = Ecosystem::ALL.map(|it| column(it.capabilities()));
        (title.to_owned(), cells.to_vec())
    };
    let rows = [
        row("Authors set dates", |it| it.authors_set_dates),
        row("Graph descriptors", |it| it.has_graph_descriptors),
        row("Cache follows the listing", |it| it.cache_follows_listing),
        row("Clients probe for names", |it| it.probes_for_names),
        row("Resolvers skip yanked versions", |it| {
            it.resolvers_skip_yanked
        }),
    ];
    assert_documented("repositories.md", &table("Difference", rows));
}

#[test]
fn the_manual_names_the_osv_folders() {
    let folders = Ecosystem::ALL.map(|it| it.capabilities().osv_name);
    assert_documented("feeds.md", &format!("osv/{{{}}}/", folders.join(",")));
}
