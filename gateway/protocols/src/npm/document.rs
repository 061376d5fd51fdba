//! Writes package, version and tag documents for clients.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap},
};

use async_trait::async_trait;
use futures::future::try_join_all;
use serde_json::json;

use super::{
    ABBREVIATED, fetch_document,
    listing::has_install_script,
    path::{attestations_url, tarball_url},
    steering::{self, Resolver},
};
use crate::{
    Catalogue, Document, Offer, PackageView, Reply, Standing, UpstreamError,
    raw_json::{Field, Object},
};

/// What an installer needs of a version: the fields of the abbreviated document.
const INSTALL_FIELDS: &[&str] = &[
    "name",
    "version",
    "deprecated",
    "dependencies",
    "acceptDependencies",
    "optionalDependencies",
    "devDependencies",
    "bundleDependencies",
    "bundledDependencies",
    "peerDependencies",
    "peerDependenciesMeta",
    "bin",
    "directories",
    "dist",
    "engines",
    "funding",
    "cpu",
    "os",
    "libc",
    "_hasShrinkwrap",
];

/// Bookkeeping of registries and publishers that can hold links to tarballs.
const PRIVATE_FIELDS: &[&str] = &[
    "_attachments",
    "_distfiles",
    "_uplinks",
    "_resolved",
    "_from",
    "stagedVersions",
    "policyRestrictions",
];

/// `/<name>`
pub(super) struct PackageDocument {
    pub abbreviated: bool,
    pub resolver: Resolver,
}

#[async_trait]
impl PackageView for PackageDocument {
    fn cache_key(&self) -> Cow<'_, str> {
        let form = if self.abbreviated { "short" } else { "full" };
        format!("{form} {:?}", self.resolver).into()
    }

    async fn render(&self, catalogue: &Catalogue) -> Result<Option<Reply>, UpstreamError> {
        let documents = fetch_documents(catalogue).await?;
        let package = Package::read(catalogue, &documents)?;
        let mut document = self.versions_and_tags(&package);
        if self.abbreviated {
            document.push("name", catalogue.name.as_str());
            if let Some(modified) = package.first().object("time").field("modified") {
                document.push("modified", modified.clone());
            }
            return Ok(Some(Reply::json(&document).with_content_type(ABBREVIATED)));
        }
        document.push("time", package.times());
        for (key, field) in package.first().fields() {
            if !matches!(key, "versions" | "dist-tags" | "time") && !PRIVATE_FIELDS.contains(&key) {
                document.push(key, field.clone());
            }
        }
        Ok(Some(Reply::json(&document)))
    }
}

impl PackageDocument {
    fn versions_and_tags<'a>(&self, package: &Package<'a>) -> Object<'a> {
        let tagged = package.tags();
        let latest = tagged.get("latest").copied();
        let aside = self.resolver.to_set_aside(package.catalogue, latest);
        let [mut versions, mut restricted, mut tags] = <[Object<'_>; 3]>::default();
        let mut reasons = Vec::new();

        // Where each version can be found in `versions`.
        let mut keys = HashMap::new();
        for (offer, manifest) in package.manifests(self.abbreviated) {
            let number = offer.release.version.as_str();
            if !aside.contains(number) {
                keys.insert(number, Cow::from(number));
                versions.push(number, manifest);
                continue;
            }
            let reason = format!(
                "{number} is {}",
                offer.standing.reason().unwrap_or_default()
            );
            match self.resolver {
                Resolver::Standard => {
                    reasons.push(reason);
                    restricted.push(number, manifest);
                }
                Resolver::Pnpm => tags.push(reason, number),
                Resolver::YarnClassic => {
                    let out_of_any_range = format!("0.0.0-blocked-{number}");
                    tags.push(number, out_of_any_range.as_str());
                    keys.insert(number, out_of_any_range.clone().into());
                    versions.push(out_of_any_range, manifest);
                }
                Resolver::Bun => {}
            }
        }
        for (tag, offer) in tagged {
            if let Some(key) = keys.get(offer.release.version.as_str()) {
                tags.push(tag, &**key);
            }
        }

        let mut document = Object::default();
        document.push("dist-tags", tags);
        document.push("versions", versions);
        if !restricted.is_empty() {
            // npm prints this message when nothing else matches; other clients ignore the field.
            let mut restrictions = Object::default();
            restrictions.push("message", reasons.join("\n").as_str());
            restrictions.push("versions", restricted);
            document.push("policyRestrictions", restrictions);
        }
        document
    }
}

/// `/<name>/<version or tag>`
pub(super) struct VersionDocument(pub String);

#[async_trait]
impl PackageView for VersionDocument {
    fn cache_key(&self) -> Cow<'_, str> {
        format!("version {}", self.0).into()
    }

    async fn render(&self, catalogue: &Catalogue) -> Result<Option<Reply>, UpstreamError> {
        let documents = fetch_documents(catalogue).await?;
        let package = Package::read(catalogue, &documents)?;
        let tagged = package.tags().remove(&self.0);
        let offer = tagged.or_else(|| steering::find(catalogue, &self.0));
        let manifest = offer.and_then(|offer| {
            let versions = package.sources[offer.source].object("versions");
            package.manifest(
                offer,
                versions.field(offer.release.version.as_str())?,
                false,
            )
        });
        Ok(manifest.map(|manifest| Reply::json(&manifest)))
    }
}

