//! Writes package, version and tag documents for clients.

use std::{borrow::Cow, collections::HashMap};

use async_trait::async_trait;
use serde_json::json;

use super::{
    ABBREVIATED,
    package::{PRIVATE_FIELDS, Package, fetch_documents},
    steering::{self, Resolver},
};
use crate::{Catalogue, PackageView, Reply, UpstreamError, raw_json::Object};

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
