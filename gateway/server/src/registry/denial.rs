//! Telling a package manager why not, through every channel that one of them prints.

use axum::response::{IntoResponse, Response};
use gateway_model::{Finding, Guard, PackageName, Version};
use gateway_protocols::{Protocol, Refusal, RouteError, UpstreamError};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use hyper::ext::ReasonPhrase;

use super::Call;
use crate::Problem;

/// Every client that prints a reason phrase prints this much of it.
const LONGEST_LINE: usize = 460;
const RETRY_MISSING_DATA: std::time::Duration = std::time::Duration::from_secs(30);

pub(super) struct Denial {
    problem: Problem,
    /// For a decision, which says more than other errors do.
    verdict: Option<Box<Explanation>>,
}

struct Explanation {
    finding: Finding,
    check_url: String,
}

impl Call<'_> {
    pub(super) fn blocked(
        &self,
        name: &PackageName,
        version: Option<&Version>,
        by: &Finding,
    ) -> Denial {
        let code = match by.guard {
            Guard::Namespace => "namespace_reserved",
            Guard::Malware => "malware_blocked",
            Guard::Policy => "policy_blocked",
        };
        let package = version.map_or_else(|| name.to_string(), |it| format!("{name} {it}"));
        let message = format!("{package} is blocked by {}: {}", culprit(by), by.summary());
        self.explained(
            Problem::new(StatusCode::FORBIDDEN, code, message),
            name,
            version,
            by,
        )
    }

    pub(super) fn undecided(&self, name: &PackageName, version: &Version, by: &Finding) -> Denial {
        let (policy, gap) = (culprit(by), by.summary());
        let message = format!("{name} {version} is held back, as {policy} cannot judge it: {gap}");
        let problem = Problem::new(StatusCode::SERVICE_UNAVAILABLE, "data_missing", message);
        self.explained(
            problem.with_retry_after(RETRY_MISSING_DATA),
            name,
            Some(version),
            by,
        )
    }

    fn explained(
        &self,
        problem: Problem,
        name: &PackageName,
        version: Option<&Version>,
        finding: &Finding,
    ) -> Denial {
        let check_url = self
            .visit
            .check_url(&self.gateway.public_url, name, version)
            .into();
        let explanation = Explanation {
            finding: finding.clone(),
            check_url,
        };
        Denial {
            problem,
            verdict: Some(Box::new(explanation)),
        }
    }
}

/// Completes "blocked by …".
pub(super) fn culprit(finding: &Finding) -> String {
    match finding.guard {
        Guard::Policy => format!("policy '{}'", finding.policy_name),
        Guard::Namespace | Guard::Malware => finding.policy_name.to_string(),
    }
}

/// `text` as one line of plain ASCII, fit for a status line or a header.
pub(super) fn header_line(text: &str) -> HeaderValue {
    let plain = |c: char| match c {
        ' '..='~' => c,
        _ if c.is_whitespace() => ' ',
        _ => '?',
    };
    let mut line: String = text.chars().map(plain).collect();
    if line.len() > LONGEST_LINE {
        line.replace_range(LONGEST_LINE - 3.., "...");
    }
    HeaderValue::from_str(line.trim()).expect("it is printable ASCII")
}

impl Denial {
    pub fn status(&self) -> StatusCode {
        self.problem.status()
    }

    pub fn into_response(self, protocol: &dyn Protocol, request: &HeaderMap) -> Response {
        let refusal = self.refusal();
        let user_agent = request
            .get(header::USER_AGENT)
            .and_then(|value| value.to_str().ok());
        let reply = protocol.explain(&refusal, user_agent.unwrap_or_default());
        let (mut head, _) = self.problem.into_response().into_parts();
        head.headers.extend(reply.headers);
        head.headers
            .insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        head.headers.insert(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        );
        // Clients meet these two in the ordinary course of an install.
        if !matches!(
            head.status,
            StatusCode::NOT_FOUND | StatusCode::UNAUTHORIZED
        ) {
            let fits = refusal.detail.len() <= LONGEST_LINE;
            let line = header_line(if fits {
                &refusal.detail
            } else {
                &refusal.error
            });
            if let Ok(phrase) = ReasonPhrase::try_from(line.as_bytes()) {
                head.extensions.insert(phrase);
            }
            head.headers
                .extend(protocol.notice_header().map(|name| (name, line)));
        }
        Response::from_parts(head, reply.body.into())
    }

    fn refusal(&self) -> Refusal {
        let (status, verdict) = (self.status(), self.verdict.as_deref());
        let error = self.problem.message().replace(char::is_control, " ");
        let detail = match verdict {
            Some(it) => format!("{}. See {}", error.trim_end_matches('.'), it.check_url),
            None => error.clone(),
        };
        Refusal {
            error,
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            detail,
            code: self.problem.code(),
            policy_name: verdict.map(|it| it.finding.policy_name.to_string()),
            reasons: verdict
                .map(|it| it.finding.reasons.clone())
                .unwrap_or_default(),
            check_url: verdict.map(|it| it.check_url.clone()),
        }
    }
}

impl<T: Into<Problem>> From<T> for Denial {
    fn from(problem: T) -> Self {
        Self {
            problem: problem.into(),
            verdict: None,
        }
    }
}

impl From<UpstreamError> for Problem {
    fn from(error: UpstreamError) -> Self {
        let message = error.to_string();
        match error {
            UpstreamError::Failed(_) => {
                tracing::warn!(%error, "a registry failed");
                Self::new(StatusCode::BAD_GATEWAY, "upstream_failed", message)
            }
            UpstreamError::Paused { retry_after, .. } => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "upstream_paused", message)
                    .with_retry_after(retry_after)
            }
            UpstreamError::BadRequest(_) => Self::bad_request(message),
        }
    }
}

impl From<RouteError> for Problem {
    fn from(error: RouteError) -> Self {
        let message = error.to_string();
        match error {
            RouteError::Unknown => Self::not_found(message),
            RouteError::Malformed(_) => Self::bad_request(message),
            RouteError::ReadOnly => Self::new(StatusCode::METHOD_NOT_ALLOWED, "read_only", message)
                .with_header(header::ALLOW, HeaderValue::from_static("GET, HEAD")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_one_short_ascii_line() {
        assert_eq!(
            header_line("a\r\nSet-Cookie: b\u{1b}[0m \u{e9}"),
            "a  Set-Cookie: b?[0m ?"
        );
        let long = header_line(&"\u{e9}".repeat(1000));
        assert_eq!(long.len(), LONGEST_LINE);
        assert!(long.as_bytes().ends_with(b"?..."));
    }
}
