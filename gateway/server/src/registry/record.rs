//! A decision, as a row of the Decision Ledger.

use std::sync::Arc;

use chrono::Utc;
use gateway_model::{Decision, Guard, LedgerEntry, PackageName};
use gateway_protocols::PackageFile;
use http::StatusCode;

use super::{Call, table::Member};
use crate::telemetry::RequestId;

impl Call<'_> {
    /// Without a `file`, what was decided on is the package's name.
    pub(super) fn record(
        &self,
        name: &PackageName,
        file: Option<(&PackageFile, &Member)>,
        decision: &Decision,
        status: StatusCode,
    ) {
        let request_id = self.request.extensions.get().copied();
        let cause = decision.cause();
        self.gateway.ledger.record(LedgerEntry {
            id: request_id.unwrap_or_else(RequestId::generate).0,
            at: Utc::now(),
            ecosystem: self.visit.endpoint.ecosystem,
            repository: Arc::clone(&self.visit.endpoint.key),
            remote: file.map(|(_, member)| Arc::clone(member.remote.key())),
            package_name: name.as_str().to_owned(),
            version: file.map(|(file, _)| file.version.as_str().to_owned()),
            file: file.map(|(file, _)| file.file_name.clone()),
            decision: decision.action(),
            feature: cause.map_or(Guard::Policy, |cause| cause.guard),
            policy_id: cause.and_then(|cause| cause.policy_id),
            policy_name: cause.map(|cause| Arc::clone(&cause.policy_name)),
            reasons: decision.reasons(),
            exception_id: decision.exception_id,
            monitored: decision.monitored.clone(),
            status: status.as_u16(),
            actor: Arc::clone(&self.principal.actor),
            token_name: self.principal.token_name(),
            metadata: self.principal.metadata(),
        });
    }
}
