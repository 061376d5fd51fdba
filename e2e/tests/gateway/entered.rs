//! What a person enters is saved as they meant it, or refused with its cause.

use gateway_e2e::{Call, Gateway};
use serde_json::{Value, json};

async fn assert_refused(call: Call, field: &str, cause: &str) {
    let answer = call.await.expect(400);
    assert_eq!(answer.field("field"), field, "{answer:?}");
    assert!(answer.field("error").contains(cause), "{answer:?}");
}

fn policy(gateway: &Gateway, mut policy: Value) -> Call {
    policy["name"] = "p".into();
    policy["decision"] = "BLOCK".into();
    gateway.admin.post("/api/admin/policies", policy)
}

#[tokio::test]
async fn what_would_do_nothing_is_refused() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    let rule = |conditions| policy(&gateway, json!({"conditions": conditions}));
    let ids = json!({"advisories": ["CVE-2021-44228 CVE-2021-44906"]});
    assert_refused(rule(ids), "conditions.advisories[0]", "its own entry").await;
    let licences = json!({"licenses": {"deny": ["GPL-3.0 AGPL-3.0"]}});
    assert_refused(rule(licences), "conditions.licenses.deny[0]", "several").await;
    let pypi = gateway.repository_id("pypi", "default").await;
    let nowhere =
        json!({"conditions": {"cvssMin": 9}, "ecosystems": ["npm"], "repositoryIds": [pypi]});
    assert_refused(policy(&gateway, nowhere), "repositoryIds", "never match").await;

    let reserve = |ecosystem, pattern| {
        let namespace = json!({"ecosystem": ecosystem, "pattern": pattern});
        admin.post("/api/admin/namespaces", namespace)
    };
    for pattern in ["@ACME/*", "@Acme/ui", "Acme-*"] {
        let cause = format!("leave {} open", pattern.to_lowercase());
        assert_refused(reserve("npm", pattern), "pattern", &cause).await;
    }
    reserve("npm", "JSONStream").await.expect(201);
    reserve("nuget", "Acme.*").await.expect(201);

    for (email, cause) in [
        ("a@example.org,b@example.org", "not several"),
        ("<c@example.org>", "the address alone"),
        ("d@example..org", "name@example.com"),
    ] {
        let invitation = admin.post("/api/auth/invitations", json!({"email": email}));
        assert_refused(invitation, "email", cause).await;
        let user = json!({"email": email, "password": "long enough"});
        assert_refused(admin.post("/api/admin/users", user), "email", cause).await;
        let team = json!({"name": "web", "pendingMembers": [email]});
        let team = admin.post("/api/admin/teams", team);
        assert_refused(team, "pendingMembers[0]", "name@example.com").await;
    }
    assert_eq!(admin.get("/api/admin/users").await.json()["total"], 1);
    assert_eq!(admin.get("/api/admin/policies").await.json()["total"], 0);
}

#[tokio::test]
async fn a_refusal_speaks_of_the_entry_and_not_of_the_parser() {
    let gateway = Gateway::start().await;
    let admin = &gateway.admin;
    let cache = |days| admin.put("/api/artifact-cache/settings", json!({"maxAgeDays": days}));
    for (days, cause) in [
        (json!(0.5), "a whole number"),
        (json!(-1), "0 or more"),
        (json!(5_000_000_000_u64), "is too large"),
    ] {
        assert_refused(cache(days), "maxAgeDays", cause).await;
    }
    let score = policy(&gateway, json!({"conditions": {"cvssMin": "high"}}));
    assert_refused(score, "conditions.cvssMin", "must be a number").await;
    let day = admin.get("/api/admin/monitor?from=31.1.2026");
    assert_refused(day, "from", "a date like 2026-01-31").await;
    let remote =
        json!({"ecosystem": "npm", "key": "k", "type": "remote", "url": "registry.example/npm"});
    let remote = admin.post("/api/admin/repositories", remote);
    assert_refused(remote, "url", "must start with https://").await;

    for (name, advice) in [
        ("package.json", "is a manifest"),
        ("package%20(1).json", "give it its usual name"),
    ] {
        let path = format!("/api/package-check/lockfile?filename={name}");
        let manifest = admin.post(&path, json!({"name": "shop", "dependencies": {}}));
        let refusal = manifest.await.expect(400).field("error");
        assert!(refusal.contains(advice), "{refusal}");
        assert!(refusal.contains("package-lock.json"), "{refusal}");
    }
}
