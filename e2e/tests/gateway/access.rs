//! Every route with every kind of token.
//!
//! The routes come from the gateway's own OpenAPI document, so a new one is tried without being
//! listed. Who should get in is written here, apart from the code that decides it.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use gateway_e2e::{Answer, Caller, Gateway, fixtures::ECOSYSTEMS};
use serde_json::json;

use self::Token::{
    AllRead, AllWrite, ApiExpired, ApiRevoked, Auditor, Ci, Developer, Expired, Garbled, Key, Lead,
    Missing, OtherScopes, Registry, Revoked, Scim, Security, TopicRead, TopicWrite,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token {
    Missing,
    Garbled,
    Expired,
    Revoked,
    Security,
    Auditor,
    Developer,
    /// The session of a developer who leads a team.
    Lead,
    /// A Security user's, which must carry none of that role's powers.
    Registry,
    Key,
    Ci,
    /// An API token with the read scope of the route's topic.
    TopicRead,
    TopicWrite,
    /// Every scope of every other topic, and `scim`.
    OtherScopes,
    AllRead,
    AllWrite,
    Scim,
    ApiExpired,
    ApiRevoked,
}

const UNUSABLE: &[Token] = &[Missing, Garbled, Expired, Revoked, ApiExpired, ApiRevoked];
const CHECKERS: &[Token] = &[Security, Auditor, Developer, Lead, Registry, Key, Ci];
const DOWNLOADERS: &[Token] = &[Registry, Ci];
const PEOPLE: &[Token] = &[Security, Auditor, Developer, Lead];
const WRITERS: &[Token] = &[Security, TopicWrite, AllWrite];
const WRITERS_AND_LEADS: &[Token] = &[Security, TopicWrite, AllWrite, Lead];
const READERS: &[Token] = &[Security, TopicWrite, AllWrite, Auditor, TopicRead, AllRead];
const READERS_AND_LEADS: &[Token] = &[
    Security, TopicWrite, AllWrite, Auditor, TopicRead, AllRead, Lead,
];
const ABSENT_ID: &str = "00000000-0000-7000-8000-000000000000";

/// The topic whose scopes open the route.
fn topic_of(path: &str) -> Option<&str> {
    match path.split('/').collect::<Vec<_>>()[1..] {
        ["api", "admin", topic, ..] | ["api", topic @ "artifact-cache", ..] => Some(topic),
        ["api", "auth", "invitations"] => Some("users"),
        _ => None,
    }
}

/// `None` for a route that asks for no token.
fn admitted(method: &str, path: &str) -> Option<&'static [Token]> {
    let topic = topic_of(path);
    let is_waiver = path.starts_with("/api/waiver-requests");
    Some(match (method, path) {
        ("GET", "/healthz" | "/readyz" | "/api/auth/methods")
        | (_, "/api/auth/session")
        | (
            "POST",
            "/api/auth/login"
            | "/api/auth/logins"
            | "/api/auth/logins/token"
            | "/api/auth/password-reset"
            | "/api/auth/check-link"
            | "/api/auth/set-password",
        ) => return None,
        _ if path.starts_with("/api/auth/sso/") || path.starts_with("/api/auth/saml/") => {
            return None;
        }
        _ if path.starts_with("/api/scim/v2/") => &[Scim, AllWrite],
        _ if path.starts_with("/api/me/registry-tokens") => PEOPLE,
        ("GET", "/api/auth/me" | "/api/me/blocks" | "/api/me/rules")
        | ("POST", "/api/auth/password" | "/api/auth/logins/find" | "/api/auth/logins/decide") => {
            PEOPLE
        }
        ("POST", "/api/package-check" | "/api/package-check/lockfile")
        | ("GET", "/api/setup" | "/api/agent/routes") => CHECKERS,
        ("POST", "/api/auth/logins/revoke") | ("GET", "/api/auth/token") => DOWNLOADERS,
        ("POST", "/api/admin/ci-tokens") => &[Key],
        ("POST", _) if is_waiver && path != "/api/waiver-requests" => &[Security, Lead],
        ("GET", _) if is_waiver => PEOPLE,
        _ if is_waiver => &[Security, Developer, Lead],
        ("GET", "/api/admin/policies" | "/api/admin/policies/{id}")
        | ("POST", "/api/admin/policies/replay") => READERS_AND_LEADS,
        (_, "/api/admin/policies" | "/api/admin/policies/{id}") => WRITERS_AND_LEADS,
        // A lead sees only their own teams, and the absent id is none of them.
        ("GET", "/api/admin/teams/{id}") | ("POST", "/api/admin/policies/baseline/replay") => {
            READERS
        }
        ("POST", "/api/admin/rollouts/preview") => READERS,
        // A whole export also needs the scope of every kind in it.
        ("GET", "/api/admin/manifests") => &[Security, Auditor, AllRead, AllWrite],
        ("GET", _)
            if matches!(
                topic,
                Some("teams" | "monitor" | "decision-ledger" | "inventory" | "exposure")
            ) =>
        {
            READERS_AND_LEADS
        }
        ("GET", _) if topic.is_some() => READERS,
        _ if topic.is_some() => WRITERS,
        _ => panic!("say here who may call {method} {path}"),
    })
}

