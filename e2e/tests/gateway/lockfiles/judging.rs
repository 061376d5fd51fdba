//! What the check says of each entry.

use std::fs;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use gateway_e2e::{
    Fixture, Gateway, Release, Scratch, Upstream, eventually,
    fixtures::{ALL, Cargo, Go, Npm},
    zip,
};
use serde_json::{Value, json};

use super::{check, columns};

/// A `package-lock.json` with an entry on each line from the second on.
fn npm_lockfile(packages: impl IntoIterator<Item = Value>) -> String {
    let entry = |(i, package): (usize, Value)| format!("\"node_modules/p{i}\": {package}");
    let entries: Vec<_> = packages.into_iter().enumerate().map(entry).collect();
    format!("{{\"packages\": {{\n{}\n}}}}", entries.join(",\n"))
}

fn component(fixture: &dyn Fixture, release: &Release) -> Value {
    let kind = match fixture.ecosystem() {
        "go" => "golang",
        "rubygems" => "gem",
        same => same,
    };
    let path = release.name.replace(':', "/").replace('@', "%40");
    json!({"name": release.name, "purl": format!("pkg:{kind}/{path}@{}", release.version)})
}

#[tokio::test]
async fn it_agrees_with_downloads_in_every_ecosystem_and_records_nothing() {
    let gateway = Gateway::start().await;
    let (mut components, mut expected, mut downloads) = (Vec::new(), Vec::new(), Vec::new());
    for &fixture in ALL {
        let [old, blocked, newer, newest, absent] = ["1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.9.0"]
            .map(|version| fixture.release("widget", version));
        gateway
            .upstream
            .publish(fixture, [&old, &blocked, &newer, &newest]);
        gateway.block(fixture.ecosystem(), fixture, &blocked).await;
        for (release, status, nearest, answer) in [
            (old, "allowed", None, 200),
            (blocked, "blocked", Some(&newer.version), 403),
            (absent, "unknown", None, 404),
        ] {
            components.push(component(fixture, &release));
            expected.push(json!([
                fixture.ecosystem(),
                release.name,
                release.version,
                status,
                nearest
            ]));
            downloads.push((fixture, release, answer));
        }
    }
    let bom = json!({"bomFormat": "CycloneDX", "components": components}).to_string();

    let report = check(&gateway.downloader, "bom.json", &bom).await;

    let fields = [
        "ecosystem",
        "package",
        "version",
        "status",
        "nearestAllowed",
    ];
    assert_eq!(columns(&report["items"], &fields), json!(expected));
    let summary = json!({"allowed": 8, "blocked": 8, "unknown": 8, "bypassing": 0, "unjudged": 0});
    assert_eq!(report["summary"], summary);
    for (fixture, release, answer) in &downloads {
        if *answer != 404 {
            assert_eq!(
                gateway.upstream.hits(&fixture.upstream_file_path(release)),
                0
            );
        }
    }
    assert!(gateway.ledger("", 0).await.is_empty());
    for (fixture, release, answer) in downloads {
        gateway
            .download(fixture, "default", &release)
            .await
            .expect(answer);
    }
}

#[tokio::test]
async fn a_block_comes_with_the_nearest_allowed_version_and_the_end_of_its_cooldown() {
    let feeds = Scratch::new("feeds");
    let advisory = json!({
        "id": "GHSA-test", "modified": "2024-01-01T00:00:00Z",
        "database_specific": {"severity": "CRITICAL"},
        "affected": [{"package": {"ecosystem": "npm", "name": "a"}, "versions": ["1.1.0", "1.2.0", "3.1.0"]}],
    });
    let archive = zip(&[("GHSA-test.json", advisory.to_string())]);
    fs::create_dir(feeds.path().join("npm")).unwrap();
    fs::write(feeds.path().join("npm/all.zip"), archive).unwrap();
    let gateway = Gateway::builder()
        .env("OSV_URL", format!("file://{}", feeds.path().display()))
        .env("OSV_ECOSYSTEMS", "npm")
        .start()
        .await;
    let today = Utc::now().trunc_subsecs(0);
    let old = ["1.0.0", "1.1.0", "1.2.0", "2.0.0-rc.1", "2.0.0"].map(|it| Release::new("a", it));
    let fresh = ["3.0.0", "3.1.0"].map(|it| Release::new("a", it).published_at(today));
    gateway.upstream.publish(&Npm, old.iter().chain(&fresh));
    // The longer cooldown outlasts the feed's freshness, and stands behind the shorter one.
    for (name, priority, conditions) in [
        ("short", 1, json!({"youngerThan": "3d"})),
        ("long", 2, json!({"youngerThan": "90d"})),
        ("critical", 3, json!({"cvssMin": 9})),
    ] {
        let fields = json!({"priority": priority, "conditions": conditions});
        gateway.policy(name, fields).await;
    }
    let warning = json!({"decision": "WARN", "conditions": {"packages": [{"name": "a"}]}});
    gateway.policy("careful", warning).await;
    let status = async || gateway.download(&Npm, "default", &old[0]).await.status;
    eventually("the advisories", async || status().await == 200).await;
    let pins = ["1.0.0", "1.1.0", "3.0.0", "3.1.0"];
    let lockfile = npm_lockfile(pins.map(|version| json!({"name": "a", "version": version})));

    let report = check(&gateway.downloader, "package-lock.json", &lockfile).await;

    let of_age: DateTime<Utc> = today + TimeDelta::days(90);
    let fields = [
        "line",
        "policyName",
        "warned",
        "waivable",
        "nearestAllowed",
        "allowedAt",
    ];
    let expected = json!([
        [2, "careful", true, false, null, null],
        [3, "critical", false, true, "2.0.0", null],
        [4, "short", false, true, "2.0.0", of_age],
        [5, "short", false, true, "2.0.0", null],
    ]);
    assert_eq!(columns(&report["items"], &fields), expected);
    assert!(
        report["items"][1]["reasons"]
            .to_string()
            .contains("GHSA-test")
    );
}

