//! The text of the mails about waivers and exceptions.
//!
//! It is plain text. What a person wrote is quoted line by line, so it cannot pass for ours.

use chrono::{DateTime, Utc};
use gateway_protocols::under;
use gateway_store::{EndingExceptions, WaiverRequest, WaiverStatus};
use itertools::Itertools;
use url::Url;

use super::templates::Content;

const PACKAGES_NAMED: usize = 20;

#[derive(Clone, Copy)]
pub enum Notice<'a> {
    /// With the names of the policies to lift.
    WaiverRequested(&'a WaiverRequest, &'a [String]),
    WaiverDecided(&'a WaiverRequest),
    ExceptionsEnding(&'a EndingExceptions),
}

impl Notice<'_> {
    pub(super) fn content(self, gateway: &Url) -> Content {
        let (subject, paragraphs) = match self {
            Self::WaiverRequested(request, policies) => requested(request, policies, gateway),
            Self::WaiverDecided(request) => decided(request, gateway),
            Self::ExceptionsEnding(group) => ending(group, gateway),
        };
        let mut paragraphs = paragraphs.iter().filter(|it| !it.is_empty());
        let body = paragraphs.join("\n\n") + "\n";
        Content { subject, body }
    }
}

fn requested(request: &WaiverRequest, policies: &[String], gateway: &Url) -> (String, Vec<String>) {
    let policies = match policies {
        [] => "all policies".to_owned(),
        names => names.iter().map(|name| format!("'{name}'")).join(", "),
    };
    let period = (request.spec.expires_at).map_or_else(|| "for 30 days".to_owned(), until);
    let page = under(gateway, ["admin", "waivers"]);
    let paragraphs = vec![
        format!(
            "{} asks to lift {policies} {period}, from:",
            request.requester
        ),
        packages(request),
        quoted(&request.spec.reason),
        format!("Approve or reject it at {page}"),
    ];
    (format!("Waiver requested: {}", request.label()), paragraphs)
}

fn decided(request: &WaiverRequest, gateway: &Url) -> (String, Vec<String>) {
    let (verb, period) = match (request.status, request.spec.expires_at) {
        (WaiverStatus::Approved, Some(end)) => ("approved", format!(", {}", until(end))),
        (WaiverStatus::Approved, None) => ("approved", String::new()),
        _ => ("rejected", String::new()),
    };
    let decider = request.decided_by.as_deref().unwrap_or_default();
    let paragraphs = vec![
        format!("{decider} has {verb} your request for a waiver{period}:"),
        packages(request),
        quoted(request.decision_reason.as_deref().unwrap_or_default()),
        format!("Your requests are at {}", under(gateway, ["waivers"])),
    ];
    (format!("Waiver {verb}: {}", request.label()), paragraphs)
}

fn ending(group: &EndingExceptions, gateway: &Url) -> (String, Vec<String>) {
    let (kind, page) = match &group.rollout_id {
        Some(id) => ("A rollout", under(gateway, ["admin", "rollouts", id])),
        None => ("An exception", under(gateway, ["admin", "exceptions"])),
    };
    let (end, last_used) = (moment(group.expires_at()), group.last_used_on);
    let total = usize::try_from(group.releases_total).unwrap_or_default();
    let paragraphs = vec![
        format!("{kind} ends at {end}, and was still used on {last_used}, for:"),
        listed(group.releases.iter().cloned(), total),
        quoted(&group.reason),
        "The policies that it lifts then apply again. Upgrade before that, or ask for more time."
            .to_owned(),
        format!("Security can extend it at {page}"),
    ];
    (
        format!("{kind} in use ends soon: {}", group.label()),
        paragraphs,
    )
}

fn packages(WaiverRequest { spec, .. }: &WaiverRequest) -> String {
    let further = (spec.also_covers.iter()).map(|it| (it.ecosystem, &it.package_name, &it.version));
    let all = [(spec.ecosystem, &spec.package_name, &spec.version)]
        .into_iter()
        .chain(further);
    let names = all.map(|(ecosystem, name, version)| format!("{ecosystem} {name}@{version}"));
    listed(names, 1 + spec.also_covers.len())
}

fn listed(names: impl Iterator<Item = String>, total: usize) -> String {
    let rest = (total > PACKAGES_NAMED).then(|| format!("and {} more", total - PACKAGES_NAMED));
    let lines = names.take(PACKAGES_NAMED).chain(rest);
    lines.map(|line| format!("  {line}")).join("\n")
}

fn quoted(text: &str) -> String {
    let lines = text
        .lines()
        .flat_map(|it| it.split(['\r', '\u{85}', '\u{2028}', '\u{2029}']));
    lines.map(|line| format!("> {line}")).join("\n")
}

fn until(end: DateTime<Utc>) -> String {
    format!("until {}", moment(end))
}

fn moment(at: DateTime<Utc>) -> String {
    at.format("%Y-%m-%d %H:%M UTC").to_string()
}
