//! Reads one record (<https://ossf.github.io/osv-schema/>) down to what the gateway keeps of it.

use std::collections::BTreeMap;

use chrono::{DateTime, Datelike, Utc};
use gateway_model::{
    Affected, AffectedRange, Ecosystem, OsvEntry, OsvKind, PackageName, RangeEvent, Severity,
    WithoutBom,
};
use gateway_store::OsvRecord;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::{MAX_RECORD_BYTES, is_id, malware};

const MAX_SUMMARY_CHARS: usize = 200;
const MAX_FIXES_NAMED: usize = 3;
const EMBEDDED_MALICIOUS_CODE: &str = "CWE-506";

// A malformed field fails the record if it decides which versions are affected. The other fields
// are `lenient`.
#[derive(Deserialize)]
struct Record {
    id: String,
    #[serde(default, deserialize_with = "lenient")]
    modified: Option<DateTime<Utc>>,
    #[serde(default, deserialize_with = "lenient")]
    published: Option<DateTime<Utc>>,
    withdrawn: Option<String>,
    aliases: Option<Vec<String>>,
    #[serde(default, deserialize_with = "lenient")]
    summary: String,
    #[serde(default, deserialize_with = "lenient")]
    details: String,
    #[serde(default, deserialize_with = "lenient")]
    severity: Vec<Score>,
    affected: Option<Vec<Item>>,
    #[serde(default, deserialize_with = "lenient")]
    database_specific: Notes,
}

/// One of a record's `affected`.
#[derive(Deserialize)]
struct Item {
    package: Option<Package>,
    ranges: Option<Vec<Range>>,
    versions: Option<Vec<String>>,
    #[serde(default, deserialize_with = "lenient")]
    severity: Vec<Score>,
    #[serde(default, deserialize_with = "lenient")]
    database_specific: Notes,
    #[serde(default, deserialize_with = "lenient")]
    ecosystem_specific: Notes,
}

#[derive(Deserialize)]
struct Package {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
struct Range {
    #[serde(rename = "type")]
    kind: String,
    /// Left unread in ranges of commits, which are of no use here and often malformed.
    events: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Event {
    introduced: Option<String>,
    fixed: Option<String>,
    last_affected: Option<String>,
    limit: Option<String>,
}

#[derive(Deserialize)]
struct Score {
    #[serde(default, deserialize_with = "lenient")]
    score: String,
}

/// The fields of a database's own that mean something to the gateway.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Notes {
    #[serde(deserialize_with = "lenient")]
    severity: String,
    #[serde(deserialize_with = "lenient")]
    cwe_ids: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    categories: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    informational: Option<String>,
    /// Go: ranges in a project's own numbering, which no module version follows.
    #[serde(deserialize_with = "lenient")]
    custom_ranges: Vec<Range>,
    /// GitHub: where a range would have ended, had a fixed version been released.
    #[serde(deserialize_with = "lenient")]
    last_known_affected_version_range: String,
}

/// The default in place of a value of an unexpected shape.
fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    let raw = <&RawValue>::deserialize(deserializer)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_default())
}

pub(super) fn parse(ecosystem: Ecosystem, json: &[u8]) -> Result<OsvRecord, String> {
    if json.len() > MAX_RECORD_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_RECORD_BYTES >> 20));
    }
    let record: Record =
        serde_json::from_slice(json.without_bom()).map_err(|e| one_line(&e.to_string()))?;
    if !is_id(&record.id) {
        return Err("its id is not valid".to_owned());
    }
    let plausible = |time: &DateTime<Utc>| (1970..=9999).contains(&time.year());
    let modified = record.modified.filter(plausible).unwrap_or_default();
    let published = record.published.filter(plausible).unwrap_or(modified);
    let withdrawn = record.withdrawn.as_ref().is_some_and(|at| !at.is_empty());
    let entries = if withdrawn {
        Vec::new()
    } else {
        record.entries(ecosystem, published)?
    };
    Ok(OsvRecord {
        id: record.id,
        modified,
        entries,
    })
}

