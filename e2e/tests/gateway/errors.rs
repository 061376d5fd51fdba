//! One error body for every refusal, the framework's own included, and the reference that says so.

use gateway_e2e::{ADMIN_EMAIL, ADMIN_PASSWORD, Call, Gateway, SECRET_KEY};
use serde_json::{Value, json};

const POLICIES: &str = "/api/admin/policies";

async fn assert_refused(call: Call, status: u16, code: &str, cause: &str) {
    let answer = call.await.expect(status);
    assert_eq!(answer.field("code"), code, "{answer:?}");
    assert_eq!(answer.json()["status"], status);
    assert!(answer.field("error").contains(cause), "{answer:?}");
    assert!(!answer.field("title").is_empty() && !answer.field("detail").is_empty());
    assert!(answer.header("x-request-id").is_some());
}

#[tokio::test]
async fn the_frameworks_own_refusals_have_the_error_body() {
    let gateway = Gateway::start().await;
    let get = |path| gateway.admin.get(path);
    let long_path = format!("/npm/{}", "a".repeat(9000));
    let long_header = get(POLICIES).header("x-big", "a".repeat(40_000));
    let long_body = gateway
        .admin
        .request("POST", POLICIES)
        .body(" ".repeat(1024 * 1024 + 1));
    let patch = gateway.admin.request("PATCH", POLICIES);
    let without_token = gateway.anonymous.get(POLICIES);
    let wrong_token = gateway.downloader.get(POLICIES);

    for (call, status, code, cause) in [
        (without_token, 401, "token_missing", "Authorization"),
        (wrong_token, 403, "forbidden", "registry token"),
        (get("/api/nothing"), 404, "not_found", "/api/nothing"),
        (get("/api/admin/policies/7"), 404, "not_found", "/7"),
        (patch, 405, "method_not_allowed", "PATCH"),
        (long_body, 413, "too_large", "1 MiB"),
        (get(&long_path), 414, "too_large", "8192"),
        (long_header, 431, "too_large", "headers"),
    ] {
        assert_refused(call, status, code, cause).await;
    }
}

#[tokio::test]
async fn an_invalid_request_is_told_its_fault_and_changes_nothing() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    let post = |body: String| admin.request("POST", POLICIES).body(body);
    let policy = |field: &str, value: Value| {
        let mut policy = json!({"name": "p", "decision": "BLOCK", "conditions": {"cvssMin": 9}});
        policy[field] = value;
        policy.to_string()
    };
    let expiring = |collection, at| {
        let exception = json!({"ecosystem": "npm", "packageName": "a", "version": "1.0.0",
                               "reason": "r", "expiresAt": at});
        admin.post(collection, exception)
    };
    let (exceptions, waivers) = ("/api/admin/exceptions", "/api/waiver-requests");
    let user = |password| {
        admin.post(
            "/api/admin/users",
            json!({"email": ADMIN_EMAIL, "password": password}),
        )
    };

    for (call, cause) in [
        (post(String::new()), "JSON body"),
        (post("{\"name\": ".into()), "not valid JSON"),
        (post("[]".into()), "object"),
        (post("[".repeat(100_000)), "recursion"),
        (post("{}".into()), "name: is required"),
        (post(policy("priority", json!("high"))), "priority"),
        (post(policy("decision", json!("DENY"))), "BLOCK"),
        (post(policy("name", json!("a\0b"))), "NUL"),
        (post(policy("colour", json!("red"))), "colour"),
        (
            post(policy("conditions", json!({"cvssMin": 11}))),
            "conditions.cvssMin",
        ),
        (expiring(exceptions, "2001-01-01T00:00:00Z"), "future"),
        (expiring(exceptions, "9999-12-31T23:00:00-02:00"), "9999"),
        (expiring(waivers, "+20000-01-01T00:00:00Z"), "9999"),
        (user("short"), "password"),
        (admin.get("/api/admin/users?limit=201"), "limit"),
        (admin.get("/api/admin/users?limit=0"), "limit"),
        (admin.get("/api/admin/users?limit=many"), "limit"),
        (admin.get("/api/admin/service-accounts?limit=201"), "limit"),
        (admin.get("/api/admin/users?serach=a"), "serach"),
        (admin.get("/api/admin/audit-events?from=never"), "from"),
        (admin.get("/api/admin/audit-events?from=-99999-1-1"), "from"),
        (admin.get("/api/admin/decision-ledger?cursor=x"), "cursor"),
    ] {
        assert_refused(call, 400, "invalid_request", cause).await;
    }
    assert_refused(user("long enough"), 409, "conflict", "exists").await;
    assert_eq!(admin.get(POLICIES).await.json()["total"], 0);

    let from_a_windows_file = format!("\u{feff}{}\r\n", policy("mode", json!("monitor")));
    post(from_a_windows_file).await.expect(201);
}

