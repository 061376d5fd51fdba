//! Telling a package manager why not, through every channel that one of them prints.

use axum::response::{IntoResponse, Response};
use gateway_model::{AgentView, Guard, REFUSAL_HEADER, refusal_to_header};
use gateway_pipeline::{Denial, Explanation, LONGEST_LINE, header_line};
use gateway_protocols::{Protocol, Refusal};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use hyper::ext::ReasonPhrase;

use crate::Problem;

pub(super) enum Failure {
    /// The pipeline refused.
    Denial(Denial),
    /// The token or the body was refused.
    Request(Problem),
}

impl From<Denial> for Failure {
    fn from(denial: Denial) -> Self {
        Self::Denial(denial)
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Request(problem)
    }
}

impl Failure {
    pub fn into_response(self, protocol: &dyn Protocol, request: &HeaderMap) -> Response {
        let (explanation, problem) = match self {
            Self::Denial(denial) => (denial.explanation().cloned(), denial.into()),
            Self::Request(problem) => (None, problem),
        };
        let refusal = refusal(&problem, explanation.as_ref());
        let user_agent = request
            .get(header::USER_AGENT)
            .and_then(|it| it.to_str().ok());
        let reply = protocol.explain(&refusal, user_agent.unwrap_or_default());
        let (mut head, _) = problem.into_response().into_parts();
        head.headers.extend(reply.headers);
        (head.headers).insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        if request.contains_key(AgentView::HEADER) {
            let reason = refusal.error.trim_end_matches('.');
            let advice = refusal.detail.strip_prefix(reason).unwrap_or_default();
            let text = HeaderValue::try_from(refusal_to_header(reason, advice));
            (head.headers).insert(REFUSAL_HEADER, text.expect("it is percent-encoded"));
        }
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
}

fn refusal(problem: &Problem, explanation: Option<&Explanation>) -> Refusal {
    let (status, error) = (
        problem.status(),
        problem.message().replace(char::is_control, " "),
    );
    let detail = match explanation {
        // Package check would only repeat this, and no waiver lifts it.
        _ if problem.code() == "repository_forbidden" => {
            format!("{}. Ask Security for access.", error.trim_end_matches('.'))
        }
        Some(it) => {
            let is_waivable = it.finding.guard == Guard::Policy && status == StatusCode::FORBIDDEN;
            let advice = match &it.held_fix {
                Some(fix) => format!("Ask for {} early at", fix.version),
                None if is_waivable => "Ask for a waiver at".to_owned(),
                None => "See".to_owned(),
            };
            format!("{}. {advice} {}", error.trim_end_matches('.'), it.check_url)
        }
        None => error.clone(),
    };
    Refusal {
        error,
        title: status.canonical_reason().unwrap_or_default().to_owned(),
        status: status.as_u16(),
        detail,
        code: problem.code(),
        policy_name: explanation.map(|it| it.finding.policy_name.to_string()),
        reasons: explanation.map(Explanation::reasons).unwrap_or_default(),
        check_url: explanation.map(|it| it.check_url.to_string()),
    }
}
