//! Facts come from the JSON API where a server has one, and otherwise from the gem itself.

use std::{
    io::{self, Read},
    sync::Arc,
};

use chrono::{DateTime, Utc};
use flate2::read::GzDecoder;
use gateway_model::{Fact, FactKind, Facts, PackageName, Version};
use serde::Deserialize;

use super::api;
use crate::{Archives, Exchange, FileSource, Upstream, UpstreamError, license_name::spdx_id};

const LONGEST_SPECIFICATION: u64 = 16 << 20;

#[derive(Deserialize)]
struct ApiBuild {
    number: String,
    created_at: Option<DateTime<Utc>>,
    licenses: Option<Vec<String>>,
}

/// A version is as young as its last build: a platform can be added to an old one.
pub fn latest(times: impl IntoIterator<Item = Option<DateTime<Utc>>>) -> Fact<DateTime<Utc>> {
    let times: Option<Vec<_>> = times.into_iter().collect();
    times
        .and_then(|times| times.into_iter().max())
        .map_or(Fact::Unread, Fact::Known)
}

pub async fn read(
    upstream: &dyn Upstream,
    archives: &dyn Archives,
    name: &PackageName,
    version: &Version,
    kind: FactKind,
) -> Result<Facts, UpstreamError> {
    let listing = upstream.listing(name).await?;
    let release = listing.as_ref().and_then(|it| it.release(version));
    let listed_builds = release.map_or(0, |release| release.files.len());
    let mut facts = match kind {
        FactKind::PublishTime | FactKind::License => {
            from_api(upstream, name, version, listed_builds).await?
        }
        _ => Facts::default(),
    };
    if facts.is_unread(kind)
        && let Some(release) = release
    {
        facts.fill(from_files(upstream, archives, &release.files, kind).await?);
    }
    facts.give_up(kind, "the server does not give it for this version");
    Ok(facts)
}

async fn from_api(
    upstream: &dyn Upstream,
    name: &PackageName,
    version: &Version,
    listed_builds: usize,
) -> Result<Facts, UpstreamError> {
    let document = api::fetch(upstream, "versions", name).await?;
    // Artifact managers answer this path with all sorts of things.
    let builds = document.and_then(|document| document.json::<Vec<ApiBuild>>().ok());
    let mut builds = builds.unwrap_or_default();
    builds.retain(|build| build.number == version.as_str());
    let declared = |build: &ApiBuild| Fact::Known(license(build.licenses.iter().flatten()));
    // An answer that is older than the listing lacks the newest build, and so its date.
    let is_complete = builds.len() >= listed_builds;
    Ok(Facts {
        published_at: latest(
            builds
                .iter()
                .map(|build| build.created_at.filter(|_| is_complete)),
        ),
        license: builds.first().map_or(Fact::Unread, declared),
        ..Facts::default()
    })
}

async fn from_files(
    upstream: &dyn Upstream,
    archives: &dyn Archives,
    files: &[FileSource],
    kind: FactKind,
) -> Result<Facts, UpstreamError> {
    let mut facts = Facts::default();
    if kind == FactKind::PublishTime {
        let mut times = Vec::new();
        for file in files {
            let head = upstream.exchange(file.url.clone(), Exchange::Head).await?;
            times.push(head.and_then(|head| head.last_modified));
        }
        facts.published_at = latest(times);
        return Ok(facts);
    }
    for file in files {
        let Some(gem) = archives.read(file).await? else {
            return Ok(facts);
        };
        let yaml =
            specification(&gem).map_err(|error| UpstreamError::unreadable(&file.url, error))?;
        if facts.license.is_unread() {
            facts.license = Fact::Known(license(list(&yaml, "licenses")));
        }
        if runs_code_at_install(&yaml) {
            facts.install_scripts = Fact::Known(true);
            return Ok(facts);
        }
        // One build settles the licence, but any of them could have an extension.
        if kind == FactKind::License {
            return Ok(facts);
        }
    }
    facts.install_scripts = Fact::Known(false);
    Ok(facts)
}

/// Several licences are a choice by convention, as in Ruby's own `Ruby` and `BSD-2-Clause`.
fn license(titles: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Arc<str>> {
    let id = |title: &str| spdx_id(title).unwrap_or_else(|| title.trim().to_owned());
    let ids = titles.into_iter().map(|title| id(title.as_ref()));
    let ids: Vec<_> = ids.filter(|id| !id.is_empty()).collect();
    (!ids.is_empty()).then(|| ids.join(" OR ").into())
}

/// A gem is a tar file that has its specification in YAML. Of two, RubyGems reads the last.
fn specification(gem: &[u8]) -> io::Result<String> {
    let mut found = None;
    for entry in tar::Archive::new(gem).entries()? {
        let entry = entry?;
        let path = entry.path_bytes().into_owned();
        let content: Box<dyn Read + '_> = match &path[..] {
            b"metadata.gz" => Box::new(GzDecoder::new(entry)),
            b"metadata" => Box::new(entry),
            _ => continue,
        };
        let mut yaml = Vec::new();
        if content.take(LONGEST_SPECIFICATION).read_to_end(&mut yaml)? as u64
            == LONGEST_SPECIFICATION
        {
            return Err(io::Error::other("its specification is over 16 MB"));
        }
        found = Some(String::from_utf8_lossy(&yaml).into_owned());
    }
    found.ok_or_else(|| io::Error::other("it has no specification"))
}

/// The items under a top-level key, laid out as `gem build` writes them.
fn list<'a>(yaml: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
    let mut lines = yaml.lines();
    lines.find(|line| line.trim_end().strip_suffix(':') == Some(key));
    let items = lines.map_while(|line| line.trim_start().strip_prefix("- "));
    items.map(|item| item.trim().trim_matches(['"', '\'']))
}

/// Extensions are built, and plugins loaded, at install. YAML can spell a list in many ways, so
/// only the plain statement that there are no extensions counts as one.
fn runs_code_at_install(yaml: &str) -> bool {
    let keys = yaml.lines().filter(|line| !line.starts_with([' ', '-']));
    let mut statements = keys.filter(|line| {
        line.split(':')
            .next()
            .is_some_and(|key| key.contains("extensions"))
    });
    let has_none = statements.next().map(str::trim_end) == Some("extensions: []")
        && statements.next().is_none();
    !has_none || list(yaml, "files").any(|file| file.ends_with("rubygems_plugin.rb"))
}
