//! A package file: find its remote, judge it, send it, record it.

mod checksum;
mod conditions;
mod digest;
mod fetch;
mod hit;
mod reading;
mod removal;
mod send;
mod supplier;

use std::sync::Arc;

use gateway_model::{Decision, Evidence, Guard, LedgerEntry, Verdict};
use gateway_protocols::PackageFile;
use gateway_upstream::step;
use http::{Response, StatusCode};
use tracing::Instrument;

use self::{digest::SentDigest, send::send};
use crate::{
    acquire::{Acquirer, Hold, Target},
    candidate::Candidate,
    changed_content,
    context::{Context, Services},
    denial::Denial,
    held_fix,
    judge::Judge,
    message::{Body, Request},
    ports::Lacks,
    record,
    resolve::Suppliers,
    rulings::{Basis, Ruling},
    table::Member,
};

type Outcome = Result<Response<Body>, Denial>;

/// A download that has been answered, until it is recorded.
struct Judged {
    /// With the freshness that it was judged at.
    context: Context,
    member: Arc<Member>,
    ruling: Ruling,
    evidence: Evidence,
    /// The request's path, if the ruling may be remembered.
    path: Option<Box<str>>,
}

pub(crate) async fn serve(context: &Context, request: &Request<'_>, file: &PackageFile) -> Outcome {
    let other = reading::find(context, file).await?;
    let file = other.as_ref().unwrap_or(file);
    let resolving = supplier::find(context, file);
    let suppliers = resolving.instrument(step!("resolve")).await?;
    let is_certain = matches!(suppliers, Suppliers::Known(_));
    for member in suppliers.members() {
        if let Some(outcome) = serve_from(context, request, file, member, is_certain).await {
            return outcome;
        }
    }
    Err(not_found(&context.endpoint.key, file))
}

/// The last steps of [`serve`], for a ruling that was remembered.
pub(crate) async fn serve_ruled(
    services: &Arc<Services>,
    request: &Request<'_>,
    ruling: &Ruling,
) -> Outcome {
    let mut digest = SentDigest::None;
    let Some(outcome) = send(services, request, ruling, None, &mut digest)
        .await
        .transpose()
    else {
        return Err(not_found(&ruling.repository, &ruling.file));
    };
    let mut entry = record::of_file(request, ruling, status(&outcome));
    if let Err(Denial::Blocked(explanation)) = &outcome {
        entry = record::overruled(entry, &explanation.finding);
    }
    step!("record").in_scope(|| digest.record(services, entry));
    outcome
}

/// `None` when this remote has no such file, which is no decision and is not recorded.
async fn serve_from(
    context: &Context,
    request: &Request<'_>,
    file: &PackageFile,
    member: &Arc<Member>,
    is_certain: bool,
) -> Option<Outcome> {
    let (services, target) = (&context.services, Target::of(&member.remote, file));
    let hold = services.files.hold(&target);
    let mut is_cacheable =
        is_certain && file.immutable && !member.is_internal() && context.may_read(member);
    let is_cached = is_cacheable && has_usable_copy(&services.files, &target).await;

    let span = step!(
        "judge",
        gateway.package = file.name.as_str(),
        gateway.version = file.version.as_str(),
    );
    let judging = judge(context, member, file, is_cached).instrument(span);
    let (judged_in, mut decision, evidence) = judging.await;
    let is_allowed = matches!(decision.verdict, Verdict::Allowed(_));
    if is_allowed && is_cached {
        is_cacheable = !removal::is_removed(context, member, file).await;
    }
    if !is_allowed {
        let changed = Box::pin(changed_content::behind_refusal(
            context, member, &target, &decision,
        ))
        .await;
        // Only the policy stands between the client and a cached copy.
        if let Some(changed) = changed.filter(|_| !is_cached) {
            decision = Decision::blocked(changed.finding());
        }
    }
    let mut ruling = Ruling {
        repository: Arc::clone(&context.endpoint.key),
        remote: Arc::clone(&member.remote),
        file: file.clone(),
        file_id: target.id(),
        is_cacheable,
        decision,
        names: file.into(),
    };
    let mut digest = SentDigest::None;
    let explain = |finding| context.explain(&file.name, Some(&file.version), finding);
    let outcome = match &ruling.decision.verdict {
        Verdict::Allowed(_) => send(services, request, &ruling, Some(&hold), &mut digest)
            .await
            .transpose()?,
        _ if is_absent(context, member, file, &ruling.decision).await => return None,
        Verdict::Blocked(finding) => {
            let (mut explanation, blocked) = (explain(finding), Candidate::of_file(member, file));
            explanation.held_fix =
                Box::pin(held_fix::of_download(context, blocked, &ruling.decision)).await;
            Err(Denial::Blocked(explanation))
        }
        Verdict::Unknown(finding) => {
            let objection = context.dependencies().objection_of(member.remote.key());
            Err(Denial::undecided(explain(finding), objection))
        }
    };
    match &outcome {
        Ok(_) if is_cached => services.files.copies.check_later(&target),
        Err(Denial::Blocked(explanation)) if is_allowed => {
            ruling.decision = Decision::blocked(explanation.finding.clone());
        }
        _ => {}
    }

    let entry = record::of_file(request, &ruling, status(&outcome));
    // A remembered ruling goes straight to the copy.
    let is_checked_copy = is_cached && services.files.copies.is_checked(&target);
    let judged = Judged {
        context: judged_in,
        member: Arc::clone(member),
        ruling,
        evidence,
        path: (is_checked_copy && is_cacheable && outcome.is_ok())
            .then(|| request.head.uri.path().into()),
    };
    judged.record(entry, digest, hold);
    Some(outcome)
}

