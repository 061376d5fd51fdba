//! dotnet, and whatever else reads the user's `NuGet.Config`.

use std::fs;

use itertools::Itertools;
use quick_xml::escape::escape;
use serde_json::Value;
use url::Url;

use super::source_name;
use crate::setup::{
    edit::{Setting, TOKEN},
    helper::Protocol,
    locations,
    machine::Machine,
    plan::{Plan, version_numbers},
    syntax::{Syntax, items},
};

pub fn dotnet(plan: &mut Plan<'_>) -> anyhow::Result<()> {
    let path = locations::nuget(plan.machine);
    let original = plan.original(&path, Syntax::Xml)?;
    let insecure = if plan.is_plain_http() {
        r#" allowInsecureConnections="true""#
    } else {
        ""
    };
    let has_helper = finds_plugins_on_path(plan.machine)
        && plan.helper_on_path("nuget-plugin-package-gateway", Protocol::Nuget);
    let name = source_name(has_helper);
    let source = format!(
        r#"<add key="{name}" value="{}v3/index.json"{insecure} />"#,
        escape(plan.repository.as_str())
    );
    let mut settings = vec![Setting::new(
        &["configuration", "packageSources", &format!("add={name}")],
        source,
    )];
    let mut replaced = vec![name];
    for source in items(&original["packageSources"][0]["add"]) {
        let url = source["@value"].as_str().and_then(|it| Url::parse(it).ok());
        let is_default =
            url.is_some_and(|url| url.host_str().is_some_and(|it| it.ends_with(".nuget.org")));
        if let Some(key) = source["@key"]
            .as_str()
            .filter(|key| is_default && *key != name)
        {
            replaced.push(key);
            settings.push(Setting::removal(&[
                "configuration",
                "packageSources",
                &format!("add={key}"),
            ]));
        }
    }
    // With a mapping, NuGet asks only the sources that it names.
    let mappings = &original["packageSourceMapping"][0]["packageSource"];
    if !mappings.is_null() {
        settings.push(Setting::new(
            &[
                "configuration",
                "packageSourceMapping",
                &format!("packageSource={name}"),
            ],
            mapping(name, mappings, &replaced),
        ));
    }
    if !has_helper {
        settings.push(Setting::new(
            &["configuration", "packageSourceCredentials", name],
            format!(
                "<{name}>\n  <add key=\"Username\" value=\"token\" />\n  \
                 <add key=\"ClearTextPassword\" value=\"{TOKEN}\" />\n</{name}>"
            ),
        ));
    }
    plan.set(path, Syntax::Xml, settings);
    Ok(())
}

/// The gateway gets the patterns of the sources that it replaces. `*` would lose to a longer pattern
/// that still names one of those, and would let in what the user's list keeps out.
fn mapping(name: &str, mappings: &Value, replaced: &[&str]) -> String {
    let is_replaced = |mapping: &&Value| {
        let key = mapping["@key"].as_str().unwrap_or_default();
        replaced.iter().any(|it| it.eq_ignore_ascii_case(key))
    };
    let packages = items(mappings)
        .filter(is_replaced)
        .flat_map(|it| items(&it["package"]));
    let mut patterns: Vec<_> = packages
        .filter_map(|it| it["@pattern"].as_str())
        .unique()
        .collect();
    if patterns.is_empty() {
        patterns.push("*");
    }
    let line = |pattern: &str| format!("  <package pattern=\"{}\" />", escape(pattern));
    let lines = patterns.into_iter().map(line).join("\n");
    format!("<packageSource key=\"{name}\">\n{lines}\n</packageSource>")
}

/// Whether every installed SDK does: a project may choose any of them.
fn finds_plugins_on_path(machine: &Machine) -> bool {
    let oldest = || {
        let program = fs::canonicalize(machine.programs("dotnet").first()?).ok()?;
        let sdks = fs::read_dir(program.with_file_name("sdk")).ok()?.flatten();
        let versions = sdks.map(|sdk| version_numbers(&sdk.file_name().to_string_lossy()));
        versions.filter(|version| !version.is_empty()).min()
    };
    oldest().is_some_and(|version| version >= vec![9, 0, 200])
}
