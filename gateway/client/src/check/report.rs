//! The gateway's answers, as far as this command reads them. Names of kinds stay text, so that a
//! newer gateway may add to them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::terminal;

#[derive(Default)]
pub struct Run {
    pub checked: Vec<Checked>,
    pub failed: Vec<Failed>,
}

impl Run {
    pub fn fail(&mut self, path: String, error: &anyhow::Error) {
        terminal::report(error);
        let message = format!("{error:#}");
        self.failed.push(Failed { path, message });
    }

    pub fn total(&self) -> Summary {
        let sum = |count: fn(&Summary) -> usize| -> usize {
            let files = self.checked.iter();
            files.map(|file| count(&file.report.summary)).sum()
        };
        Summary {
            allowed: sum(|it| it.allowed),
            blocked: sum(|it| it.blocked),
            unknown: sum(|it| it.unknown),
            bypassing: sum(|it| it.bypassing),
            unjudged: sum(|it| it.unjudged),
        }
    }

    pub fn not_judged(&self) -> impl Iterator<Item = &Checked> {
        (self.checked.iter()).filter(|file| file.report.judges_nothing())
    }
}

pub struct Checked {
    pub path: String,
    pub report: Report,
    /// The report as it came.
    pub answer: Value,
}

#[derive(Serialize)]
pub struct Failed {
    #[serde(rename = "filename")]
    pub path: String,
    #[serde(rename = "error")]
    pub message: String,
}

#[derive(Deserialize)]
pub struct Report {
    pub summary: Summary,
    pub items: Vec<Item>,
    pub unjudged: Vec<Unjudged>,
}

impl Report {
    /// The file has dependencies other than local ones, and none of them was judged.
    pub fn judges_nothing(&self) -> bool {
        self.items.is_empty() && self.unjudged.iter().any(|entry| entry.kind != "path")
    }
}

#[derive(Deserialize)]
pub struct Summary {
    pub allowed: usize,
    pub blocked: usize,
    pub unknown: usize,
    pub bypassing: usize,
    pub unjudged: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub ecosystem: String,
    pub package: String,
    pub version: String,
    pub line: usize,
    pub status: Status,
    pub policy_name: Option<String>,
    pub policy_id: Option<String>,
    pub reasons: Vec<String>,
    pub warned: bool,
    pub waivable: bool,
    pub nearest_allowed: Option<String>,
    pub allowed_at: Option<String>,
    pub held_fix: Option<HeldFix>,
    pub origin: Option<String>,
}

/// A version that fixes a vulnerability, and is still in a cooldown.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeldFix {
    pub version: String,
    pub vulnerable_version: String,
    pub fixes: Vec<String>,
    pub policy_ids: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Allowed,
    Blocked,
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unjudged {
    pub package: String,
    pub line: usize,
    pub kind: String,
    pub reason: String,
    pub bypasses_gateway: bool,
}
