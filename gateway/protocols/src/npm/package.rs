//! Merges the documents that a package's sources have, and rewrites each version for clients.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::future::try_join_all;
use gateway_model::{DigestAlgorithm, FileContent};
use url::Url;

use super::{
    fetch_document,
    listing::has_install_script,
    path::{attestations_url, tarball_url},
    scan::{PRIVATE_FIELDS, parse_manifest, scan},
    steering, tarball,
};
use crate::{
    Catalogue, Document, DocumentStream, Offer, Standing, UpstreamError, agent::leads_back,
    raw_json::Object,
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

/// One source's document.
pub(super) struct Source {
    stream: DocumentStream,
    /// All of it but the versions.
    outline: Document,
}

/// `None` for a source that no longer has the package.
pub(super) async fn fetch_sources(
    catalogue: &Catalogue,
) -> Result<Vec<Option<Source>>, UpstreamError> {
    let sources = catalogue.sources.iter();
    let streams = try_join_all(sources.map(|it| fetch_document(&**it, &catalogue.name))).await?;
    let outlined = |stream: DocumentStream| {
        let outline = scan(&stream, |_, _| {})?;
        Ok(Source { stream, outline })
    };
    (streams.into_iter())
        .map(|stream| stream.map(outlined).transpose())
        .collect()
}

/// Signatures, sizes and attestations in `dist` are those of other bytes, so they go.
fn describe_pinned(dist: &mut Object<'_>, pinned: &FileContent) {
    dist.retain(|key| key == "tarball");
    let integrity = [DigestAlgorithm::Sha512, DigestAlgorithm::Sha256].map(|algorithm| {
        let encoded = BASE64_STANDARD.encode(hex::decode(pinned.digest(algorithm)?).ok()?);
        Some(format!("{}-{encoded}", algorithm.as_str()))
    });
    if let Some(integrity) = integrity.iter().flatten().next() {
        dist.push("integrity", integrity.as_str());
    }
    if let Some(shasum) = &pinned.sha1 {
        dist.push("shasum", shasum.as_str());
    }
}

/// The documents of a catalogue's sources, in their order.
pub(super) struct Package<'a> {
    pub catalogue: &'a Catalogue,
    sources: &'a [Option<Source>],
    outlines: Vec<Object<'a>>,
}

impl<'a> Package<'a> {
    pub fn read(
        catalogue: &'a Catalogue,
        sources: &'a [Option<Source>],
    ) -> Result<Self, UpstreamError> {
        let read = |source: &'a Option<Source>| match source {
            Some(source) => source.outline.json(),
            None => Ok(Object::default()),
        };
        Ok(Self {
            catalogue,
            sources,
            outlines: sources.iter().map(read).collect::<Result<_, _>>()?,
        })
    }

    pub fn first(&self) -> &Object<'a> {
        &self.outlines[0]
    }

    /// The first source that has a tag defines it, but `latest` is the highest of all sources'.
    pub fn tags(&self) -> BTreeMap<String, &'a Offer> {
        let mut tags = BTreeMap::<String, &Offer>::new();
        for source in &self.outlines {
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

    /// Visits the versions that are `wanted` and shown, each from the source that supplies it.
    pub fn each_manifest(
        &self,
        abbreviated: bool,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&'a Offer, Object<'_>),
    ) -> Result<(), UpstreamError> {
        for (position, source) in self.sources.iter().enumerate() {
            let Some(source) = source else { continue };
            scan(&source.stream, |number, text| {
                if wanted(number)
                    && let Some(offer) = self.catalogue.offer_from(position, number)
                    && offer.release.version.as_str() == number
                    && let Some(manifest) = self.manifest(offer, text, abbreviated)
                {
                    visit(offer, manifest);
                }
            })?;
        }
        Ok(())
    }

    fn manifest<'t>(&self, offer: &Offer, text: &'t str, abbreviated: bool) -> Option<Object<'t>> {
        if offer.standing.is_hidden() {
            return None;
        }
        let mut manifest = parse_manifest(text)?;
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

    fn dist<'t>(&self, offer: &Offer, mut dist: Object<'t>) -> Object<'t> {
        let Catalogue { address, name, .. } = self.catalogue;
        let version = &offer.release.version;
        let link = self.listed_link(offer).cloned();
        let link = link.unwrap_or_else(|| tarball_url(address, name, version));
        dist.set("tarball", link.as_str());
        if let Some(pinned) = offer.pinned.first() {
            describe_pinned(&mut dist, &pinned.content);
        }
        if let Some(mut attestations) = dist.get::<Object<'_>>("attestations") {
            attestations.set("url", attestations_url(address, name, version).as_str());
            dist.set("attestations", attestations);
        }
        dist
    }

    /// The source's own link, for a client behind the agent. A mirror's is of no use to it: the
    /// registry that it asked has the tarball at the usual path.
    fn listed_link<'o>(&self, offer: &'o Offer) -> Option<&'o Url> {
        let Catalogue { agent, name, .. } = self.catalogue;
        let (agent, file) = (agent.as_deref()?, offer.release.files.first()?);
        let source = &self.catalogue.sources[offer.source];
        let is_shown = !agent.is_mirrored_by(source.key(), source.base())
            && leads_back(agent, &file.url, (name, &file.file_name), tarball::classify);
        is_shown.then_some(&file.url)
    }

    pub fn times(&self) -> Object<'a> {
        let mut times = Object::default();
        for (position, source) in self.outlines.iter().enumerate() {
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
