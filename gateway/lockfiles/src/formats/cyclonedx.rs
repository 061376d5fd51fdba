//! A CycloneDX bill of materials in JSON. Components are known by their package URLs.

use gateway_model::Ecosystem;
use packageurl::PackageUrl;
use serde::Deserialize;

use super::npm_specifier::outside_registries;
use crate::{
    entries::{Entries, Source},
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
    components: Option<Vec<Component>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    #[serde(rename = "type")]
    kind: String,
    url: String,
}

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    let file: File = syntax::json(text)?;
    if file.bom_format.as_deref() != Some("CycloneDX") {
        let reason = "it lacks \"bomFormat\": \"CycloneDX\", and its name is not a lockfile's";
        return Err(Broken::at(1, reason));
    }
    let mut components = file.components.iter().flatten();
    components.try_for_each(|component| component.read(text, entries))
}

impl Component {
    fn read(&self, text: &Text, entries: &mut Entries) -> Result {
        match (&self.purl, &self.name) {
            (Some(purl), _) => self.add(purl, purl.line_in(text), entries)?,
            // Scanners list every file that they have seen.
            (None, Some(name)) if self.kind != "file" => {
                let source = Source::Unsupported("it has no package URL");
                entries.add(None, name, name.line_in(text), source)?;
            }
            (None, _) => {}
        }
        let mut nested = self.components.iter().flatten();
        nested.try_for_each(|component| component.read(text, entries))
    }

    fn add(&self, purl: &str, line: usize, entries: &mut Entries) -> Result {
        let Ok(purl) = purl.parse::<PackageUrl<'_>>() else {
            let source = Source::Unsupported("its package URL is not one of a registry's package");
            return entries.add(None, self.name.as_deref().unwrap_or(""), line, source);
        };
        let ecosystem = ecosystem(purl.ty());
        let qualifier = |key: &str| purl.qualifiers().get(key).map(AsRef::as_ref);
        // Only npm's tools mean by this where the build fetched it from.
        let references = self.external_references.iter().flatten();
        let distribution = references
            .filter(|it| it.kind == "distribution" && ecosystem == Some(Ecosystem::Npm))
            .map(|reference| reference.url.as_str())
            .next();
        let archive = qualifier("download_url").or(distribution);
        let version = purl.version().or(self.version.as_deref());
        let source = match (archive.and_then(outside_registries), version) {
            (Some(source), _) => source,
            (None, Some(version)) => {
                Source::registry(version, archive.or_else(|| qualifier("repository_url")))
            }
            (None, None) => Source::unpinned(),
        };
        entries.add(ecosystem, &self.package_name(&purl), line, source)
    }

    /// A package URL may lower a name's case, and may give the end of a Go module's path as a
    /// subpath. The component's own name has it right.
    fn package_name(&self, purl: &PackageUrl<'_>) -> String {
        let separator = if purl.ty() == "maven" { ':' } else { '/' };
        let joined = |namespace: Option<&str>, name: &str| match namespace {
            Some(namespace) if !namespace.is_empty() => format!("{namespace}{separator}{name}"),
            _ => name.to_owned(),
        };
        let named = joined(purl.namespace(), purl.name());
        let with_subpath = joined(Some(&named), purl.subpath().unwrap_or_default());
        let own = joined(self.group.as_deref(), self.name.as_deref().unwrap_or(""));
        if own.eq_ignore_ascii_case(&named) || own.eq_ignore_ascii_case(&with_subpath) {
            own
        } else {
            named
        }
    }
}

fn ecosystem(purl_type: &str) -> Option<Ecosystem> {
    // The ecosystem's own name is accepted too, such as `rubygems` for `gem`.
    let is_named = |it: &Ecosystem| [it.capabilities().purl_type, it.as_str()].contains(&purl_type);
    Ecosystem::ALL.into_iter().find(is_named)
}