/// Whether the cache has the file, after removing a copy that contradicts a pin.
async fn has_usable_copy(files: &Acquirer, target: &Target) -> bool {
    files.copies.drop_if_outdated(target).await;
    checksum::drop_if_outdated(files, target).await;
    files.storage.is_cached(target)
}

/// A cached file is judged on the registry's last answers, so that it waits for none. Nothing is
/// refused on an old answer, though. Also returns the context in which the decision was made.
async fn judge(
    context: &Context,
    member: &Member,
    file: &PackageFile,
    is_cached: bool,
) -> (Context, Decision, Evidence) {
    let in_context = |context: Context| async move {
        let (candidate, mut evidence) = (Candidate::of_file(member, file), Evidence::default());
        let decision = Judge::new(&context).enforce(candidate, &mut evidence).await;
        (context, decision, evidence)
    };
    if is_cached {
        let (kept, decision, evidence) = in_context(context.with_kept_answers()).await;
        if matches!(decision.verdict, Verdict::Allowed(_)) || !kept.dependencies().is_outdated() {
            return (kept, decision, evidence);
        }
    }
    in_context(context.clone()).await
}

/// Whether a refusal would be of something that does not exist. Only metadata is read.
async fn is_absent(
    context: &Context,
    member: &Member,
    file: &PackageFile,
    decision: &Decision,
) -> bool {
    let (endpoint, session) = (&context.endpoint, context.session(member));
    let ecosystem = file.name.ecosystem();
    match (decision.cause().map(|cause| cause.guard), &decision.verdict) {
        (Some(Guard::Namespace), _) => endpoint.hides_reservations(ecosystem),
        (Some(Guard::Repository | Guard::Malware | Guard::Content), _) => false,
        (_, Verdict::Blocked(_)) if !endpoint.protocol.is_probe(file) => false,
        _ if endpoint.protocol.exists(&session, file).await == Ok(false) => true,
        // A file that does not exist has no facts either. That is a 404, not missing data.
        (_, Verdict::Unknown(_)) => session.locate(file).await == Ok(None),
        _ => false,
    }
}

impl Judged {
    /// Facts that only monitor policies lack are fetched now, after the answer, and the entry is
    /// recorded once they are there.
    fn record(mut self, mut entry: LedgerEntry, digest: SentDigest, hold: Hold) {
        let services = Arc::clone(&self.context.services);
        if self.ruling.decision.wanted.is_empty() {
            step!("record").in_scope(|| digest.record(&services, entry));
            return self.remember();
        }
        digest.fill(&mut entry);
        let (at, provisional, ledger) = (entry.at, entry.clone(), Arc::clone(&services.ledger));
        let monitoring = async move {
            let remote = Arc::clone(&self.member.remote);
            // A fact inside the file is read from the download's own transfer, but a queue of
            // entries must not keep all their transfers in memory.
            let in_use = if let Ok(permit) = remote.monitoring_permits().try_acquire() {
                (Some(permit), Some(hold))
            } else {
                drop(hold);
                (remote.monitoring_permits().acquire().await.ok(), None)
            };
            let judge = Judge::as_of(&self.context, at, &self.context.table.threats);
            let candidate = Candidate::of_file(&self.member, &self.ruling.file);
            let complete = judge
                .enforce_and_monitor(candidate, &mut self.evidence)
                .await;
            self.ruling
                .decision
                .monitored
                .clone_from(&complete.monitored);
            self.remember();
            drop(in_use);
            entry.monitored = complete.monitored;
            entry.sha256 = digest.wait(&services).await;
            entry
        };
        let monitoring = Box::pin(monitoring.instrument(step!("monitor").or_current()));
        step!("record").in_scope(|| ledger.record_later(provisional, Lacks::Facts, monitoring));
    }

    fn remember(self) {
        if let Some(path) = self.path {
            let (context, rulings) = (&self.context, &self.context.services.rulings);
            let basis = Basis {
                caller: &context.caller,
                endpoint: &context.endpoint,
                supplier: &self.member,
                evidence: self.evidence,
                dependencies: context.dependencies(),
            };
            rulings.insert(&context.table, path, self.ruling, basis);
        }
    }
}

fn status(outcome: &Outcome) -> StatusCode {
    outcome
        .as_ref()
        .map_or_else(Denial::status, Response::status)
}

fn not_found(repository: &Arc<str>, file: &PackageFile) -> Denial {
    let PackageFile {
        name,
        version,
        file_name,
        ..
    } = file;
    Denial::NotFound {
        repository: Arc::clone(repository),
        what: format!("file {file_name} of {name} {version}"),
    }
}
