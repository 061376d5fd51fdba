//! Reads versions and their facts out of a package document.

use std::{collections::HashMap, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use gateway_model::{Digest, DigestAlgorithm, Ecosystem, Fact, Facts, PackageName, Version};
use serde_json::Value;

use super::{
    ABBREVIATED,
    path::tarball_name,
    scan::{parse_manifest, scan},
};
use crate::{
    Document, DocumentStream, FileSource, Listing, Release, UpstreamError,
    publishers::{Publication, Publisher, newcomers, repository_path},
    raw_json::Object,
};

pub(super) fn read(name: &PackageName, stream: &DocumentStream) -> Result<Listing, UpstreamError> {
    let mut releases = Vec::new();
    let document = scan(stream, |number, manifest| {
        releases.extend(release(name, &stream.head, number, manifest));
    })?;
    let package: Object<'_> = document.json()?;
    // Some registries ignore case. A package would then have names that no policy or feed lists.
    let is_respelled =
        |own: &String| own != name.as_str() && own.eq_ignore_ascii_case(name.as_str());
    if let Some(own) = package.get("name").filter(is_respelled) {
        return Err(document.unreadable(format!("it describes {own}, not {name}")));
    }
    let times = package.object("time");
    // An error page in JSON must not pass for a package whose versions were all removed.
    if package.get::<Object<'_>>("versions").is_none() && times.field("unpublished").is_none() {
        return Err(document.unreadable("it has no list of versions"));
    }
    let times: HashMap<_, _> = times.fields().collect();
    for (release, publication) in &mut releases {
        let time = times.get(release.version.as_str());
        publication.at = time.and_then(|time| time.read());
        release.facts.published_at = publication.at.into();
    }
    releases.sort_by(|(a, _), (b, _)| a.version.cmp(&b.version));
    let (mut releases, publications): (Vec<_>, Vec<_>) = releases.into_iter().unzip();
    for (release, newcomer) in releases.iter_mut().zip(newcomers(&publications)) {
        release.facts.newcomer = newcomer;
    }
    Ok(Listing::new(releases))
}

/// Without its time, which can come later in the document.
fn release(
    name: &PackageName,
    document: &Document,
    number: &str,
    manifest: &str,
) -> Option<(Release, Publication)> {
    let version = Version::parse(Ecosystem::Npm, number).ok()?;
    let manifest = parse_manifest(manifest)?;
    let dist = manifest.object("dist");
    let tarball = FileSource {
        file_name: tarball_name(name, &version),
        url: document.link(&dist.get::<String>("tarball")?).ok()?,
        digest: digest(&dist),
        size: None,
    };
    let mut facts = facts(&manifest, &dist);
    if document.content_type.starts_with(ABBREVIATED) {
        facts.license = Fact::unavailable("the registry sends only abbreviated documents");
    }
    let release = Release::new(version, facts, vec![tarball]);
    Some((release, publication(&manifest)))
}

/// Under trusted publishing, the registry checks `repository` against the workflow's own.
fn publication(manifest: &Object<'_>) -> Publication {
    // Old manifests write a person as `name <address>`.
    let account = |person: &Value| {
        let name = person.as_str().or_else(|| person["name"].as_str())?;
        Some(name.split('<').next()?.trim().to_lowercase()).filter(|it| !it.is_empty())
    };
    let [user, maintainers, repository] = ["_npmUser", "maintainers", "repository"]
        .map(|key| manifest.get::<Value>(key).unwrap_or_default());
    let repository = repository.as_str().or_else(|| repository["url"].as_str());
    let repository = repository.and_then(repository_path);
    let by = if user["trustedPublisher"].is_object() {
        Some(Publisher::Workflow(repository.clone()))
    } else {
        account(&user).map(Publisher::Account)
    };
    let maintainers = maintainers.as_array().into_iter().flatten();
    Publication {
        at: None,
        by,
        maintainers: maintainers.filter_map(account).collect(),
        repository,
    }
}

fn facts(manifest: &Object<'_>, dist: &Object<'_>) -> Facts {
    let provenance = dist.object("attestations").field("provenance").is_some();
    Facts {
        license: Fact::Known(license(manifest).map(Arc::from)),
        deprecation: Fact::Known(deprecation(manifest).map(Arc::from)),
        install_scripts: Fact::Known(has_install_script(manifest)),
        provenance: Fact::Known(provenance),
        ..Facts::default()
    }
}

/// Before SPDX expressions, packages gave `{"type": …}` objects, or a list to choose from.
fn license(manifest: &Object<'_>) -> Option<String> {
    fn named(license: &Value) -> Option<&str> {
        let name = license.as_str().or_else(|| license["type"].as_str())?;
        Some(name.trim()).filter(|name| !name.is_empty())
    }
    ["license", "licenses"].into_iter().find_map(|key| {
        let choices = match manifest.get(key)? {
            Value::Array(choices) => choices,
            only => vec![only],
        };
        let names: Vec<_> = choices.iter().filter_map(named).collect();
        (!names.is_empty()).then(|| names.join(" OR "))
    })
}

/// An empty message is how a deprecation is taken back.
fn deprecation(manifest: &Object<'_>) -> Option<String> {
    match manifest.get("deprecated")? {
        Value::String(message) if !message.is_empty() => Some(message),
        Value::Bool(true) => Some("deprecated".to_owned()),
        _ => None,
    }
}

/// A `binding.gyp` counts: it makes the client run `node-gyp rebuild`.
pub(super) fn has_install_script(manifest: &Object<'_>) -> bool {
    let scripts = manifest.object("scripts");
    let has_script = |event| scripts.get::<String>(event).is_some_and(|s| !s.is_empty());
    let is_set = |flag| manifest.get(flag) == Some(true);
    is_set("hasInstallScript")
        || is_set("gypfile")
        || ["preinstall", "install", "postinstall"]
            .into_iter()
            .any(has_script)
}

/// The strongest of the Subresource Integrity entries, or else the older `shasum`.
fn digest(dist: &Object<'_>) -> Option<Digest> {
    let integrity: String = dist.get("integrity").unwrap_or_default();
    let strongest_first = [
        ("sha512-", DigestAlgorithm::Sha512),
        ("sha384-", DigestAlgorithm::Sha384),
        ("sha256-", DigestAlgorithm::Sha256),
        ("sha1-", DigestAlgorithm::Sha1),
    ];
    let from_integrity = strongest_first.into_iter().find_map(|(prefix, algorithm)| {
        let mut entries = integrity.split_whitespace();
        let entry = entries.find_map(|entry| entry.strip_prefix(prefix))?;
        let encoded = entry.split_once('?').map_or(entry, |(encoded, _)| encoded);
        Digest::new(algorithm, BASE64_STANDARD.decode(encoded).ok()?)
    });
    from_integrity
        .or_else(|| Digest::from_hex(DigestAlgorithm::Sha1, &dist.get::<String>("shasum")?))
}
