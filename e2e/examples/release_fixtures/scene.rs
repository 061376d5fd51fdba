//! One of each kind of record.

use gateway_e2e::{
    Fixture, Gateway, GatewayBuilder, Release, Upstream, eventually,
    fixtures::{self, Composer, Npm},
    releases::{Expected, HOST, INTERNAL_REMOTE, UPSTREAM_TOKEN},
    zip,
};
use serde_json::json;
use sha2::{Digest, Sha256};

const CVE: &str = "CVE-2020-0001";
const FAR_OFF: &str = "9000-01-01T00:00:00Z";

pub fn with_feeds(builder: GatewayBuilder, upstream: &Upstream) -> GatewayBuilder {
    let record = |id: &str, package: &str, aliases: &[&str]| {
        let record = json!({
            "id": id, "aliases": aliases, "modified": "2024-01-01T00:00:00Z",
            "database_specific": {"severity": "CRITICAL"},
            "affected": [{"package": {"ecosystem": "npm", "name": package}, "versions": ["1.0.0"]}],
        });
        (format!("{id}.json"), record.to_string())
    };
    let records = [
        record("GHSA-0000-0000-0001", "vulnerable", &[CVE]),
        record("MAL-2024-1", "reported", &[]),
    ];
    upstream.put("/osv/npm/all.zip", zip(&records));
    upstream.put("/epss.csv", format!("cve,epss,percentile\n{CVE},0.9,0.9\n"));
    upstream.put("/kev.json", json!({"vulnerabilities": [{"cveID": CVE}]}));
    builder
        .env("OSV_URL", upstream.url("/osv"))
        .env("OSV_ECOSYSTEMS", "npm")
        .env("EPSS_URL", upstream.url("/epss.csv"))
        .env("KEV_URL", upstream.url("/kev.json"))
}

pub async fn fill(gateway: &Gateway) -> Expected {
    add_repositories(gateway).await;
    add_rules(gateway).await;
    add_people(gateway).await;
    add_issuers(gateway).await;
    add_receivers(gateway).await;
    let settings = json!({"maxFiles": 1000});
    gateway
        .admin
        .put("/api/artifact-cache/settings", settings)
        .await
        .expect(200);
    // A release that lost its place in the list of purges would empty the cache.
    gateway
        .admin
        .post("/api/artifact-cache/purge", json!({"all": true}))
        .await
        .expect(200);

    let mut expected = download(gateway).await;
    raise_an_alert(gateway).await;
    gateway
        .service_account("releases")
        .await
        .token()
        .clone_into(&mut expected.service_account_key);
    expected
}

async fn add_repositories(gateway: &Gateway) {
    let internal = json!({
        "visibility": "internal", "url": gateway.upstream.url("/internal/"),
        "auth": {"token": UPSTREAM_TOKEN},
    });
    gateway
        .remote("npm", INTERNAL_REMOTE, &gateway.upstream, internal)
        .await;
    gateway
        .virtual_repository("npm", "all", &[INTERNAL_REMOTE, "default"])
        .await;
    gateway
        .create(
            "namespaces",
            json!({"ecosystem": "npm", "pattern": "@ours/*"}),
        )
        .await;
}

async fn add_rules(gateway: &Gateway) {
    let exploited = [
        json!({"cvssMin": 9}),
        json!({"epssMin": 0.5}),
        json!({"knownExploited": true}),
    ];
    let exploited = json!({"ecosystems": ["npm"], "conditions": {"allOf": exploited}});
    gateway.policy("exploited", exploited).await;
    let listed = json!({"packages": [{"name": "*", "versions": ">=6.6.6"}]});
    gateway
        .policy("known-bad", json!({"conditions": listed}))
        .await;
    let watch = json!({"mode": "monitor", "conditions": {"releaseTypes": ["stable"]}});
    gateway.policy("watch", watch).await;
    for (name, conditions) in [
        ("advisories", json!({"advisories": [CVE]})),
        ("cooldown", json!({"youngerThan": "3d"})),
        ("unmaintained", json!({"unmaintainedFor": "730d"})),
        ("deprecated", json!({"deprecated": true})),
        (
            "licences",
            json!({"licenses": {"allow": ["MIT"], "allowUndeclared": true}}),
        ),
        ("scripts", json!({"installScripts": "added"})),
        ("provenance", json!({"provenanceLost": true})),
    ] {
        let dormant = json!({"decision": "WARN", "enabled": false, "conditions": conditions});
        gateway.policy(name, dormant).await;
    }
    let far_off = FAR_OFF.parse().expect("a time");
    gateway
        .exception(&Npm, &Release::new("excepted", "6.6.6"), far_off)
        .await;
    let malware = json!({"ecosystem": "npm", "packageName": "listed", "reason": "steals keys"});
    gateway.create("malicious-packages", malware).await;
}

