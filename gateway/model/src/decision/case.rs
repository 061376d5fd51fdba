//! What all the policies of one decision look at.

use std::cell::OnceCell;

use super::{Knowledge, Subject, license_condition::Declared};
use crate::Advisory;

pub(super) struct Case<'a> {
    pub subject: Subject<'a>,
    pub knowledge: Knowledge<'a>,
    advisories: OnceCell<Vec<&'a Advisory>>,
    license: OnceCell<Declared<'a>>,
}

impl<'a> Case<'a> {
    pub fn new(subject: Subject<'a>, knowledge: Knowledge<'a>) -> Self {
        Self {
            subject,
            knowledge,
            advisories: OnceCell::new(),
            license: OnceCell::new(),
        }
    }

    /// Those that affect the subject, looked up once however many policies ask.
    pub fn advisories(&self) -> &[&'a Advisory] {
        let Subject { name, version, .. } = self.subject;
        let look_up = || self.knowledge.threats.advisories(name, version).collect();
        self.advisories.get_or_init(look_up)
    }

    /// `text` is the subject's own licence.
    pub fn license(&self, text: &'a str) -> &Declared<'a> {
        self.license.get_or_init(|| Declared::parse(text))
    }
}
