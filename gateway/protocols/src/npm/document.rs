//! Writes package, version and tag documents for clients.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    io::Write,
};

use async_trait::async_trait;
use bytes::Bytes;
use serde_json::json;

use super::{
    ABBREVIATED, JSON,
    package::{Package, fetch_sources},
    steering::{self, Resolver},
};
use crate::{
    Catalogue, Offer, PackageView, Reply, UpstreamError,
    raw_json::{Object, ObjectWriter},
};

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
        let mut body = Vec::new();
        let reply = self.render_to(catalogue, &mut body).await?;
        Ok(reply.map(|reply| Reply {
            body: body.into(),
            ..reply
        }))
    }

    async fn render_to(
        &self,
        catalogue: &Catalogue,
        out: &mut (dyn Write + Send),
    ) -> Result<Option<Reply>, UpstreamError> {
        let sources = fetch_sources(catalogue).await?;
        self.write(&Package::read(catalogue, &sources)?, out)?;
        let content_type = if self.abbreviated { ABBREVIATED } else { JSON };
        Ok(Some(Reply::new(content_type, Bytes::new())))
    }
}

impl PackageDocument {
    fn write(&self, package: &Package<'_>, out: &mut dyn Write) -> Result<(), UpstreamError> {
        let tagged = package.tags();
        let latest = tagged.get("latest").copied();
        let aside = self.resolver.to_set_aside(package.catalogue, latest);
        let mut document = ObjectWriter::new(out);

        // Where each version can be found in `versions`.
        let (mut keys, mut tags) = (HashMap::new(), Object::default());
        document.open("versions");
        let is_wanted = |_: &str| true;
        package.each_manifest(self.abbreviated, is_wanted, |offer, manifest| {
            let number = offer.release.version.as_str();
            let key = match self.resolver {
                _ if !aside.contains(number) => Cow::from(number),
                Resolver::YarnClassic => {
                    let out_of_any_range = format!("0.0.0-blocked-{number}");
                    tags.push(number, out_of_any_range.as_str());
                    out_of_any_range.into()
                }
                Resolver::Pnpm => return tags.push(why_set_aside(offer), number),
                Resolver::Standard | Resolver::Bun => return,
            };
            document.field(&key, &manifest);
            keys.insert(number, key);
        })?;
        document.close();

        for (tag, offer) in tagged {
            if let Some(key) = keys.get(offer.release.version.as_str()) {
                tags.push(tag, &**key);
            }
        }
        document.field("dist-tags", &tags);
        if self.resolver == Resolver::Standard && !aside.is_empty() {
            self.write_restrictions(package, &aside, &mut document)?;
        }
        if self.abbreviated {
            document.field("name", &package.catalogue.name.as_str());
            if let Some(modified) = package.first().object("time").field("modified") {
                document.field("modified", modified);
            }
        } else {
            document.field("time", &package.times());
            for (key, field) in package.first().fields() {
                if !matches!(key, "versions" | "dist-tags" | "time") {
                    document.field(key, field);
                }
            }
        }
        let unwritten = |error| UpstreamError::unreadable(&package.catalogue.address, error);
        document.finish().map_err(unwritten)
    }

    /// npm prints the message when nothing else matches; other clients ignore the field.
    fn write_restrictions(
        &self,
        package: &Package<'_>,
        aside: &HashSet<&str>,
        document: &mut ObjectWriter<'_>,
    ) -> Result<(), UpstreamError> {
        let mut reasons = Vec::new();
        document.open("policyRestrictions");
        document.open("versions");
        let is_aside = |number: &str| aside.contains(number);
        package.each_manifest(self.abbreviated, is_aside, |offer, manifest| {
            reasons.push(why_set_aside(offer));
            document.field(offer.release.version.as_str(), &manifest);
        })?;
        document.close();
        document.field("message", &reasons.join("\n"));
        document.close();
        Ok(())
    }
}

fn why_set_aside(offer: &Offer) -> String {
    let reason = offer.standing.reason().unwrap_or_default();
    format!("{} is {reason}", offer.release.version.as_str())
}

/// `/<name>/<version or tag>`
pub(super) struct VersionDocument(pub String);

#[async_trait]
impl PackageView for VersionDocument {
    fn cache_key(&self) -> Cow<'_, str> {
        format!("version {}", self.0).into()
    }

    async fn render(&self, catalogue: &Catalogue) -> Result<Option<Reply>, UpstreamError> {
        let sources = fetch_sources(catalogue).await?;
        let package = Package::read(catalogue, &sources)?;
        let tagged = package.tags().remove(&self.0);
        let Some(offer) = tagged.or_else(|| steering::find(catalogue, &self.0)) else {
            return Ok(None);
        };
        let mut reply = None;
        let is_it = |number: &str| number == offer.release.version.as_str();
        package.each_manifest(false, is_it, |_, it| reply = Some(Reply::json(&it)))?;
        Ok(reply)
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
        let sources = fetch_sources(catalogue).await?;
        let mut tags = json!({});
        for (tag, offer) in Package::read(catalogue, &sources)?.tags() {
            tags[tag] = offer.release.version.as_str().into();
        }
        Ok(Some(Reply::json(&tags)))
    }
}
