//! Refuses the parts of a policy that are well formed but can never match.
//!
//! These checks are apart from `validate`, which also runs on what is stored. An entry that an
//! earlier release took must neither make its policy unreadable nor keep it from being edited.

use std::collections::HashSet;

use spdx::identifiers::LICENSES;

use super::PolicySpec;
use crate::{Ecosystem, Invalid, ReleaseType, Rule, Visibility, name::excerpt};

impl PolicySpec {
    /// Entries that `before` has too are let through.
    pub fn require_effect(&self, before: Option<&Self>) -> Result<(), Invalid> {
        let known = before.into_iter().flat_map(Self::idle_entries);
        let known: HashSet<_> = known.map(|it| it.message).collect();
        let mut idle = self.idle_entries();
        idle.find(|it| !known.contains(&it.message))
            .map_or(Ok(()), Err)
    }

    fn idle_entries(&self) -> impl Iterator<Item = Invalid> {
        let is_combined = matches!(self.conditions, Rule::AllOf(_));
        let parts = self.conditions.parts().into_iter().enumerate();
        parts.flat_map(move |(position, part)| {
            let parent = if is_combined {
                format!("conditions.allOf[{position}]")
            } else {
                "conditions".to_owned()
            };
            let idle = self.idle_entries_of(part).into_iter();
            idle.map(move |it| Invalid::new(format!("{parent}.{}", it.field), it.message))
        })
    }

    fn idle_entries_of(&self, part: &Rule) -> Vec<Invalid> {
        match part {
            Rule::Advisories(ids) => faults(ids, "advisories", "", |id| why_no_advisory(id)),
            Rule::Licenses(list) => match (&list.deny, &list.allow) {
                (Some(deny), _) => faults(deny, "licenses.deny", "", |it| why_no_license(it)),
                (_, Some(allow)) => faults(allow, "licenses.allow", "", |it| why_no_license(it)),
                _ => Vec::new(),
            },
            // An internal registry may have rules of its own for names.
            Rule::Packages(selectors) if self.visibility != Some(Visibility::Internal) => {
                faults(selectors, "packages", ".name", |it| why_no_scope(&it.name))
            }
            Rule::ReleaseTypes(kinds) => {
                let exists = |kind| self.scope().iter().any(|&it| has_releases_of(it, kind));
                let why = "the policy's ecosystems have no such releases";
                let is_idle = !kinds.iter().copied().any(exists);
                Vec::from_iter(is_idle.then(|| Invalid::new("releaseTypes", why)))
            }
            _ => Vec::new(),
        }
    }
}

fn faults<T>(
    entries: &[T],
    list: &str,
    inner: &str,
    why_idle: impl Fn(&T) -> Option<String>,
) -> Vec<Invalid> {
    let fault = |(i, entry)| {
        Some(Invalid::new(
            format!("{list}[{i}]{inner}"),
            why_idle(entry)?,
        ))
    };
    entries.iter().enumerate().filter_map(fault).collect()
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | '/' | '|')
}

/// Every database writes its ids as a prefix, a hyphen and the rest, in ASCII.
fn why_no_advisory(entry: &str) -> Option<String> {
    let (id, shown) = (entry.trim(), excerpt(entry));
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | ':');
    let has_prefix = id.starts_with(|c: char| c.is_ascii_alphabetic()) && id.contains('-');
    let is_whole = id.ends_with(|c: char| c.is_ascii_alphanumeric());
    if has_prefix && is_whole && id.chars().all(is_plain) {
        return None;
    }
    Some(format!(
        "{shown:?} is not one advisory's id, such as CVE-2021-44228; give each id its own entry"
    ))
}

/// A licence without an identifier goes by its name, so an entry may have spaces.
fn why_no_license(entry: &str) -> Option<String> {
    let words = entry.split(|c| is_separator(c) || matches!(c, '(' | ')'));
    let is_joint = |word: &str| ["", "or", "and"].contains(&&*word.to_lowercase());
    let words: Vec<_> = words.filter(|word| !is_joint(word)).collect();
    (words.len() > 1 && words.into_iter().all(names_a_license)).then(|| {
        let shown = excerpt(entry);
        format!("{shown:?} is several licences; give each its own entry")
    })
}

