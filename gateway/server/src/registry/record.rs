//! A decision, as a row of the Decision Ledger.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use gateway_model::{Decision, Ecosystem, Guard, LedgerEntry, PackageName};
use gateway_protocols::PackageFile;
use http::StatusCode;
use uuid::Uuid;

use super::{
    Call,
    table::{Endpoint, Member},
};
use crate::{auth::Principal, telemetry::RequestId};

/// An entry that says what was decided, and not yet for whom or when.
#[derive(Clone)]
pub(super) struct Ruling(LedgerEntry);

impl Ruling {
    /// Without a `file`, what was decided on is the package's name.
    pub fn new(
        endpoint: &Endpoint,
        name: &PackageName,
        file: Option<(&PackageFile, &Member)>,
        decision: &Decision,
    ) -> Self {
        let cause = decision.cause();
        Self(LedgerEntry {
            ecosystem: endpoint.ecosystem,
            repository: Arc::clone(&endpoint.key),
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
            id: Uuid::nil(),
            at: DateTime::UNIX_EPOCH,
            status: 0,
            actor: Arc::default(),
            token_name: None,
            metadata: None,
        })
    }

    pub fn ecosystem(&self) -> Ecosystem {
        self.0.ecosystem
    }

    /// Of the text that it shares with nothing else.
    pub fn text_bytes(&self) -> usize {
        let Self(entry) = self;
        let names = [&entry.package_name].into_iter();
        let names = names.chain(&entry.version).chain(&entry.file);
        let monitored = entry.monitored.iter().flat_map(|it| &it.reasons);
        let texts = names.chain(&entry.reasons).chain(monitored);
        texts.map(|text| size_of::<String>() + text.len()).sum()
    }

    pub fn into_entry(self, id: RequestId, caller: &Principal, status: StatusCode) -> LedgerEntry {
        LedgerEntry {
            id: id.0,
            at: Utc::now(),
            status: status.as_u16(),
            actor: Arc::clone(&caller.actor),
            token_name: caller.token_name(),
            metadata: caller.metadata(),
            ..self.0
        }
    }
}

impl Call<'_> {
    pub(super) fn record(
        &self,
        name: &PackageName,
        file: Option<(&PackageFile, &Member)>,
        decision: &Decision,
        status: StatusCode,
    ) {
        let ruling = Ruling::new(&self.visit.endpoint, name, file, decision);
        let entry = ruling.into_entry(self.arrival.id, &self.principal, status);
        self.gateway.ledger.record(entry);
    }
}
