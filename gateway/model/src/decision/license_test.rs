//! The `licenses` rule.

use spdx::{Expression, ParseMode};
use wildmatch::WildMatch;

use crate::LicenseList;

const AS_AUTHORS_WRITE: ParseMode = ParseMode {
    allow_unknown: true,
    ..ParseMode::LAX
};

pub(super) struct LicenseTest {
    entries: Vec<WildMatch>,
    /// Whether the entries are the usable licences, or the unusable ones.
    lists_usable: bool,
    allow_undeclared: bool,
}

impl LicenseTest {
    pub fn new(list: &LicenseList) -> Self {
        let entries = list.allow.iter().chain(&list.deny).flatten();
        Self {
            entries: entries
                .map(|entry| WildMatch::new(&entry.trim().to_lowercase()))
                .collect(),
            lists_usable: list.allow.is_some(),
            allow_undeclared: list.allow_undeclared.unwrap_or(list.allow.is_none()),
        }
    }

    /// Why a version under `license` cannot be used, if it cannot.
    pub fn objection(&self, license: Option<&str>) -> Option<String> {
        let Some(license) = license else {
            return (!self.allow_undeclared).then(|| "declares no licence".to_owned());
        };
        let usable = |term: &str| self.lists(term) == self.lists_usable;
        let satisfiable = match Expression::parse_mode(license, AS_AUTHORS_WRITE) {
            Ok(expression) => expression.evaluate(|term| usable(&term.to_string())),
            Err(_) => usable(license),
        };
        let shown: String = license.chars().take(120).collect();
        match (satisfiable, self.lists_usable) {
            (true, _) => None,
            (false, true) => Some(format!("its licence, {shown}, is not among those allowed")),
            (false, false) => Some(format!("its licence, {shown}, is denied")),
        }
    }

    /// `GPL-3.0` covers its `-only` and `-or-later` forms, and a licence covers its exceptions.
    fn lists(&self, term: &str) -> bool {
        let term = term.trim().to_lowercase();
        let license = term.split(" with ").next().unwrap_or_default();
        let later = license
            .strip_suffix('+')
            .or_else(|| license.strip_suffix("-or-later"));
        let family = later
            .or_else(|| license.strip_suffix("-only"))
            .unwrap_or(license);
        let in_full = format!(
            "{family}-{}",
            if later.is_some() { "or-later" } else { "only" }
        );
        let spellings = [term.as_str(), license, family, &in_full];
        self.entries
            .iter()
            .any(|entry| spellings.iter().any(|spelling| entry.matches(spelling)))
    }
}
