//! Asking who was served a package.

use gateway_e2e::{
    ADMIN_EMAIL, Fixture, Gateway, Release,
    fixtures::{self, Go, Maven, Npm},
};
use serde_json::json;

use super::{Feeds, get, lines, record};

async fn exposed(gateway: &Gateway, question: &str) -> Vec<String> {
    let page = get(gateway, &format!("exposure?{question}")).await;
    lines(&page["items"], &["version", "actor", "count"])
}

#[tokio::test]
async fn people_and_builds_are_listed_paged_and_exported() {
    let gateway = Gateway::start().await;
    let [old, new, refused] = ["1.0.0", "1.10.0", "2.0.0"].map(|it| Release::new("left-pad", it));
    gateway.upstream.publish(&Npm, [&old, &new, &refused]);
    gateway.block("not-two", &Npm, &refused).await;
    let metadata = json!({"repository": "acme/shop", "title": "a, \"b\""});
    let build = gateway.ci_token("=shop", metadata.clone()).await;
    for release in [&old, &old, &refused, &new] {
        gateway.download(&Npm, "default", release).await;
    }
    let path = Npm.path_in("default", &Npm.file_path(&old));
    build.get(&path).await.expect(200);

    let package = "ecosystem=npm&packageName=left-pad";
    let everyone = [
        "1.0.0 =shop 1".to_owned(),
        format!("1.10.0 {ADMIN_EMAIL} 1"),
        format!("1.0.0 {ADMIN_EMAIL} 2"),
    ];
    assert_eq!(exposed(&gateway, package).await, everyone);
    let second = format!("{package}&limit=1&offset=1");
    assert_eq!(exposed(&gateway, &second).await, everyone[1..2]);
    let beyond = get(&gateway, &format!("exposure?{package}&offset=9")).await;
    assert_eq!(beyond, json!({"items": [], "total": 3, "notice": null}));
    let blocked = exposed(&gateway, &format!("{package}&version=2.0.0")).await;
    assert!(blocked.is_empty(), "{blocked:?}");

    let partial = get(&gateway, &format!("exposure?{package}&version=1.1")).await;
    assert!(partial["notice"].as_str().unwrap().contains("1.1.1"));

    let page = get(&gateway, &format!("exposure?{package}&version=1.0.0")).await;
    let (by_build, by_person) = (&page["items"][0], &page["items"][1]);
    assert_eq!(page["total"], 2);
    assert_eq!(by_build["tokenName"], "=shop");
    assert_eq!(by_build["metadata"], metadata);
    let own = format!("version=1.0.0&actor={ADMIN_EMAIL}");
    let entries = gateway.ledger(&own, 2).await;
    assert_eq!(by_person["lastAt"], entries[0]["at"]);
    assert_eq!(by_person["firstAt"], entries[1]["at"]);

    let export = format!("/api/admin/exposure/export?{package}");
    let csv = gateway.admin.get(&export).await.expect(200).text();
    let rows: Vec<_> = csv.split_terminator("\r\n").collect();
    let start = r#""npm","left-pad","'1.0.0","'=shop","'=shop","{""repository"":""acme/shop"","#;
    assert!(rows.len() == 4 && rows[1].starts_with(start), "{csv}");

    for (question, field) in [
        ("", "packageName"),
        ("packageName=left-pad", "ecosystem"),
        ("advisory=CVE-2024-1&version=1.0.0", "packageName"),
        ("ecosystem=npm&packageName=a%20b", "packageName"),
        ("ecosystem=npm&packageName=a&version=%5E1", "version"),
        ("ecosystem=pypi&packageName=a&version=2.x", "version"),
        ("ecosystem=npm&packageName=a&limit=1001", "limit"),
    ] {
        let path = format!("/api/admin/exposure?{question}");
        let refusal = gateway.admin.get(&path).await.expect(400);
        assert_eq!(refusal.field("field"), field, "{question}");
    }
}