#[tokio::test]
async fn no_secret_reaches_the_log_or_an_error() {
    let gateway = Gateway::builder().env("LOG_LEVEL", "trace").start().await;
    let key = gateway.service_account("builds").await;
    let job = gateway.ci_token("job", json!({})).await;
    let credentials = json!({"auth": {"token": "upstream-secret"}});
    gateway
        .remote("npm", "ours", &gateway.upstream, credentials)
        .await;

    let misplaced =
        json!({"ecosystem": "npm", "key": "k", "type": "remote", "auth": "upstream-secret"});
    let in_address = json!({"ecosystem": "npm", "key": "k", "type": "remote",
                            "url": "https://me:upstream-secret@registry.example/"});
    let mut seen = String::new();
    for call in [
        gateway.sign_in(ADMIN_PASSWORD, "mistyped-secret"),
        gateway.admin.post("/api/admin/repositories", misplaced),
        gateway.admin.post("/api/admin/repositories", in_address),
        gateway
            .anonymous
            .get("/npm/default/a")
            .basic_auth("me", ADMIN_PASSWORD),
        gateway
            .anonymous
            .get(&format!("/api/admin/users?token={}", job.token())),
        key.get("/npm/default/a"),
        job.get("/npm/ours/a"),
        gateway.downloader.get("/npm/default/a"),
        gateway.admin.get("/api/admin/audit-events"),
        gateway.admin.get("/api/admin/decision-ledger"),
    ] {
        seen += &call.await.text();
    }
    let last = gateway.admin.get("/api/auth/me").await;
    let log = gateway.log();
    assert!(log.contains(last.header("x-request-id").unwrap()));
    for secret in [
        "pgw_",
        ADMIN_PASSWORD,
        SECRET_KEY,
        "upstream-secret",
        "mistyped-secret",
    ] {
        let leak = (log.lines().chain([&*seen])).find(|line| line.contains(secret));
        assert_eq!(leak, None, "{secret}");
    }
}

#[tokio::test]
async fn no_schema_forbids_the_fields_that_it_is_extended_with() {
    let gateway = Gateway::start().await;
    let document = gateway.anonymous.get("/api/openapi.json").await.json();
    let (mut pending, mut parts) = (vec![&document], Vec::new());
    while let Some(value) = pending.pop() {
        parts.extend(value["allOf"].as_array().into_iter().flatten());
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(|it| it.values()));
    }
    assert!(!parts.is_empty());
    for part in parts {
        let named = part["$ref"]
            .as_str()
            .and_then(|it| document.pointer(&it[1..]));
        assert_ne!(
            named.unwrap_or(part)["additionalProperties"],
            false,
            "{part}"
        );
    }
    let request = &document["components"]["schemas"]["PolicySpec"];
    assert_eq!(request["additionalProperties"], false);
}

#[tokio::test]
async fn the_reference_is_whole_and_needs_no_other_site() {
    let gateway = Gateway::start().await;
    let get = |path: &str| gateway.anonymous.get(path);
    let document = get("/api/openapi.json").await.expect(200);
    let schemas = &document.json()["components"]["schemas"];
    for reference in document.text().split("\"#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(schemas.get(name).is_some(), "the schema {name} is missing");
    }

    let redirect = get("/api/docs").await.expect(307);
    let page = get(redirect.header("location").unwrap())
        .await
        .expect(200)
        .text();
    let links = ["src=\"", "href=\""]
        .iter()
        .flat_map(|start| page.split(start).skip(1));
    let links: Vec<_> = links.map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(
        links.iter().any(|link| link.contains("swagger-ui-bundle")),
        "{page}"
    );
    for link in links {
        get(&format!("/api/docs/{link}")).await.expect(200);
    }
}
