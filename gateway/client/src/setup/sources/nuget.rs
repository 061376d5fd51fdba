//! dotnet.

use super::survey::Survey;
use crate::setup::{
    locations,
    syntax::{Syntax, items},
};

pub fn dotnet(survey: &mut Survey<'_>) {
    let mut files = vec![survey.file(locations::nuget(survey.machine), Syntax::Xml)];
    files.extend(survey.project_files(
        &["nuget.config", "NuGet.config", "NuGet.Config"],
        Syntax::Xml,
    ));
    let name = |key: &serde_json::Value| format!("the source {}", key.as_str().unwrap_or_default());
    let mut disabled = Vec::new();
    for file in &files {
        let [sources, switches] =
            ["packageSources", "disabledPackageSources"].map(|it| &file.tree[it][0]);
        if !sources["clear"].is_null() {
            survey.others.clear();
        }
        for source in items(&sources["add"]) {
            survey.replace(file.source_in(&name(&source["@key"]), &source["@value"]));
        }
        if !switches["clear"].is_null() {
            disabled.clear();
        }
        disabled.extend(items(&switches["add"]).map(|switch| name(&switch["@key"])));
    }
    survey
        .others
        .retain(|source| !disabled.contains(&source.setting));
    // NuGet asks all sources alike, so any one stands for the main one.
    let ours = survey
        .others
        .iter()
        .position(|source| source.setting.contains("gateway"));
    survey.main = ours
        .map(|index| survey.others.remove(index))
        .or_else(|| survey.others.pop());
}
