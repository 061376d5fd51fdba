//! Writes registrations. They are built afresh from known fields, so no upstream link survives.
//!
//! A steered version is unlisted, which `dotnet add package` and update checks pass over, and is
//! deprecated with the reason for the block.

use std::{borrow::Cow, collections::BTreeMap, ops::RangeInclusive};

use async_trait::async_trait;
use gateway_model::Version;
use serde_json::{Map, Value, json};

use super::{
    FLAT_CONTAINER,
    entry::{self, Pages},
    feed::{Feed, Hosts},
    hive::Hive,
    nupkg_name,
};
use crate::{Catalogue, Offer, PackageView, Reply, Standing, UpstreamError, under};

const PAGE_SIZE: usize = 64;
/// From this many versions on, pages are documents of their own, as on nuget.org.
const INLINE_BELOW: usize = 128;

const PLAIN_FIELDS: [&str; 13] = [
    "id",
    "authors",
    "description",
    "language",
    "licenseExpression",
    "minClientVersion",
    "owners",
    "packageTypes",
    "published",
    "requireLicenseAcceptance",
    "summary",
    "tags",
    "title",
];
const LINK_FIELDS: [&str; 4] = ["iconUrl", "licenseUrl", "projectUrl", "readmeUrl"];

pub struct Registration {
    pub hive: Hive,
    pub part: Part,
}

pub enum Part {
    Index,
    Page(RangeInclusive<Version>),
    Leaf(Version),
}

/// A version's catalogue entry, as we show it.
pub type Entries = BTreeMap<Version, Value>;

#[async_trait]
impl PackageView for Registration {
    fn cache_key(&self) -> Cow<'_, str> {
        let hive = self.hive.folder();
        match &self.part {
            Part::Index => hive.into(),
            Part::Page(range) => format!("{hive}/{}/{}", range.start(), range.end()).into(),
            Part::Leaf(version) => format!("{hive}/{version}").into(),
        }
    }

    async fn render(&self, catalogue: &Catalogue) -> Result<Option<Reply>, UpstreamError> {
        let writer = Writer {
            hive: self.hive,
            catalogue,
        };
        let pages = match &self.part {
            Part::Index => Pages::All,
            Part::Page(range) => Pages::Covering(range.start(), range.end()),
            Part::Leaf(version) => Pages::Covering(version, version),
        };
        let entries = writer.entries(pages).await?;
        let document = match &self.part {
            Part::Index => Some(writer.index(&Vec::from_iter(entries))),
            Part::Page(range) => {
                let within = entries
                    .into_iter()
                    .filter(|(version, _)| range.contains(version));
                writer.page(&within.collect::<Vec<_>>(), true)
            }
            Part::Leaf(version) => entries
                .get(version)
                .map(|entry| writer.leaf(version, entry)),
        };
        Ok(document.map(|document| self.hive.reply(&document)))
    }
}

pub struct Writer<'a> {
    pub hive: Hive,
    pub catalogue: &'a Catalogue,
}