/// Its id, and a caller that sends it.
async fn api_token(
    gateway: &Gateway,
    scopes: &[impl AsRef<str>],
    lifetime: &str,
) -> (String, Caller) {
    let scopes: Vec<_> = scopes.iter().map(AsRef::as_ref).collect();
    let request = json!({"name": "script", "scopes": scopes, "expiresIn": lifetime});
    let created = gateway.admin.post("/api/admin/api-tokens", request);
    let created = created.await.expect(201);
    (created.field("id"), gateway.caller(&created.field("token")))
}

/// The API tokens that differ from topic to topic.
async fn scoped_callers(
    gateway: &Gateway,
    topic: &str,
    topics: &BTreeSet<&str>,
) -> Vec<(Token, Caller)> {
    let others = topics.iter().filter(|other| **other != topic);
    let others = others.flat_map(|other| [format!("{other}:read"), format!("{other}:write")]);
    let mut callers = Vec::new();
    for (token, scopes) in [
        (TopicRead, vec![format!("{topic}:read")]),
        (TopicWrite, vec![format!("{topic}:write")]),
        (OtherScopes, others.chain(["scim".to_owned()]).collect()),
    ] {
        callers.push((token, api_token(gateway, &scopes, "1h").await.1));
    }
    callers
}

async fn callers(gateway: &Gateway) -> Vec<(Token, Caller)> {
    let (_, api_expired) = api_token(gateway, &["all:write"], "1s").await;
    let (id, api_revoked) = api_token(gateway, &["all:write"], "1h").await;
    gateway.delete("api-tokens", &id).await;
    let lead = gateway.person("lead@example.org", "developer").await;
    let member = gateway.person("member@example.org", "developer").await;
    let team = json!({"name": "payments", "leadIds": [lead.id], "memberIds": [member.id]});
    gateway.create("teams", team).await;
    let key = gateway.service_account("pipeline").await;
    let mint = async |lifetime| {
        let request = json!({"name": "job", "expiresIn": lifetime});
        key.post("/api/admin/ci-tokens", request).await.expect(201)
    };
    let expired = gateway.caller(&mint("1s").await.field("token"));
    let revoked = mint("1h").await;
    gateway.delete("ci-tokens", &revoked.field("id")).await;
    let mut garbled = gateway.admin.token().to_owned();
    garbled.truncate(garbled.len() - 4);

    let callers = vec![
        (Missing, gateway.anonymous.clone()),
        (Garbled, gateway.caller(&garbled)),
        (Expired, expired.clone()),
        (Revoked, gateway.caller(&revoked.field("token"))),
        (Security, gateway.admin.clone()),
        (
            Auditor,
            gateway
                .person("auditor@example.org", "auditor")
                .await
                .session,
        ),
        (Developer, member.session),
        (Lead, lead.session),
        (Registry, gateway.downloader.clone()),
        (Ci, gateway.caller(&mint("1h").await.field("token"))),
        (Key, key),
        (AllRead, api_token(gateway, &["all:read"], "1h").await.1),
        (AllWrite, api_token(gateway, &["all:write"], "1h").await.1),
        (Scim, api_token(gateway, &["scim"], "1h").await.1),
        (ApiExpired, api_expired.clone()),
        (ApiRevoked, api_revoked),
    ];
    for token in [expired, api_expired] {
        gateway_e2e::eventually("a token to expire", async || {
            token.get("/api/auth/me").await.field("code") == "token_expired"
        })
        .await;
    }
    callers
}