fn names_a_license(word: &str) -> bool {
    let stem = word.strip_suffix('*');
    LICENSES.iter().any(|license| match stem {
        Some(stem) => {
            (license.name.get(..stem.len())).is_some_and(|it| it.eq_ignore_ascii_case(stem))
        }
        None => license.name.eq_ignore_ascii_case(word),
    })
}

/// Only npm names start with `@`.
fn why_no_scope(name: &str) -> Option<String> {
    let scope = name.strip_prefix('@')?.split('/').next()?;
    scope.contains(char::is_uppercase).then(|| {
        let (shown, scope) = (excerpt(name), excerpt(&scope.to_lowercase()));
        format!(
            "{shown:?} matches no public package, as npm's scopes are lower case; write @{scope}"
        )
    })
}

fn has_releases_of(ecosystem: Ecosystem, kind: ReleaseType) -> bool {
    match kind {
        ReleaseType::Stable | ReleaseType::Prerelease => true,
        ReleaseType::Dev => matches!(ecosystem, Ecosystem::Pypi | Ecosystem::Composer),
        ReleaseType::Snapshot => ecosystem == Ecosystem::Maven,
        ReleaseType::Pseudo => ecosystem == Ecosystem::Go,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Action;

    fn policy(conditions: Value) -> PolicySpec {
        let conditions = serde_json::from_value(conditions).unwrap();
        PolicySpec {
            ecosystems: vec![Ecosystem::Npm],
            ..PolicySpec::new("p", Action::Block, conditions)
        }
    }

    #[test]
    fn an_entry_that_can_never_match_is_refused_by_its_place() {
        #[rustfmt::skip]
        let cases = [
            (json!({"advisories": ["CVE-2021-44228 CVE-2021-44906"]}), "advisories[0]"),
            (json!({"advisories": ["MAL-2025-1", "CVE-2021-44228,"]}), "advisories[1]"),
            (json!({"advisories": ["https://advisories.example/CVE-2021-44228"]}), "advisories[0]"),
            (json!({"advisories": ["CVE\u{2011}2021\u{2011}44228"]}), "advisories[0]"),
            (json!({"advisories": ["2021-44228"]}), "advisories[0]"),
            (json!({"advisories": ["CVE-2021-*"]}), "advisories[0]"),
            (json!({"licenses": {"deny": ["GPL-* AGPL-*"]}}), "licenses.deny[0]"),
            (json!({"licenses": {"allow": ["ISC", "(mit OR Apache-2.0)"]}}), "licenses.allow[1]"),
            (json!({"packages": [{"name": "@ACME/*"}]}), "packages[0].name"),
            (json!({"allOf": [{"cvssMin": 9}, {"releaseTypes": ["snapshot"]}]}), "allOf[1].releaseTypes"),
        ];
        for (conditions, field) in cases {
            let refusal = policy(conditions).require_effect(None).unwrap_err();
            assert_eq!(refusal.field, format!("conditions.{field}"));
        }
    }

    #[test]
    fn odd_entries_that_can_match_are_taken() {
        for conditions in [
            json!({"advisories": [" cve-2021-44228 ", "GHSA-jfh8-c2jp-5v3q", "RHSA-2021:5128"]}),
            json!({"licenses": {"deny": ["MIT License", "GPL-2.0 WITH Classpath-exception-2.0"]}}),
            json!({"packages": [{"name": "JSONStream"}, {"name": "@acme/OldName"}]}),
            json!({"releaseTypes": ["snapshot", "prerelease"]}),
        ] {
            assert_eq!(policy(conditions).require_effect(None), Ok(()));
        }
    }

    #[test]
    fn a_stored_entry_does_not_keep_its_policy_from_being_edited() {
        let listing = |ids: &[&str]| policy(json!({"advisories": ids}));
        let stored = listing(&["CVE-1 CVE-2"]);
        assert_eq!(stored.validate(), Ok(()));
        let edit = |ids| listing(ids).require_effect(Some(&stored));
        assert_eq!(edit(&["CVE-3", "CVE-1 CVE-2"]), Ok(()));
        assert!(edit(&["CVE-1 CVE-2", "CVE-3 CVE-4"]).is_err());
    }
}