impl Record {
    /// One entry for each package, however many items name it.
    fn entries(
        &self,
        ecosystem: Ecosystem,
        published_at: DateTime<Utc>,
    ) -> Result<Vec<(PackageName, OsvEntry)>, String> {
        let is_called_malware =
            self.is_titled_as_malware() || malware::is_in_details(&self.details);
        let (mut entries, mut remarks) = (Vec::new(), BTreeMap::new());
        for item in self.affected.iter().flatten() {
            let Some((name, entry)) =
                self.entry(ecosystem, item, is_called_malware, published_at)?
            else {
                continue;
            };
            if let Some(remark) = item.why_unfixed(&entry.affected) {
                remarks.entry(name.clone()).or_insert(remark);
            }
            entries.push((name, entry));
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|(name, entry), (kept_name, kept)| {
            let same = name == kept_name;
            if same {
                kept.affected.ranges.append(&mut entry.affected.ranges);
                kept.affected.versions.append(&mut entry.affected.versions);
                kept.severity = kept.severity.max(entry.severity);
                if kept.kind != entry.kind {
                    kept.kind = OsvKind::Both;
                }
            }
            same
        });
        for (name, entry) in &mut entries {
            if let Some(remark) = remarks.get(name) {
                let gap = if entry.summary.is_empty() { "" } else { " " };
                entry.summary = format!("{}{gap}({remark})", entry.summary);
            }
        }
        Ok(entries)
    }

    fn entry(
        &self,
        ecosystem: Ecosystem,
        item: &Item,
        is_called_malware: bool,
        published_at: DateTime<Utc>,
    ) -> Result<Option<(PackageName, OsvEntry)>, String> {
        let Some(package) = item.package.as_ref().filter(|it| it.is_in(ecosystem)) else {
            return Ok(None);
        };
        // A name that does not parse can't be asked for either.
        let (Ok(name), Some(kind)) = (
            PackageName::parse(ecosystem, package.name.trim()),
            self.kind(item, is_called_malware),
        ) else {
            return Ok(None);
        };
        let mut affected = item.affected(ecosystem)?;
        if affected.is_empty() {
            if kind != OsvKind::Malware {
                return Ok(None);
            }
            // A report of malware that names no version is about the package.
            affected = Affected::all();
        }
        if kind.is_malware() {
            // Those inside a range too: when a range is too wide, they tell the bad from the good.
            affected.versions = item.versions.clone().unwrap_or_default();
        }
        let aliases = self.aliases.iter().flatten().filter(|alias| is_id(alias));
        let entry = OsvEntry {
            id: self.id.clone(),
            kind,
            package: package.name.trim().to_owned(),
            affected,
            summary: one_line(match self.summary.trim() {
                "" => &self.details,
                _ if kind == OsvKind::Both && malware::is_in_details(&self.details) => {
                    &self.details
                }
                summary => summary,
            }),
            aliases: aliases.cloned().collect(),
            severity: self.severity(item),
            published_at,
        };
        Ok(Some((name, entry)))
    }

    /// None for a mere notice, such as that a crate is unmaintained.
    fn kind(&self, item: &Item, is_called_malware: bool) -> Option<OsvKind> {
        if self.id.starts_with("MAL-") {
            return Some(OsvKind::Malware);
        }
        let notes = [&self.database_specific, &item.database_specific];
        let malicious = notes.into_iter().any(Notes::marks_malware) || is_called_malware;
        let informational = notes.iter().any(|notes| notes.informational.is_some());
        match (malicious, informational) {
            (true, _) => Some(OsvKind::Both),
            (false, false) => Some(OsvKind::Vulnerability),
            (false, true) => None,
        }
    }

    fn is_titled_as_malware(&self) -> bool {
        let packages = self
            .affected
            .iter()
            .flatten()
            .filter_map(|it| it.package.as_ref());
        let packages: Vec<_> = packages.map(|it| it.name.trim()).collect();
        malware::is_in_title(&self.id, &self.summary, &packages)
    }

