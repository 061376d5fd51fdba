//! Refuses a rule that strangers could satisfy.
//!
//! Anyone can get a token from a public issuer, with any audience, branch or workflow name. What
//! they cannot choose is the account that owns the project.

use std::collections::BTreeMap;

use gateway_model::Invalid;
use url::Url;

struct PublicIssuer {
    host: &'static str,
    /// Claims whose value starts with the owner. `sub` does after one of these names and a colon.
    owner_claims: &'static [&'static str],
    example: &'static str,
}

const PUBLIC_ISSUERS: [PublicIssuer; 2] = [
    PublicIssuer {
        host: "token.actions.githubusercontent.com",
        // Not `job_workflow_ref`: anyone can call a public repository's workflow.
        owner_claims: &[
            "repository",
            "repository_id",
            "repository_owner",
            "repository_owner_id",
            "workflow_ref",
            "enterprise",
            "enterprise_id",
        ],
        example: r#""repository": "acme/*""#,
    },
    PublicIssuer {
        host: "gitlab.com",
        owner_claims: &[
            "project_path",
            "project_id",
            "namespace_path",
            "namespace_id",
        ],
        example: r#""project_path": "acme/*""#,
    },
];

/// These say nothing of which workload has the token.
const GENERIC_CLAIMS: [&str; 6] = ["iss", "aud", "exp", "nbf", "iat", "jti"];
/// How every subject of GitHub, GitLab or Kubernetes starts.
const SUBJECT_PREFIXES: [&str; 3] = ["repo:", "project_path:", "system:serviceaccount:"];

pub fn check(issuer: &str, claims: &BTreeMap<String, String>) -> Result<(), Invalid> {
    let any = |holds: &dyn Fn(&str, &str) -> bool| {
        claims.iter().any(|(name, pattern)| holds(name, pattern))
    };
    let advice = match PublicIssuer::at(issuer) {
        Some(public) if !any(&|name, pattern| public.pins_owner(name, pattern)) => {
            format!(
                "anyone can get a token there, so name the owner in full, as in {}",
                public.example
            )
        }
        None if !any(&narrows) => {
            "require a claim that tells workloads apart, such as sub".to_owned()
        }
        _ => return Ok(()),
    };
    let message = format!("would trust every workload of {issuer}; {advice}");
    Err(Invalid::new("claims", message))
}

impl PublicIssuer {
    /// An issuer with a path belongs to one enterprise.
    fn at(issuer: &str) -> Option<&'static Self> {
        let url = Url::parse(issuer).ok().filter(|url| url.path() == "/")?;
        PUBLIC_ISSUERS
            .iter()
            .find(|public| url.host_str() == Some(public.host))
    }

    fn pins_owner(&self, claim: &str, pattern: &str) -> bool {
        let (claim, pattern) = match (claim, pattern.split_once(':')) {
            ("sub", Some(("repo", rest))) => ("repository", rest),
            ("sub", Some(first_part)) => first_part,
            _ => (claim, pattern),
        };
        // `acme*` would also match the account `acme-impostor`.
        let owner = pattern.split(['/', ':']).next().unwrap_or_default();
        self.owner_claims.contains(&claim) && !owner.is_empty() && !owner.contains('*')
    }
}

fn narrows(claim: &str, pattern: &str) -> bool {
    let literal = pattern.replace('*', "");
    let is_common =
        |start: &&str| claim == "sub" && start.starts_with(literal.trim_end_matches([':', '/']));
    !GENERIC_CLAIMS.contains(&claim)
        && literal.contains(char::is_alphanumeric)
        && !SUBJECT_PREFIXES.iter().any(is_common)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GITHUB: &str = "https://token.actions.githubusercontent.com";
    const GITLAB: &str = "https://GitLab.com/";
    const OWN: &str = "https://issuer.example";

    fn passes(issuer: &str, claim: &str, pattern: &str) -> bool {
        check(issuer, &BTreeMap::from([(claim.into(), pattern.into())])).is_ok()
    }

    #[test]
    fn a_rule_that_names_an_owner_passes() {
        for (issuer, claim, pattern) in [
            (GITHUB, "repository", "acme/*"),
            (GITHUB, "repository_owner_id", "4711"),
            (GITHUB, "sub", "repo:acme/shop:ref:*"),
            (GITHUB, "sub", "repository_owner:acme:*"),
            (GITLAB, "namespace_path", "acme"),
            (GITLAB, "sub", "project_path:acme/*"),
            (OWN, "sub", "system:serviceaccount:ci:*"),
            (OWN, "kubernetes.io.namespace", "team-*"),
        ] {
            assert!(passes(issuer, claim, pattern), "{issuer} {claim} {pattern}");
        }
    }

    #[test]
    fn one_that_anybody_could_meet_does_not() {
        for (issuer, claim, pattern) in [
            (GITHUB, "ref", "refs/heads/main"),
            (GITHUB, "repository", "*/shop"),
            (GITHUB, "repository", "acme*"),
            (GITHUB, "repository_owner", "acme*"),
            (GITHUB, "sub", "repo:*:ref:refs/heads/main"),
            (GITHUB, "sub", "*repo:acme/*"),
            (GITHUB, "sub", "environment:production"),
            (GITHUB, "job_workflow_ref", "acme/workflows/*"),
            (GITLAB, "sub", "project_path:*"),
            (GITLAB, "ref_protected", "true"),
            (OWN, "sub", "*"),
            (OWN, "sub", "system:serviceaccount:*:*"),
            (OWN, "sub", "repo:*/*"),
            (OWN, "repository", "*/*"),
            (OWN, "iss", OWN),
        ] {
            assert!(
                !passes(issuer, claim, pattern),
                "{issuer} {claim} {pattern}"
            );
        }
        assert!(check(OWN, &BTreeMap::new()).is_err());
    }
}