/// `/-/package/<name>/dist-tags`
pub(super) struct Tags;

#[async_trait]
impl PackageView for Tags {
    fn cache_key(&self) -> Cow<'_, str> {
        "tags".into()
    }

    async fn render(&self, catalogue: &Catalogue) -> Result<Option<Reply>, UpstreamError> {
        let documents = fetch_documents(catalogue).await?;
        let mut tags = json!({});
        for (tag, offer) in Package::read(catalogue, &documents)?.tags() {
            tags[tag] = offer.release.version.as_str().into();
        }
        Ok(Some(Reply::json(&tags)))
    }
}

async fn fetch_documents(catalogue: &Catalogue) -> Result<Vec<Option<Document>>, UpstreamError> {
    let sources = catalogue.sources.iter();
    try_join_all(sources.map(|source| fetch_document(&**source, &catalogue.name))).await
}

/// The documents of a catalogue's sources, in their order.
struct Package<'a> {
    catalogue: &'a Catalogue,
    sources: Vec<Object<'a>>,
}

impl<'a> Package<'a> {
    fn read(
        catalogue: &'a Catalogue,
        documents: &'a [Option<Document>],
    ) -> Result<Self, UpstreamError> {
        let read = |document: &'a Option<Document>| match document {
            Some(document) => document.json(),
            None => Ok(Object::default()),
        };
        let sources = documents.iter().map(read).collect::<Result<_, _>>()?;
        Ok(Self { catalogue, sources })
    }

    fn first(&self) -> &Object<'a> {
        &self.sources[0]
    }

    /// The first source that has a tag defines it, but `latest` is the highest of all sources'.
    fn tags(&self) -> BTreeMap<String, &'a Offer> {
        let mut tags = BTreeMap::<String, &Offer>::new();
        for source in &self.sources {
            for (tag, version) in source.object("dist-tags").fields() {
                let version = version.read::<String>().unwrap_or_default();
                let Some(offer) = steering::find(self.catalogue, &version) else {
                    continue;
                };
                let held = tags.entry(tag.to_owned()).or_insert(offer);
                if tag == "latest" && held.release.version < offer.release.version {
                    *held = offer;
                }
            }
        }
        let latest = steering::repair_latest(self.catalogue, tags.remove("latest"));
        tags.extend(latest.map(|offer| ("latest".to_owned(), offer)));
        tags.retain(|_, offer| !offer.standing.is_hidden());
        tags
    }

    /// The versions that are shown, each from the source that supplies it.
    fn manifests(&self, abbreviated: bool) -> Vec<(&'a Offer, Object<'a>)> {
        let mut manifests = Vec::new();
        for (position, source) in self.sources.iter().enumerate() {
            for (number, field) in source.object("versions").fields() {
                let offer = self.catalogue.offer_from(position, number);
                if let Some(offer) = offer.filter(|offer| offer.release.version.as_str() == number)
                    && let Some(manifest) = self.manifest(offer, field, abbreviated)
                {
                    manifests.push((offer, manifest));
                }
            }
        }
        manifests
    }

    fn manifest(&self, offer: &Offer, field: &Field<'a>, abbreviated: bool) -> Option<Object<'a>> {
        if offer.standing.is_hidden() {
            return None;
        }
        let mut manifest: Object<'a> = field.read()?;
        if abbreviated {
            let has_install_script = has_install_script(&manifest);
            manifest.retain(|key| INSTALL_FIELDS.contains(&key));
            if has_install_script {
                manifest.push("hasInstallScript", true);
            }
        } else {
            manifest.retain(|key| !PRIVATE_FIELDS.contains(&key));
        }
        if let Standing::Steered(reason) = &offer.standing {
            manifest.set("deprecated", &**reason);
        }
        manifest.set("dist", self.dist(offer, manifest.object("dist")));
        Some(manifest)
    }

    fn dist(&self, offer: &Offer, mut dist: Object<'a>) -> Object<'a> {
        let Catalogue { address, name, .. } = self.catalogue;
        let version = &offer.release.version;
        dist.set("tarball", tarball_url(address, name, version).as_str());
        if let Some(mut attestations) = dist.get::<Object<'_>>("attestations") {
            attestations.set("url", attestations_url(address, name, version).as_str());
            dist.set("attestations", attestations);
        }
        dist
    }

    fn times(&self) -> Object<'a> {
        let mut times = Object::default();
        for (position, source) in self.sources.iter().enumerate() {
            for (key, time) in source.object("time").fields() {
                let is_shown = match key {
                    "created" | "modified" | "unpublished" => position == 0,
                    number => (self.catalogue.offer_from(position, number))
                        .is_some_and(|offer| !offer.standing.is_hidden()),
                };
                if is_shown {
                    times.push(key.to_owned(), time.clone());
                }
            }
        }
        times
    }
}
