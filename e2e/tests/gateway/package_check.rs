use gateway_e2e::{
    Fixture, Gateway, Release, Reply, Upstream,
    fixtures::{Maven, Npm},
};
use serde_json::{Value, json};

const CHECK: &str = "/api/package-check";

fn request(fields: Value) -> Value {
    let Value::Object(mut request) = fields else {
        panic!("not an object")
    };
    request.entry("ecosystem").or_insert("npm".into());
    request.entry("package").or_insert("demo".into());
    request.into()
}

fn statuses(report: &Value) -> Vec<String> {
    let describe = |it: &Value| format!("{} {}", it["version"], it["status"]).replace('"', "");
    report["versions"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

#[tokio::test]
async fn it_reports_a_window_or_named_versions_and_downloads_nothing() {
    let gateway = Gateway::start().await;
    let mut releases: Vec<_> = (0..12)
        .map(|minor| Release::new("demo", &format!("1.{minor}.0")))
        .collect();
    releases.push(Release::new("demo", "2.0.0-rc.1"));
    releases.push(Release::new("bare", "1.0.0").licensed(None));
    gateway.upstream.publish(&Npm, &releases);
    gateway.block("no 1.11", &Npm, &releases[11]).await;
    let check = async |fields| {
        gateway
            .downloader
            .post(CHECK, request(fields))
            .await
            .expect(200)
            .json()
    };

    let report = check(json!({})).await;
    assert_eq!(
        (statuses(&report).len(), &report["total"]),
        (10, &json!(13))
    );
    assert_eq!(
        statuses(&report)[..3],
        ["2.0.0-rc.1 allowed", "1.11.0 blocked", "1.10.0 allowed"]
    );
    assert_eq!(report["versions"][0]["releaseType"], "prerelease");
    let blocked = &report["versions"][1];
    assert_eq!(blocked["policyName"], "no 1.11");
    assert_eq!(blocked["reasons"], json!(["the policy lists demo 1.11.0"]));
    assert_eq!(blocked["publishedAt"], "2020-01-01T00:00:00Z");

    let tail = check(json!({"offset": 11, "limit": 50})).await;
    assert_eq!(statuses(&tail), ["1.1.0 allowed", "1.0.0 allowed"]);
    assert_eq!(
        tail["recommended"],
        json!({"version": "1.10.0", "license": "MIT"})
    );
    let named = check(json!({"versions": ["1.0.0", "1.11.0", "7.0.0"]})).await;
    assert_eq!(
        statuses(&named),
        ["1.0.0 allowed", "1.11.0 blocked", "7.0.0 unknown"]
    );
    let bare = check(json!({"package": "bare"})).await;
    assert_eq!(
        bare["recommended"],
        json!({"version": "1.0.0", "license": null})
    );
    let unread = Maven.release("unread", "1.0.0");
    gateway.upstream.publish(&Maven, [&unread]);
    let pom = Maven.upstream_file_path(&unread).replace(".jar", ".pom");
    gateway.upstream.put(&pom, Reply::status(500));
    let unread = check(json!({"ecosystem": "maven", "package": unread.name})).await;
    assert_eq!(unread["recommended"], json!({"version": "1.0.0"}));

    gateway
        .policy(
            "critical",
            json!({"priority": 99, "conditions": {"cvssMin": 9}}),
        )
        .await;
    let blind = check(json!({"versions": ["1.0.0", "1.11.0"]})).await;
    assert_eq!(statuses(&blind), ["1.0.0 unknown", "1.11.0 blocked"]);
    assert_eq!(blind["recommended"], Value::Null);

    assert!(
        releases
            .iter()
            .all(|it| gateway.upstream.hits(&Npm.upstream_file_path(it)) == 0)
    );
    assert!(gateway.ledger("", 0).await.is_empty());
}

#[tokio::test]
async fn bad_requests_and_absent_registries_get_their_cause() {
    let gateway = Gateway::start().await;
    for (fields, status, cause) in [
        (json!({"ecosystem": "apt"}), 400, "ecosystem"),
        (json!({"package": "../etc"}), 400, "package"),
        (json!({"limit": 51}), 400, "limit"),
        (json!({"limit": 0}), 400, "limit"),
        (json!({"offset": -1}), 400, "offset"),
        (json!({"versions": vec!["1.0.0"; 21]}), 400, "versions"),
        (json!({"versions": ["^1"]}), 400, "versions[0]"),
        (json!({"version": "1.0.0"}), 400, "version"),
        (json!({"repository": "nowhere"}), 404, "nowhere"),
        (json!({"package": "absent"}), 404, "absent"),
    ] {
        let error = gateway
            .admin
            .post(CHECK, request(fields))
            .await
            .expect(status)
            .field("error");
        assert!(error.contains(cause), "{error}");
    }

    gateway.upstream.fail_with(Reply::status(500));
    gateway
        .block("no 1.0", &Npm, &Release::new("demo", "1.0.0"))
        .await;
    gateway
        .admin
        .post(CHECK, request(json!({})))
        .await
        .expect(502);
    let named = gateway
        .admin
        .post(CHECK, request(json!({"versions": ["1.0.0", "1.0.1"]})));
    assert_eq!(
        statuses(&named.await.expect(200).json()),
        ["1.0.0 blocked", "1.0.1 unknown"]
    );
}

#[tokio::test]
async fn each_caller_has_thirty_checks_a_minute() {
    let gateway = Gateway::start().await;
    gateway
        .upstream
        .publish(&Npm, [&Release::new("demo", "1.0.0")]);
    for _ in 0..30 {
        gateway
            .admin
            .post(CHECK, request(json!({})))
            .await
            .expect(200);
    }
    let limited = gateway
        .downloader
        .post(CHECK, request(json!({})))
        .await
        .expect(429);
    assert!(
        (1..=60).contains(
            &limited
                .header("retry-after")
                .unwrap()
                .parse::<u32>()
                .unwrap()
        )
    );
    let pipeline = gateway.ci_token("build", json!({})).await;
    pipeline.post(CHECK, request(json!({}))).await.expect(200);
}

#[tokio::test]
async fn only_the_collision_check_asks_a_public_registry_about_a_reserved_name() {
    let (gateway, internal) = (Gateway::start().await, Upstream::start());
    let ours = ["@acme/ui", "@acme/db", "tools"].map(|name| Release::new(name, "1.0.0"));
    internal.publish(&Npm, &ours);
    gateway.upstream.publish(
        &Npm,
        &["@acme/ui", "tools"].map(|name| Release::new(name, "99.0.0")),
    );
    gateway
        .remote("npm", "ours", &internal, json!({"visibility": "internal"}))
        .await;
    gateway
        .create(
            "namespaces",
            json!({"ecosystem": "npm", "pattern": "@acme/*"}),
        )
        .await;
    for release in &ours {
        gateway.download(&Npm, "ours", release).await.expect(200);
    }
    let reserved = request(json!({"package": "@acme/ui", "versions": ["99.0.0"]}));
    assert_eq!(
        statuses(&gateway.admin.post(CHECK, reserved).await.expect(200).json()),
        ["99.0.0 blocked"]
    );
    assert!(gateway.upstream.requests().is_empty());

    let path = "/api/admin/namespaces/collision-check";
    let report = gateway
        .admin
        .post(path, json!({"ecosystem": "npm"}))
        .await
        .expect(200)
        .json();
    let collision = |name, pattern: Value| json!({"packageName": name, "repository": "default", "latestVersion": "99.0.0", "reservedBy": pattern});
    assert_eq!(report["checked"], json!(["@acme/db", "@acme/ui", "tools"]));
    assert_eq!(
        report["collisions"],
        json!([
            collision("@acme/ui", json!("@acme/*")),
            collision("tools", Value::Null)
        ])
    );
    let audit = gateway
        .admin
        .get("/api/admin/audit-events?type=namespace.collisions_checked")
        .await;
    assert_eq!(
        audit.json()["items"][0]["after"]["packageNames"],
        report["checked"]
    );
    gateway
        .metadata(&Npm, "default", "@acme/ui")
        .await
        .expect(403);

    gateway.upstream.fail_with(Reply::status(500));
    let named = json!({"ecosystem": "npm", "packageNames": ["other"]});
    let report = gateway.admin.post(path, named).await.expect(200).json();
    assert_eq!(report["failures"][0]["packageName"], "other");
}
