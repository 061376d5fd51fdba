//! One item of an OSV record's `affected` (<https://ossf.github.io/osv-schema/>).

use std::ops::Bound;

use gateway_model::{
    Affected, AffectedRange, Ecosystem, ListedVersions, PackageName, RangeEvent, Version,
};
use serde::Deserialize;

use super::{ecosystems, line::Defaults, list::Reading};

#[derive(Deserialize)]
struct Item {
    package: Package,
    ranges: Option<Vec<Range>>,
    versions: Option<Vec<String>>,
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
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    introduced: Option<String>,
    fixed: Option<String>,
    last_affected: Option<String>,
    limit: Option<String>,
}

impl Range {
    fn into_events(self) -> Vec<RangeEvent> {
        let events = self.events.into_iter().flat_map(|event| {
            [
                event.introduced.map(RangeEvent::Introduced),
                event.fixed.map(RangeEvent::Fixed),
                event.last_affected.map(RangeEvent::LastAffected),
                event.limit.map(RangeEvent::Limit),
            ]
        });
        events.flatten().collect()
    }
}

pub(super) fn read_affected(json: &str, defaults: Defaults) -> Result<Reading, String> {
    let Item {
        package,
        ranges,
        versions,
    } = serde_json::from_str(json).map_err(|error| format!("it is not as OSV has it: {error}"))?;
    let ecosystem = ecosystems::named(package.ecosystem.trim())
        .ok_or_else(|| ecosystems::unknown(&package.ecosystem))?;
    let name = PackageName::parse_entered(ecosystem, package.name.trim());
    let name = name.map_err(|error| error.to_string())?;

    let (commits, ranges): (Vec<_>, Vec<_>) =
        (ranges.into_iter().flatten()).partition(|it| it.kind.eq_ignore_ascii_case("GIT"));
    let events: Vec<_> = ranges.into_iter().map(Range::into_events).collect();
    let events = events.iter().map(Vec::as_slice);
    let affected = Affected::from_osv(ecosystem, events, versions.unwrap_or_default());

    let mut reading = Reading::default();
    if affected.is_empty() {
        if !commits.is_empty() {
            return Err("it names commits, and no versions".to_owned());
        }
        defaults.versionless(name.clone(), &mut reading);
    }
    let listed = affected.versions.iter();
    let listed = listed.map(|it| version(ecosystem, it).map(ListedVersions::Exact));
    for versions in listed.chain(affected.ranges.iter().map(|it| range(ecosystem, it))) {
        match versions {
            Ok(versions) => reading.entries.push((name.clone(), versions)),
            Err(problem) => reading.problems.push(problem),
        }
    }
    Ok(reading)
}

fn version(ecosystem: Ecosystem, text: &str) -> Result<Version, String> {
    Version::parse_entered(ecosystem, text.trim()).map_err(|error| error.to_string())
}

fn range(ecosystem: Ecosystem, range: &AffectedRange) -> Result<ListedVersions, String> {
    let from = range.introduced.as_deref().map(|it| version(ecosystem, it));
    let end = match (&range.fixed, &range.last_affected) {
        (Some(fixed), _) => Bound::Excluded(version(ecosystem, fixed)?),
        (None, Some(last)) => Bound::Included(version(ecosystem, last)?),
        (None, None) => Bound::Unbounded,
    };
    ListedVersions::range(from.transpose()?, end).map_err(str::to_owned)
}
