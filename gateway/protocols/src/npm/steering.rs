//! Keeps ranges off blocked versions, in a protocol that has no notion of yanking.
//!
//! Two means are at hand. Most clients take `latest` when it is in range, and most prefer a version
//! that is not deprecated. So we move `latest` down and deprecate blocked versions, which leaves a
//! pin free to reach the refusal. Where neither would keep a `^` or `~` range off a blocked version
//! although an allowed one is in range, that version is *set aside*: taken out of the list.

use std::collections::{HashMap, HashSet};

use gateway_model::{Ecosystem, ReleaseType, Version};

use crate::{Catalogue, Offer, Standing};

/// How a client picks a version from a range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Resolver {
    /// The highest that is not deprecated, else the highest: npm, and Yarn from 2 on.
    Standard,
    /// `latest`, else the highest; it minds deprecation only in indirect dependencies. When nothing
    /// matches it prints the tags, so a tag can tell why a version was set aside.
    Pnpm,
    /// `latest`, else the highest. It looks a range up among the tags first, so a tag named like
    /// a version can lead a pin to one that was set aside.
    YarnClassic,
    /// `latest`, else the highest.
    Bun,
}

impl Resolver {
    pub fn of(user_agent: &str) -> Self {
        if user_agent.starts_with("pnpm/") {
            Self::Pnpm
        } else if user_agent.starts_with("yarn/1.") {
            Self::YarnClassic
        } else if user_agent.starts_with("Bun/") {
            Self::Bun
        } else {
            Self::Standard
        }
    }

    /// The blocked versions, as spelled, that this resolver would pick over an allowed one.
    pub fn to_set_aside<'a>(
        self,
        catalogue: &'a Catalogue,
        latest: Option<&Offer>,
    ) -> HashSet<&'a str> {
        let stable = || catalogue.offers.iter().filter(|offer| is_stable(offer));
        let mut lines = HashMap::<_, Line<'_>>::new();
        for offer in stable().filter(|offer| offer.standing.is_choosable()) {
            for name in lines_of(&offer.release.version) {
                let is_attractive = self.prefers(offer, latest);
                let line = lines.entry(name).or_insert(Line {
                    highest: offer,
                    has_attraction: false,
                });
                line.highest = offer;
                line.has_attraction |= is_attractive;
            }
        }
        let traps_a_range = |blocked: &&Offer| {
            let version = &blocked.release.version;
            let mut lines = lines_of(version).filter_map(|name| lines.get(name));
            lines.any(|line| !line.has_attraction && line.highest.release.version < *version)
        };
        stable()
            .filter(|offer| matches!(offer.standing, Standing::Steered(_)))
            .filter(traps_a_range)
            .map(|offer| offer.release.version.as_str())
            .collect()
    }

    /// Whether it takes `offer` over a higher, blocked version.
    fn prefers(self, offer: &Offer, latest: Option<&Offer>) -> bool {
        match self {
            Self::Standard => !is_deprecated(offer),
            Self::Pnpm | Self::YarnClassic | Self::Bun => {
                latest.is_some_and(|latest| latest.release.version == offer.release.version)
            }
        }
    }
}

/// The allowed versions that one `^` or `~` range covers.
struct Line<'a> {
    highest: &'a Offer,
    has_attraction: bool,
}

/// `1.2` and `1` for 1.2.3; only `0.2` for 0.2.3, which is as far as `^` reaches there.
fn lines_of(version: &Version) -> impl Iterator<Item = &str> {
    let text = version.as_str();
    let prefixes = text.match_indices('.').take(2).map(|(end, _)| &text[..end]);
    prefixes.filter(|prefix| *prefix != "0")
}

fn is_stable(offer: &Offer) -> bool {
    offer.release.version.release_type() == ReleaseType::Stable
}

fn is_deprecated(offer: &Offer) -> bool {
    matches!(offer.release.facts.deprecation.known(), Some(Some(_)))
}

pub(super) fn find<'a>(catalogue: &'a Catalogue, version: &str) -> Option<&'a Offer> {
    catalogue.offer(&Version::parse(Ecosystem::Npm, version).ok()?)
}

/// What `latest` should name, given what the registry says. It moves down only, and from a stable
/// version only to another; with nowhere to go it stays, so that the install is told why it fails.
pub(super) fn repair_latest<'a>(
    catalogue: &'a Catalogue,
    tagged: Option<&'a Offer>,
) -> Option<&'a Offer> {
    let shown = || catalogue.offers.iter().filter(|o| !o.standing.is_hidden());
    let highest = || catalogue.latest().or_else(|| shown().next_back());
    let Some(tagged) = tagged else {
        return highest();
    };
    if tagged.standing.is_choosable() {
        return Some(tagged);
    }
    shown()
        .filter(|offer| offer.standing.is_choosable())
        .filter(|offer| offer.release.version < tagged.release.version)
        .filter(|offer| is_stable(offer) || !is_stable(tagged))
        .max_by_key(|offer| !is_deprecated(offer))
        .or(Some(tagged).filter(|tagged| !tagged.standing.is_hidden()))
        .or_else(highest)
}
