//! A CycloneDX bill of materials in JSON. Components are known by their package URLs.

use serde::Deserialize;
use serde_json::Value;

use super::purl;
use crate::{
    entries::Entries,
    error::{Broken, Result},
    syntax::{self, JsonString},
    text::Text,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    bom_format: Option<String>,
    components: Option<Vec<Component>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Component {
    #[serde(rename = "type")]
    kind: String,
    group: Option<String>,
    name: Option<JsonString>,
    version: Option<String>,
    purl: Option<JsonString>,
    external_references: Option<Vec<Reference>>,
    properties: Option<Vec<Property>>,
    components: Option<Vec<Component>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Property {
    name: String,
    /// A string, by the standard. Some tools write numbers and booleans.
    value: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    #[serde(rename = "type")]
    kind: String,
    url: Option<String>,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file: File = syntax::json(text)?;
    if file.bom_format.as_deref() != Some("CycloneDX") {
        let reason = "it is not a CycloneDX or SPDX bill of materials; if it is a lockfile, give it \
                      its usual name, such as package-lock.json";
        return Err(Broken::at(1, reason));
    }
    let mut components = file.components.iter().flatten();
    components.try_for_each(|component| component.read(text, entries))
}

impl Component {
    fn read(&self, text: &Text, entries: &mut Entries) -> Result {
        // Scanners list every file that they have seen.
        let name = self.name.as_ref().filter(|_| self.kind != "file");
        if let Some(mark) = self.purl.as_ref().or(name) {
            self.described().add_to(entries, mark.line_in(text))?;
        }
        let mut nested = self.components.iter().flatten();
        nested.try_for_each(|component| component.read(text, entries))
    }

    fn described(&self) -> purl::Component<'_> {
        let mut references = self.external_references.iter().flatten();
        let distribution = references.find(|it| it.kind == "distribution");
        let properties = self.properties.iter().flatten();
        purl::Component {
            purl: self.purl.as_deref(),
            group: self.group.as_deref(),
            name: self.name.as_deref().unwrap_or_default(),
            version: self.version.as_deref(),
            download: distribution.and_then(|it| it.url.as_deref()),
            properties: properties
                .filter_map(|it| Some((it.name.as_str(), it.value.as_str()?)))
                .collect(),
        }
    }
}
