//! Making the reply about one package.

use std::{slice, sync::Arc};

use gateway_model::PackageName;
use gateway_protocols::{PackageView, Reply, UpstreamError};
use gateway_upstream::Stage;

use super::{
    key::Fingerprint,
    outcome::{Outcome, Remembered},
    rendered::Rendered,
    steered,
};
use crate::{
    context::Context,
    resolve::{self, Holders, Search},
    steer,
};

/// The catalogue's copy of each release, and its decision.
const MEMORY_PER_LISTING_BYTE: u64 = 2;

/// Judges the package for the caller, and renders nothing.
pub(super) async fn judge(
    context: Context,
    name: PackageName,
) -> Result<Remembered, UpstreamError> {
    let mut remembered = Remembered::from(Outcome::Absent);
    if let Search::Found(holders) = resolve::search(&context, &name).await? {
        hold_memory(&context, &holders).await;
        let steered = steer::catalogue(&context, &name, &holders).await;
        remembered.fingerprint = Some(Fingerprint::of(&steered.catalogue));
    }
    Ok(remembered)
}

/// A reply that is kept under a fingerprint has to be made from a catalogue with that fingerprint.
/// If the caller's has changed since it was `expected`, the result is used by nobody.
pub(super) async fn render(
    context: Context,
    name: PackageName,
    view: Arc<dyn PackageView>,
    expected: Option<Fingerprint>,
) -> Result<Remembered, UpstreamError> {
    let search = resolve::search(&context, &name).await?;
    if let Search::Found(holders) = &search {
        for (member, listing) in holders.members.iter().zip(&holders.listings) {
            context.services.file_folders.note(&member.remote, listing);
        }
        hold_memory(&context, holders).await;
        let steered = steer::catalogue(&context, &name, holders).await;
        if expected.is_none_or(|it| it == Fingerprint::of(&steered.catalogue)) {
            let settings = &context.services.settings;
            let mut written = Rendered::writer(settings);
            let reply = view.render_to(&steered.catalogue, &mut written).await?;
            let reply = reply.map(|it| steered::announce(&context, &steered.catalogue, it));
            let rendered = reply.map(|it| Rendered::after(settings, written, it));
            let mut rendered = rendered.transpose()?;
            if steered.is_teams_own {
                rendered = rendered.map(Rendered::compact);
            }
            return Ok(Remembered {
                outcome: rendered.into(),
                fingerprint: expected,
            });
        }
    }
    let outcome = match search {
        Search::Forbidden(finding) if expected.is_none() => Outcome::Refused(finding),
        Search::Reserved(finding) if expected.is_none() => {
            match render_unlisted(&context, &name, &*view).await? {
                Outcome::Absent => Outcome::Refused(finding),
                outcome => outcome,
            }
        }
        Search::Absent if expected.is_none() => render_unlisted(&context, &name, &*view).await?,
        _ => {
            context.dependencies().note_failure();
            Outcome::Absent
        }
    };
    Ok(outcome.into())
}

async fn hold_memory(context: &Context, holders: &Holders<'_>) {
    let listed: usize = holders.listings.iter().map(|it| it.weight()).sum();
    let memory = context.services.upstreams.work_memory();
    (memory.hold(listed as u64 * MEMORY_PER_LISTING_BYTE, Stage::Finishing)).await;
}

async fn render_unlisted(
    context: &Context,
    name: &PackageName,
    view: &dyn PackageView,
) -> Result<Outcome, UpstreamError> {
    let found = |reply: Option<Reply>| Outcome::of(&context.services.settings, reply);
    let mut members = resolve::askable(context, name);
    if !view.takes_first_answer() {
        members.retain(|member| context.may_read(member));
        let upstreams: Vec<_> = members.iter().map(|it| context.upstream(it)).collect();
        return found(view.render_unlisted(&upstreams).await?);
    }
    // One by one, so that a public answer never stands in for one that the caller may not read.
    for member in members {
        let upstream = context.upstream(member);
        match view.render_unlisted(slice::from_ref(&upstream)).await? {
            None => {}
            reply if context.may_read(member) => return found(reply),
            Some(_) => return Ok(Outcome::Refused(member.forbidden())),
        }
    }
    Ok(Outcome::Absent)
}
