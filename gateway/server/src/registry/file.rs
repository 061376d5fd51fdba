//! A package file: find its remote, judge it, send it, record it.

use axum::response::Response;
use gateway_model::{Decision, Guard, Verdict};
use gateway_protocols::PackageFile;
use http::{HeaderName, HeaderValue};

use super::{
    Call, Candidate, Denial,
    denial::{culprit, header_line},
    search::Suppliers,
    table::Member,
    transfer::Caching,
};
use crate::{Problem, artifacts::CacheResult, response_body::ResponseBody};

const WARNING: HeaderName = HeaderName::from_static("x-gateway-warning");

impl Call<'_> {
    pub(super) async fn file(&self, file: &PackageFile) -> Result<Response<ResponseBody>, Denial> {
        let suppliers = self.visit.suppliers(&file.name, &file.version).await?;
        let caching = match suppliers {
            Suppliers::Known(_) => Caching::Permitted,
            Suppliers::Possible(_) => Caching::Forbidden,
        };
        for member in suppliers.members() {
            if let Some(outcome) = self.file_from(member, file, caching).await {
                return outcome;
            }
        }
        let PackageFile {
            name,
            version,
            file_name,
            ..
        } = file;
        let key = &self.visit.endpoint.key;
        let message = format!("Repository {key} has no file {file_name} of {name} {version}.");
        Err(Problem::not_found(message).into())
    }

    /// `None` when this remote has no such file, which is no decision and leaves no row.
    async fn file_from(
        &self,
        member: &Member,
        file: &PackageFile,
        caching: Caching,
    ) -> Option<Result<Response<ResponseBody>, Denial>> {
        let PackageFile {
            name,
            version,
            role,
            ..
        } = file;
        let candidate = Candidate {
            member,
            name,
            version,
            listing: None,
        };
        let decision = self.visit.judge(candidate, *role).await;
        let mut outcome = match &decision.verdict {
            Verdict::Allowed(_) => self
                .send(member, file, caching)
                .await
                .transpose()?
                .map_err(Denial::from),
            _ if Box::pin(self.is_absent(member, file, &decision)).await => return None,
            Verdict::Blocked(finding) => Err(self.blocked(name, Some(version), finding)),
            Verdict::Unknown(finding) => Err(self.undecided(name, version, finding)),
        };
        if let Ok(response) = &mut outcome {
            if CacheResult::is_hit(response.headers()) {
                self.keep_clearance(member, file, &decision);
            }
            let warnings = self.warning_headers(file, &decision);
            response.headers_mut().extend(warnings);
        }
        let status = outcome
            .as_ref()
            .map_or_else(Denial::status, Response::status);
        self.record(name, Some((file, member)), &decision, status);
        Some(outcome)
    }

    /// Whether a refusal would be of something that does not exist. Only metadata is read.
    async fn is_absent(&self, member: &Member, file: &PackageFile, decision: &Decision) -> bool {
        let (protocol, session) = (self.visit.endpoint.protocol, self.visit.session(member));
        match (decision.cause().map(|cause| cause.guard), &decision.verdict) {
            (Some(Guard::Namespace), _) => self.is_probe_for_our_name(),
            (Some(Guard::Malware), _) => false,
            (_, Verdict::Blocked(_)) if !protocol.probes_for_names() => false,
            _ if protocol.exists(&session, file).await == Ok(false) => true,
            // No wonder that a mistyped version has no publish time.
            (_, Verdict::Unknown(_)) => {
                self.visit.lists(member, file).await == Ok(false)
                    && session.locate(file).await == Ok(None)
            }
            _ => false,
        }
    }

    /// Whether a reserved name that our own remotes lack has to be answered as absent.
    pub(super) fn is_probe_for_our_name(&self) -> bool {
        let endpoint = &self.visit.endpoint;
        endpoint.protocol.probes_for_names() && !endpoint.internal_and_public().0.is_empty()
    }

    /// The decision's first warning, in our own header and in the one that the client prints.
    pub(super) fn warning_headers(
        &self,
        file: &PackageFile,
        decision: &Decision,
    ) -> Vec<(HeaderName, HeaderValue)> {
        let Some(warning) = decision.warnings.first() else {
            return Vec::new();
        };
        let PackageFile { name, version, .. } = file;
        let (policy, reasons) = (culprit(warning), warning.summary());
        let line = header_line(&format!("{name} {version}: {policy} warns: {reasons}"));
        let notice = self.visit.endpoint.protocol.notice_header();
        let headers = notice.into_iter().chain([WARNING]);
        headers.map(|header| (header, line.clone())).collect()
    }
}