#[tokio::test]
async fn every_spelling_finds_it_and_a_graph_descriptor_is_not_the_package() {
    let gateway = Gateway::start().await;
    for &fixture in fixtures::ALL {
        let release = fixture.release("some-widget", "1.0.0");
        gateway.upstream.publish(fixture, [&release]);
        let descriptor = match fixture.ecosystem() {
            "go" => Some(Go.file_path(&release).replace(".zip", ".mod")),
            "maven" => Some(Maven.file_path(&release).replace(".jar", ".pom")),
            _ => None,
        };
        if let Some(path) = descriptor {
            let path = fixture.path_in("default", &path);
            gateway.downloader.get(&path).await.expect(200);
            let (ecosystem, name) = (fixture.ecosystem(), &release.name);
            let question = format!("exposure?ecosystem={ecosystem}&packageName={name}");
            let page = get(&gateway, &question).await;
            assert!(page["total"] == 0 && page["notice"].is_string(), "{page}");
        }
        gateway
            .download(fixture, "default", &release)
            .await
            .expect(200);

        let Release { name, version, .. } = &release;
        let names = fixture.name_spellings(name).into_iter();
        let versions = fixture.version_spellings(version).into_iter();
        for (name, version) in (names.map(|it| (it, version.clone())))
            .chain(versions.map(|it| (name.clone(), it)))
            .chain([(name.clone(), version.clone())])
        {
            let question = url::form_urlencoded::Serializer::new(String::new())
                .append_pair("ecosystem", fixture.ecosystem())
                .append_pair("packageName", &name)
                .append_pair("version", &version)
                .finish();
            let expected = format!("{} {ADMIN_EMAIL} 1", release.version);
            assert_eq!(exposed(&gateway, &question).await, [expected], "{question}");
        }
    }
}

#[tokio::test]
async fn a_malware_entry_takes_one_exact_version_and_a_reason_of_several_lines() {
    let gateway = Gateway::start().await;
    for fixture in fixtures::ALL {
        let release = fixture.release("widget", "1.0.0");
        let entry = json!({
            "ecosystem": fixture.ecosystem(), "packageName": release.name, "version": "2.x",
            "reason": "bad",
        });
        let refusal = gateway
            .admin
            .post("/api/admin/malicious-packages", entry)
            .await;
        assert_eq!(refusal.expect(400).field("field"), "version");
    }
    let release = Release::new("widget", "1.0.0");
    gateway.upstream.publish(&Npm, [&release]);
    let entry = json!({"ecosystem": "npm", "packageName": "widget", "reason": "Steals\r\nkeys"});
    let id = gateway.create("malicious-packages", entry).await;
    let shown = get(&gateway, &format!("malicious-packages/{id}")).await;
    assert_eq!(shown["reason"], "Steals\r\nkeys");
    let refusal = gateway
        .download(&Npm, "default", &release)
        .await
        .expect(403);
    assert!(refusal.text().contains("Steals keys"));
}

#[tokio::test]
async fn an_advisory_is_found_by_any_of_its_names() {
    let feeds = Feeds::with(&[
        record("GHSA-aaaa-bbbb-cccc", &["CVE-2024-1000"], "parser"),
        record("OTHER-1", &["GHSA-aaaa-bbbb-cccc"], "fork"),
        record("GHSA-dddd-eeee-ffff", &["CVE-2024-10001"], "bystander"),
    ]);
    let gateway = feeds.gateway().await;
    for name in ["parser", "fork", "bystander"] {
        let releases = ["1.0.0", "2.0.0"].map(|version| Release::new(name, version));
        gateway.upstream.publish(&Npm, &releases);
        for release in &releases {
            gateway.download(&Npm, "default", release).await.expect(200);
        }
    }
    let entry = json!({"ecosystem": "npm", "packageName": "fork", "version": "2.0.0", "reason": "steals keys"});
    let entry = gateway.create("malicious-packages", entry).await;

    for (question, expected) in [
        ("cve-2024-1000", &["fork 1.0.0", "parser 1.0.0"][..]),
        ("GHSA-AAAA-bbbb-cccc", &["fork 1.0.0", "parser 1.0.0"]),
        ("OTHER-1", &["fork 1.0.0"]),
        (
            "CVE-2024-1000&ecosystem=npm&packageName=parser",
            &["parser 1.0.0"],
        ),
        ("CVE-2024-1000&ecosystem=pypi", &[]),
        (&entry, &["fork 2.0.0"]),
    ] {
        let page = get(&gateway, &format!("exposure?advisory={question}")).await;
        let found = lines(&page["items"], &["packageName", "version"]);
        assert_eq!(found, expected, "{question}");
        assert!(page["notice"].is_null(), "{page}");
    }

    let unknown = get(&gateway, "exposure?advisory=CVE-2024-100").await;
    assert_eq!(unknown["total"], 0);
    assert!(unknown["notice"].as_str().unwrap().contains("CVE-2024-100"));
    let export = "/api/admin/exposure/export?advisory=CVE-2024-100";
    gateway.admin.get(export).await.expect(404);
}