async fn add_people(gateway: &Gateway) {
    gateway.person("auditor@example.com", "auditor").await;
    let developer = gateway
        .person("developer@example.com", "developer")
        .await
        .session;
    let laptop = developer.post("/api/me/registry-tokens", json!({"name": "laptop"}));
    let laptop = format!(
        "/api/me/registry-tokens/{}",
        laptop.await.expect(201).field("id")
    );
    developer.delete(&laptop).await.expect(204);

    let ask = async |name| {
        let request = json!({
            "ecosystem": "npm", "packageName": name, "version": "6.6.6",
            "reason": "no fix yet", "expiresAt": FAR_OFF,
        });
        developer
            .post("/api/waiver-requests", request)
            .await
            .expect(201)
            .field("id")
    };
    ask("wanted").await;
    let approval = format!("/api/waiver-requests/{}/approve", ask("waived").await);
    gateway.admin.post(&approval, json!({})).await.expect(200);
}

async fn add_issuers(gateway: &Gateway) {
    let issuer = format!("https://{HOST}/issuer");
    let provider = json!({
        "key": "staff", "name": "Staff", "type": "oidc", "allowedDomains": ["example.com"],
        "oidc": {"issuer": issuer, "clientId": "gateway", "clientSecret": "a-secret"},
    });
    gateway.create("sso-providers", provider).await;
    let account = gateway
        .create("service-accounts", json!({"name": "keyless"}))
        .await;
    let rule = json!({
        "name": "shop", "serviceAccountId": account, "issuer": issuer,
        "audience": "https://gateway.example", "claims": {"repository": "acme/shop"},
    });
    gateway.create("trust-rules", rule).await;
}

async fn raise_an_alert(gateway: &Gateway) {
    let release = Release::new("turned", "1.0.0");
    gateway.upstream.publish(&Npm, [&release]);
    gateway
        .download(&Npm, "default", &release)
        .await
        .expect(200);
    gateway.ledger("packageName=turned", 1).await;
    let malware = json!({"ecosystem": "npm", "packageName": "turned", "reason": "a worm"});
    gateway.create("malicious-packages", malware).await;
    eventually("an alert", async || {
        gateway.admin.get("/api/admin/exposure/alerts").await.json()["total"] == 1
    })
    .await;
}

async fn add_receivers(gateway: &Gateway) {
    let upstream = &gateway.upstream;
    upstream.put("/hook", "");
    let webhook = json!({"url": upstream.url("/hook?key=hidden"), "events": ["download.blocked"]});
    gateway.create("webhooks", webhook).await;
    // Nothing is there, so its events stay queued.
    let stream = json!({
        "name": "logs", "type": "splunk", "url": upstream.url("/splunk"),
        "auth": {"token": "a-token"}, "events": ["download.blocked"],
    });
    gateway.create("stream-destinations", stream).await;
}

async fn download(gateway: &Gateway) -> Expected {
    let mut expected = Expected::default();
    let job = gateway
        .ci_token("pipeline", json!({"repository": "acme/shop"}))
        .await;
    let path = |fixture: &dyn Fixture, release: &Release| {
        fixture.path_in("default", &fixture.file_path(release))
    };

    for (name, version, policy) in [
        ("vulnerable", "1.0.0", "exploited"),
        ("any", "6.6.6", "known-bad"),
    ] {
        expected
            .blocked
            .insert(path(&Npm, &Release::new(name, version)), policy.to_owned());
    }
    for name in ["reported", "listed", "@ours/ui"] {
        let path = path(&Npm, &Release::new(name, "1.0.0"));
        expected.blocked.insert(path, String::new());
    }
    eventually("the feeds to load", async || {
        let feeds =
            ["osv-npm", "epss", "kev"].map(|it| format!("gateway_feed_usable{{feed=\"{it}\"}}"));
        let page = gateway.anonymous.get("/metrics").await.text();
        feeds
            .iter()
            .all(|series| page.contains(&format!("{series} 1")))
    })
    .await;
    for (path, culprit) in &mut expected.blocked {
        *culprit = job.get(path).await.expect(403).field("policyName");
    }

    let lifted =
        ["excepted", "waived"].map(|name| (&Npm as &dyn Fixture, Release::new(name, "6.6.6")));
    let plain = fixtures::ALL
        .iter()
        .map(|&it| (it, it.release("widget", "1.0.0")));
    for (fixture, release) in plain.chain(lifted) {
        gateway.upstream.publish(fixture, [&release]);
        let path = path(fixture, &release);
        let file = job.get(&path).await.expect(200);
        expected
            .cached
            .insert(path, hex::encode(Sha256::digest(&file.body)));
    }
    // Leaves a first sighting.
    gateway
        .metadata(&Composer, "default", &Composer.name("widget"))
        .await
        .expect(200);
    expected
}