#[tokio::test]
async fn an_address_picks_the_repository_or_is_flagged_and_is_never_fetched() {
    let gateway = Gateway::start().await;
    let elsewhere = Upstream::start();
    let releases = ["a", "b"].map(|name| Release::new(name, "1.0.0"));
    gateway.upstream.publish(&Npm, &releases);
    let strict = gateway
        .remote("npm", "strict", &gateway.upstream, json!({}))
        .await;
    let policy = json!({"repositoryIds": [strict], "conditions": {"packages": [{"name": "a"}]}});
    gateway.policy("strict-only", policy).await;
    let origin = format!("http://{}", elsewhere.authority());
    let foreign = format!("http://user:SECRET@{}/SECRET?SECRET", elsewhere.authority());
    let entry =
        |name, resolved: &str| json!({"name": name, "version": "1.0.0", "resolved": resolved});
    let lockfile = npm_lockfile([
        entry("a", &gateway.url("/npm/default/a/-/a-1.0.0.tgz")),
        entry("a", &gateway.url("/npm/strict/a/-/a-1.0.0.tgz")),
        entry("a", &gateway.url("/npm/gone/a/-/a-1.0.0.tgz")),
        json!({"name": "b", "version": "1.0.0"}),
        entry("b", &foreign),
        entry("cloned", &format!("git+{foreign}")),
        entry("packed", "file:packed.tgz"),
    ]);

    let report = check(&gateway.downloader, "package-lock.json", &lockfile).await;

    let fields = [
        "package",
        "repository",
        "status",
        "bypassesGateway",
        "origin",
    ];
    let expected = json!([
        ["a", "default", "allowed", false, null],
        ["a", "strict", "blocked", false, null],
        ["a", "gone", "unknown", false, null],
        ["b", "default", "allowed", true, origin],
    ]);
    assert_eq!(columns(&report["items"], &fields), expected);
    let fields = ["package", "line", "kind", "bypassesGateway"];
    let expected = json!([["cloned", 7, "git", true], ["packed", 8, "path", false]]);
    assert_eq!(columns(&report["unjudged"], &fields), expected);
    assert_eq!(report["summary"]["bypassing"], 2);
    assert!(!format!("{report}{}", gateway.log()).contains("SECRET"));
    assert!(elsewhere.requests().is_empty());

    let plain = npm_lockfile([json!({"name": "a", "version": "1.0.0"})]);
    let report = check(
        &gateway.admin,
        "package-lock.json&repository=strict",
        &plain,
    )
    .await;
    assert_eq!(report["items"][0]["policyName"], "strict-only");
    let misspelt = gateway
        .admin
        .check_lockfile("package-lock.json&repository=x", plain);
    assert_eq!(
        misspelt.await.expect(404).field("code"),
        "repository_not_found"
    );
}

#[tokio::test]
async fn unlisted_reserved_yanked_and_unreachable_packages_are_told_apart() {
    let gateway = Gateway::start().await;
    let untagged = Go.release("untagged", "0.0.0-20200101000000-abcdef123456");
    let [evil, unread] = ["evil", "unread"].map(|word| Go.release(word, "1.0.0"));
    let reserved = Release::new("ours.example/secret", "v1.0.0");
    gateway.upstream.publish(&Go, [&untagged, &evil, &unread]);
    let namespace = json!({"ecosystem": "go", "pattern": "ours.example/*"});
    gateway.create("namespaces", namespace).await;
    let malware = json!({"ecosystem": "go", "packageName": evil.name, "reason": "steals keys"});
    gateway.create("malicious-packages", malware).await;
    let standings = async |releases: &[&Release]| {
        let line = |it: &&Release| format!("require {} {}", it.name, it.version);
        let lines: Vec<_> = releases.iter().map(line).collect();
        let report = check(&gateway.downloader, "go.mod", &lines.join("\n")).await;
        columns(&report["items"], &["status", "policyName", "waivable"])
    };

    let expected = json!([
        ["allowed", null, false],
        ["blocked", "Malware list", false],
        ["blocked", "Namespace protection", false],
    ]);
    assert_eq!(standings(&[&untagged, &evil, &reserved]).await, expected);
    let mut requests = gateway.upstream.requests().into_iter();
    assert!(requests.all(|request| !request.path.contains("secret")));

    let crates = ["1.0.0", "1.1.0", "1.2.0"].map(|version| Cargo.release("widget", version));
    gateway.upstream.publish(&Cargo, &crates);
    gateway.block("no-old", &Cargo, &crates[0]).await;
    let index = format!("/cargo/{}", Cargo.metadata_path(&crates[0].name));
    let listed = String::from_utf8(gateway.upstream.reply(&index).bytes().to_vec()).unwrap();
    let two_yanked = listed.replacen(r#""yanked":false"#, r#""yanked":true"#, 2);
    gateway.upstream.put(&index, two_yanked);
    let bom = json!({"bomFormat": "CycloneDX", "components": [component(&Cargo, &crates[0])]});
    let report = check(&gateway.downloader, "bom.json", &bom.to_string()).await;
    assert_eq!(report["items"][0]["nearestAllowed"], "1.2.0");

    gateway.upstream.go_down().await;
    let expected = json!([["unknown", null, false], ["blocked", "Malware list", false]]);
    assert_eq!(standings(&[&unread, &evil]).await, expected);
}
