//! A decision, as an entry of the Decision Ledger.

use std::sync::Arc;

use chrono::Utc;
use gateway_model::{Action, Decision, Finding, Guard, LedgerEntry};
use gateway_protocols::Route;
use http::{StatusCode, header};

use crate::{message::Request, rulings::Ruling};

const MAX_USER_AGENT_BYTES: usize = 256;

/// For a decision on a package's name, before any version was asked for.
pub(crate) fn of_package(
    request: &Request<'_>,
    repository: &Arc<str>,
    package_name: Arc<str>,
    decision: &Decision,
    status: StatusCode,
) -> LedgerEntry {
    let (cause, caller) = (decision.cause(), request.caller.clone());
    LedgerEntry {
        id: request.id,
        at: Utc::now(),
        ecosystem: request.ecosystem,
        repository: Arc::clone(repository),
        remote: None,
        package_name,
        version: None,
        file: None,
        sha256: None,
        decision: decision.action(),
        feature: cause.map_or(Guard::Policy, |cause| cause.guard),
        policy_id: cause.and_then(|cause| cause.policy_id),
        policy_name: cause.map(|cause| Arc::clone(&cause.policy_name)),
        reasons: decision.reasons(),
        exception_id: decision.exception_id,
        monitored: decision.monitored.clone(),
        status: status.as_u16(),
        project: caller.project().map(Arc::from),
        actor: caller.actor,
        token_id: caller.token_id,
        token_name: caller.token_name,
        metadata: caller.metadata,
        team_ids: caller.teams,
        client_address: request.client_address,
        user_agent: user_agent(request),
    }
}

fn user_agent(request: &Request<'_>) -> Option<Arc<str>> {
    let whole = request.head.headers.get(header::USER_AGENT)?.as_bytes();
    let start = &whole[..whole.len().min(MAX_USER_AGENT_BYTES)];
    Some(String::from_utf8_lossy(start).into())
}

pub(crate) fn of_file(request: &Request<'_>, ruling: &Ruling, status: StatusCode) -> LedgerEntry {
    let names = &ruling.names;
    LedgerEntry {
        remote: Some(Arc::clone(ruling.remote.key())),
        version: Some(Arc::clone(&names.version)),
        file: Some(Arc::clone(&names.file)),
        ..of_package(
            request,
            &ruling.repository,
            Arc::clone(&names.package),
            &ruling.decision,
            status,
        )
    }
}

/// For a repository in which the caller may read nothing. A request that is about no package, such
/// as one for a service index, has an empty name.
pub(crate) fn of_forbidden(
    request: &Request<'_>,
    repository: &Arc<str>,
    route: Option<&Route>,
) -> LedgerEntry {
    let (name, version, file) = match route {
        Some(Route::File(it)) => (it.name.as_str(), Some(&it.version), Some(&it.file_name)),
        Some(Route::Listed(name, file_name)) => (name.as_str(), None, Some(file_name)),
        Some(Route::Package(name, _)) => (name.as_str(), None, None),
        Some(Route::Service(_)) | None => ("", None, None),
    };
    let decision = Decision::blocked(Finding::forbidden(repository));
    LedgerEntry {
        version: version.map(|it| it.as_str().into()),
        file: file.map(|it| it.as_str().into()),
        ..of_package(
            request,
            repository,
            name.into(),
            &decision,
            StatusCode::FORBIDDEN,
        )
    }
}

/// The entry of a file that was allowed, and then refused for `finding` on its way.
pub(crate) fn overruled(allowed: LedgerEntry, finding: &Finding) -> LedgerEntry {
    LedgerEntry {
        decision: Action::Block,
        feature: finding.guard,
        policy_id: finding.policy_id,
        policy_name: Some(Arc::clone(&finding.policy_name)),
        reasons: finding.reasons.clone(),
        sha256: None,
        exception_id: None,
        monitored: Vec::new(),
        ..allowed
    }
}