/// Says what is wrong with the answer, if anything is.
fn judge(token: Token, admitted: Option<&[Token]>, answer: &Answer) -> Option<String> {
    let is_right = match admitted {
        Some(_) if UNUSABLE.contains(&token) => {
            answer.status == 401 && answer.header("www-authenticate").is_some()
        }
        Some(admitted) if !admitted.contains(&token) => answer.status == 403,
        _ => ![401, 403, 500].contains(&answer.status),
    };
    (!is_right).then(|| format!("with {token:?}: {answer:?}"))
}

/// Fills each `{parameter}` with an id that nothing has.
fn concrete(path: &str) -> String {
    let fill = |segment| {
        if str::starts_with(segment, '{') {
            ABSENT_ID
        } else {
            segment
        }
    };
    path.split('/').map(fill).collect::<Vec<_>>().join("/")
}

#[tokio::test]
async fn every_route_admits_exactly_the_tokens_that_it_should() {
    let gateway = Gateway::start().await;
    let callers = callers(&gateway).await;
    let document = gateway
        .anonymous
        .get("/api/openapi.json")
        .await
        .expect(200)
        .json();

    let mut routes = Vec::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let method = method.to_uppercase();
            let admitted = admitted(&method, path);
            let documented = operation.get("security").is_some();
            assert_eq!(
                documented,
                admitted.is_some(),
                "{method} {path} in the reference"
            );
            routes.push((method, concrete(path), admitted));
        }
    }
    assert!(routes.len() > 40, "the document lists only {routes:?}");
    for ecosystem in ECOSYSTEMS {
        for method in ["GET", "HEAD", "POST", "PUT", "DELETE"] {
            for path in ["default/", "default/a/b", "unknown/a"] {
                let admitted = Some(DOWNLOADERS);
                routes.push((method.to_owned(), format!("/{ecosystem}/{path}"), admitted));
            }
        }
    }

    let topics: BTreeSet<_> = routes.iter().filter_map(|it| topic_of(&it.1)).collect();
    let mut scoped = BTreeMap::new();
    for topic in &topics {
        scoped.insert(*topic, scoped_callers(&gateway, topic, &topics).await);
    }

    let mut faults = Vec::new();
    for (method, path, admitted) in &routes {
        let scoped = topic_of(path).map(|topic| &scoped[topic]);
        // A download refuses all API tokens alike, without looking them up. The widest will do.
        let is_download = *admitted == Some(DOWNLOADERS);
        let tried = (callers.iter().chain(scoped.into_iter().flatten())).filter(|(token, _)| {
            !is_download || ![AllRead, Scim, ApiExpired, ApiRevoked].contains(token)
        });
        let verdicts = tried.map(async |(token, caller)| {
            // A broken body changes nothing, and shows that the token is judged first.
            let call = caller.request(method, path);
            let call = if method.starts_with('P') {
                call.body("{")
            } else {
                call
            };
            judge(*token, *admitted, &call.await)
        });
        faults.extend(join_all(verdicts).await.into_iter().flatten());
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