impl Writer<'_> {
    /// The versions that this hive shows, of those in `pages`.
    pub async fn entries(&self, pages: Pages<'_>) -> Result<Entries, UpstreamError> {
        let Catalogue {
            name,
            sources,
            offers,
            ..
        } = self.catalogue;
        let mut entries = Entries::new();
        for (position, source) in sources.iter().enumerate() {
            let feed = Feed::discover(source.as_ref()).await?;
            let hosts = feed.hosts();
            let mut add = |offer: &Offer, version: &Version, listed, fields: &Map<_, _>| {
                if offer.source == position && self.shows(offer, version, fields) {
                    let entry = self.entry(offer, version, listed, fields, &hosts);
                    entries.insert(version.clone(), entry);
                }
            };
            if let Some(registered) = entry::read(&feed, name, pages).await? {
                for entry in registered {
                    if let Some(offer) = self.catalogue.offer(&entry.version) {
                        add(offer, &entry.version, entry.is_listed(), &entry.fields());
                    }
                }
            } else {
                // A feed with only a flat container: its versions are all that we know.
                for offer in offers {
                    add(offer, &offer.release.version, true, &Map::new());
                }
            }
        }
        Ok(entries)
    }

    fn shows(&self, offer: &Offer, version: &Version, fields: &Map<String, Value>) -> bool {
        let dependencies = items(fields.get("dependencyGroups"))
            .flat_map(|group| items(group.get("dependencies")));
        let ranges = dependencies.filter_map(|dependency| dependency["range"].as_str());
        let mut versions = ranges.chain([version.as_str()]);
        !offer.standing.is_hidden() && versions.all(|versions| self.hive.admits(versions))
    }

    fn entry(
        &self,
        offer: &Offer,
        version: &Version,
        listed: bool,
        fields: &Map<String, Value>,
        hosts: &Hosts,
    ) -> Value {
        let mut entry = json!({
            "@id": self.leaf_url(version),
            "id": self.catalogue.name,
            "version": version,
            "listed": listed,
            "packageContent": self.content_url(version),
        });
        for (field, value) in fields {
            entry[field] = match field.as_str() {
                "dependencyGroups" => items(Some(value)).map(|group| self.group(group)).collect(),
                "deprecation" | "vulnerabilities" => without_ids(value),
                field if PLAIN_FIELDS.contains(&field) => value.clone(),
                field if LINK_FIELDS.contains(&field) && hosts.excludes(value) => value.clone(),
                _ => continue,
            };
        }
        if let Standing::Steered(reason) = &offer.standing {
            entry["listed"] = false.into();
            entry["deprecation"] = json!({"reasons": ["Other"], "message": reason});
        }
        entry
    }

    fn group(&self, upstream: &Value) -> Value {
        let dependencies = items(upstream.get("dependencies")).filter_map(|dependency| {
            let id = dependency["id"].as_str()?;
            Some(json!({
                "id": id,
                "range": dependency["range"].as_str().unwrap_or("(, )"),
                "registration": self.hive.index_url(&self.catalogue.address, id),
            }))
        });
        let mut group = json!({"dependencies": dependencies.collect::<Value>()});
        if let Some(framework) = upstream.get("targetFramework") {
            group["targetFramework"] = framework.clone();
        }
        group
    }

    fn index(&self, entries: &[(Version, Value)]) -> Value {
        let inline = entries.len() < INLINE_BELOW;
        let pages = entries
            .chunks(PAGE_SIZE)
            .filter_map(|page| self.page(page, inline));
        let pages: Vec<_> = pages.collect();
        json!({"@id": self.index_url(), "count": pages.len(), "items": pages})
    }

    fn page(&self, entries: &[(Version, Value)], with_leaves: bool) -> Option<Value> {
        let Catalogue { address, name, .. } = self.catalogue;
        let (lower, upper) = (
            entries.first()?.0.canonical(),
            entries.last()?.0.canonical(),
        );
        let mut page = json!({
            "@id": self.hive.page_url(address, name.key(), &lower, &upper),
            "count": entries.len(),
            "lower": lower,
            "upper": upper,
        });
        if with_leaves {
            let leaf = |(_, entry): &(Version, Value)| {
                json!({
                    "@id": entry["@id"],
                    "catalogEntry": entry,
                    "packageContent": entry["packageContent"],
                    "registration": self.index_url(),
                })
            };
            page["parent"] = self.index_url().into();
            page["items"] = entries.iter().map(leaf).collect();
        }
        Some(page)
    }

    fn leaf(&self, version: &Version, entry: &Value) -> Value {
        let mut leaf = json!({"@id": self.leaf_url(version), "registration": self.index_url()});
        for field in ["listed", "packageContent", "published"] {
            if let Some(value) = entry.get(field) {
                leaf[field] = value.clone();
            }
        }
        leaf
    }

    fn index_url(&self) -> String {
        let Catalogue { address, name, .. } = self.catalogue;
        self.hive.index_url(address, name.key()).into()
    }

    fn leaf_url(&self, version: &Version) -> String {
        let Catalogue { address, name, .. } = self.catalogue;
        self.hive.leaf_url(address, name.key(), version).into()
    }

    fn content_url(&self, version: &Version) -> String {
        let Catalogue { address, name, .. } = self.catalogue;
        let (folder, file) = (version.canonical(), nupkg_name(name, version));
        under(address, ["v3", FLAT_CONTAINER, name.key(), &folder, &file]).into()
    }
}

pub fn items(list: Option<&Value>) -> impl Iterator<Item = &Value> {
    list.and_then(Value::as_array).into_iter().flatten()
}

/// JSON-LD gives every nested object an `@id`, which is an address at the upstream.
fn without_ids(value: &Value) -> Value {
    match value {
        Value::Array(list) => list.iter().map(without_ids).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(field, _)| *field != "@id");
            kept.map(|(field, value)| (field, without_ids(value)))
                .collect()
        }
        other => other.clone(),
    }
}
