//! The `licenses` rule.

use spdx::{
    Expression, ParseMode,
    expression::{ExprNode, Operator},
};
use wildmatch::WildMatch;

use crate::LicenseList;

const AS_AUTHORS_WRITE: ParseMode = ParseMode {
    allow_unknown: true,
    ..ParseMode::LAX
};

pub(super) struct LicenseCondition {
    entries: Vec<WildMatch>,
    /// Whether the entries are the usable licences, or the unusable ones.
    lists_usable: bool,
    allow_undeclared: bool,
}

/// What a version declares, parsed once for all the policies that ask.
pub(super) struct Declared<'a> {
    text: &'a str,
    /// In postfix order.
    steps: Vec<Step>,
}

enum Step {
    /// The spellings by which a list can name one licence.
    Term(Vec<String>),
    And,
    Or,
}

impl LicenseCondition {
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
    pub fn objection(&self, license: Option<&Declared<'_>>) -> Option<String> {
        let Some(license) = license else {
            return (!self.allow_undeclared).then(|| "declares no licence".to_owned());
        };
        if license.is_satisfiable(|spellings| self.lists(spellings) == self.lists_usable) {
            return None;
        }
        let shown: String = license.text.chars().take(120).collect();
        Some(if self.lists_usable {
            format!("its licence, {shown}, is not among those allowed")
        } else {
            format!("its licence, {shown}, is denied")
        })
    }

    fn lists(&self, spellings: &[String]) -> bool {
        self.entries
            .iter()
            .any(|entry| spellings.iter().any(|spelling| entry.matches(spelling)))
    }
}

impl<'a> Declared<'a> {
    /// Text that is no SPDX expression counts as one licence's name.
    pub fn parse(text: &'a str) -> Self {
        let step = |node: &ExprNode| match node {
            ExprNode::Req(term) => Step::term(&term.req.to_string()),
            ExprNode::Op(Operator::And) => Step::And,
            ExprNode::Op(Operator::Or) => Step::Or,
        };
        let steps = match Expression::parse_mode(text, AS_AUTHORS_WRITE) {
            Ok(expression) => expression.iter().map(step).collect(),
            Err(_) => vec![Step::term(text)],
        };
        Self { text, steps }
    }

    fn is_satisfiable(&self, is_usable: impl Fn(&[String]) -> bool) -> bool {
        let mut values = Vec::new();
        for step in &self.steps {
            let mut operands = || [values.pop(), values.pop()];
            let value = match step {
                Step::Term(spellings) => is_usable(spellings),
                Step::And => operands() == [Some(true); 2],
                Step::Or => operands().contains(&Some(true)),
            };
            values.push(value);
        }
        values == [true]
    }
}

impl Step {
    /// `GPL-3.0` covers its `-only` and `-or-later` forms, and a licence covers its exceptions.
    fn term(text: &str) -> Self {
        let term = text.trim().to_lowercase();
        let license = term.split(" with ").next().unwrap_or_default();
        let later = license
            .strip_suffix('+')
            .or_else(|| license.strip_suffix("-or-later"));
        let family = later
            .or_else(|| license.strip_suffix("-only"))
            .unwrap_or(license);
        let in_full = [family, later.map_or("-only", |_| "-or-later")].concat();
        let mut spellings = vec![&*term, license, family, &in_full];
        spellings.dedup();
        Self::Term(spellings.into_iter().map(str::to_owned).collect())
    }
}
