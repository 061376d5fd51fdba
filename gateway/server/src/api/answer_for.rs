//! Whom a question about rules or rights is answered for: the caller, or the account in `as`.

use gateway_model::Caller;
use gateway_store::{AccountKind, Role};
use http::StatusCode;

use crate::{Gateway, Problem, auth::Principal};

/// `other` is the request's `as`: an account's id, a user's address or a service account's name.
pub async fn answer_for(
    gateway: &Gateway,
    principal: &Principal,
    other: Option<&str>,
) -> Result<Caller, Problem> {
    let Some(other) = other else {
        return Ok(principal.caller(gateway.snapshots.teams_of(principal.account_id)));
    };
    if !matches!(principal.role(), Some(Role::Security | Role::Auditor)) {
        let message =
            "Asking as someone else needs a session token with the security or auditor role.";
        return Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", message));
    }
    let account = gateway.store.find_account(other).await?.ok_or_else(|| {
        Problem::invalid("as", format!("{other:?} is no user or service account"))
    })?;
    Ok(Caller {
        teams: gateway.snapshots.teams_of(account.id),
        service_account_id: (account.kind == AccountKind::ServiceAccount).then_some(account.id),
        actor: account.name.into(),
        ..Caller::default()
    })
}