    fn severity(&self, item: &Item) -> Option<Severity> {
        let vectors = self.severity.iter().chain(&item.severity);
        let labels = [
            &self.database_specific,
            &item.database_specific,
            &item.ecosystem_specific,
        ];
        vectors
            .map(|vector| Severity::from_vector(&vector.score))
            .chain(labels.map(|notes| Severity::from_label(&notes.severity)))
            .max()?
    }
}

impl Item {
    fn affected(&self, ecosystem: Ecosystem) -> Result<Affected, String> {
        let ranges = (self.ranges.iter().flatten())
            .filter(|range| !range.kind.eq_ignore_ascii_case("GIT"))
            .map(Range::events)
            .collect::<Result<Vec<_>, _>>()?;
        let versions = self.versions.clone().unwrap_or_default();
        let ranges = ranges.iter().map(Vec::as_slice);
        Ok(Affected::from_osv(ecosystem, ranges, versions))
    }

    /// Explains a range without an end, if the record has one that cannot be applied. Someone who
    /// has already upgraded would otherwise look for a later version in vain.
    fn why_unfixed(&self, affected: &Affected) -> Option<String> {
        let is_open = |it: &AffectedRange| it.fixed.is_none() && it.last_affected.is_none();
        if !affected.ranges.iter().any(is_open) {
            return None;
        }
        let ranges = self.ecosystem_specific.custom_ranges.iter();
        let events = ranges.filter_map(|range| range.events().ok()).flatten();
        let fixes: Vec<_> = events
            .filter(|it| matches!(it, RangeEvent::Fixed(_)))
            .collect();
        let unnamed = fixes.len().saturating_sub(MAX_FIXES_NAMED);
        let named: Vec<_> = fixes[unnamed..].iter().map(RangeEvent::text).collect();
        let last_known = self
            .database_specific
            .last_known_affected_version_range
            .trim();
        if !named.is_empty() {
            let (named, more) = (
                one_line(&named.join(", ")),
                if unnamed > 0 { " and others" } else { "" },
            );
            Some(format!(
                "the fix is not in module versions: the record gives it only in the project's \
                 own numbering, as {named}{more}"
            ))
        } else if last_known.is_empty() {
            None
        } else {
            let last_known = one_line(last_known);
            Some(format!(
                "the record names no fixed version; it is known to affect {last_known}"
            ))
        }
    }
}

impl Package {
    /// A suffix names another registry. Maven's coordinates mean the same in all of them; a
    /// Composer name in Drupal's registry is not the one on Packagist.
    fn is_in(&self, ecosystem: Ecosystem) -> bool {
        let name = match self.ecosystem.split_once(':') {
            Some((name, _)) if ecosystem == Ecosystem::Maven => name,
            _ => &self.ecosystem,
        };
        name.eq_ignore_ascii_case(ecosystem.capabilities().osv_name)
    }
}

impl Range {
    fn events(&self) -> Result<Vec<RangeEvent>, String> {
        let json = self.events.as_ref().ok_or("a range has no events")?.get();
        let events: Vec<Event> =
            serde_json::from_str(json).map_err(|_| "a range's events are malformed")?;
        let events = events.into_iter().flat_map(|event| {
            [
                event.introduced.map(RangeEvent::Introduced),
                event.fixed.map(RangeEvent::Fixed),
                event.last_affected.map(RangeEvent::LastAffected),
                event.limit.map(RangeEvent::Limit),
            ]
        });
        Ok(events.flatten().collect())
    }
}

impl Notes {
    fn marks_malware(&self) -> bool {
        self.cwe_ids.iter().any(|id| id == EMBEDDED_MALICIOUS_CODE)
            || self.categories.iter().any(|it| it == "malicious")
    }
}

/// Short, and safe to print in a terminal.
fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let mut characters = (words.filter(|word| !word.is_empty()))
        .flat_map(|word| [' '].into_iter().chain(word.chars()))
        .skip(1);
    let mut line: String = characters.by_ref().take(MAX_SUMMARY_CHARS).collect();
    if characters.next().is_some() {
        line.push('…');
    }
    line
}
