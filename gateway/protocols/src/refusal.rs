use serde::Serialize;

use crate::Reply;

/// Why a request is not served: a block, missing data, or any other error. Serialised, it is the
/// gateway's error body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Refusal {
    /// One line that names package, policy and reasons. It is first, since some clients print only
    /// the start of the raw body.
    pub error: String,
    pub title: String,
    pub status: u16,
    /// `error`, and what to do about it.
    pub detail: String,
    pub code: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_name: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_url: Option<String>,
}

impl Refusal {
    pub fn to_json(&self) -> Reply {
        Reply::json(self)
    }

    /// The same body, under the only type for which some clients show `title` and `detail`.
    pub fn to_problem_json(&self) -> Reply {
        self.to_json().with_content_type("application/problem+json")
    }
}
