//! What a sync takes from a feed, and what it leaves alone.

use std::fs;

use gateway_e2e::{Reply, eventually, gzip};

use super::*;

/// Serves the records one by one, with the list of changes.
fn export(feeds: &Upstream, newest_first: &[Value]) {
    let line = |record: &Value| format!("{},{}\n", text(&record["modified"]), text(&record["id"]));
    let list: String = newest_first.iter().map(line).collect();
    feeds.put("/osv/npm/modified_id.csv", list);
    for (name, json) in files(newest_first) {
        feeds.put(&format!("/osv/npm/{name}"), json);
    }
}

fn requested(feeds: &Upstream) -> Vec<String> {
    let mut paths: Vec<_> = feeds.requests().into_iter().map(|it| it.path).collect();
    paths.sort();
    feeds.forget_requests();
    paths
}

#[tokio::test]
async fn after_the_first_load_only_changes_are_fetched() {
    let feeds = Upstream::start();
    let [steady, mut mistaken] = [record("T-1", "steady"), record("T-2", "mistaken")];
    let first = archive(&[steady.clone(), mistaken.clone()]);
    feeds.put(ARCHIVE, Reply::ok(first).header("etag", "\"first\""));
    let gateway = syncing_from(&feeds).start().await;
    publish(&gateway, &["steady", "mistaken", "newcomer"]);
    block_critical(&gateway).await;
    succeeded(&gateway, "osv-sync").await;
    assert_eq!(requested(&feeds), [ARCHIVE]);
    assert_eq!(download(&gateway, "mistaken", "1.0.0").await, 403);
    assert_eq!(download(&gateway, "newcomer", "1.0.0").await, 200);
    let check = json!({"ecosystem": "npm", "package": "steady"});
    let report = gateway.admin.post("/api/package-check", check).await.json();
    assert_eq!(report["versions"][0]["vulnerabilities"], json!([]));
    assert_eq!(report["versions"][1]["vulnerabilities"][0]["id"], "T-1");

    // The newcomer is dated before the last sync, as a record that is exported late would be.
    mistaken["modified"] = json!("2024-02-01T00:00:00.123456789Z");
    mistaken["withdrawn"] = json!("2024-02-01T00:00:00Z");
    export(&feeds, &[mistaken, steady, record("T-3", "newcomer")]);
    let job = sync(&gateway, SYNC_OSV).await;
    assert_eq!(job["result"]["osv-npm"]["method"], "incremental", "{job}");
    let list = "/osv/npm/modified_id.csv";
    assert_eq!(
        requested(&feeds),
        ["/osv/npm/T-2.json", "/osv/npm/T-3.json", list]
    );
    for (package, status) in [("steady", 403), ("mistaken", 200), ("newcomer", 403)] {
        assert_eq!(
            download(&gateway, package, "1.0.0").await,
            status,
            "{package}"
        );
    }
    let status = feed(&gateway, "osv-npm").await;
    assert_eq!(status["records"], 3);
    assert_eq!(status["publishedAt"], "2024-02-01T00:00:00.123456Z");
    sync(&gateway, SYNC_OSV).await;
    assert_eq!(requested(&feeds), [list]);

    // A mirror with no list is asked whether its archive has changed.
    feeds.remove(list);
    feeds.put(ARCHIVE, Reply::status(304));
    let job = sync(&gateway, SYNC_OSV).await;
    assert_eq!(job["result"]["osv-npm"]["method"], "unchanged", "{job}");
    let asked = feeds.requests().pop().unwrap();
    assert_eq!(asked.header("if-none-match"), Some("\"first\""));

    // Only the archive shows deletions, so it is read daily whatever the list says.
    export(&feeds, &[record("T-3", "newcomer")]);
    feeds.put(ARCHIVE, archive(&[record("T-3", "newcomer")]));
    let age = "UPDATE feeds SET read_whole_at = now() - interval '25 hours'";
    gateway.database().sql(age).await;
    requested(&feeds);
    sync(&gateway, SYNC_OSV).await;
    assert_eq!(requested(&feeds), [ARCHIVE]);
    assert_eq!(download(&gateway, "steady", "1.0.0").await, 200);
    assert_eq!(download(&gateway, "newcomer", "1.0.0").await, 403);
}

#[tokio::test]
async fn a_broken_archive_keeps_the_earlier_data() {
    let feeds = Upstream::start();
    let many = |name: &str| -> Vec<_> {
        let numbered = |number| record(&format!("{name}-{number}"), &format!("{name}{number}"));
        (0..1200).map(numbered).collect()
    };
    feeds.put(ARCHIVE, archive(&many("old")));
    let url = feeds.url("/osv").replace("://", "://mirror:hunter2@");
    let gateway = syncing_from(&feeds).env("OSV_URL", url).start().await;
    publish(&gateway, &["old0", "new0"]);
    block_critical(&gateway).await;
    succeeded(&gateway, "osv-sync").await;
    assert!(feeds.requests()[0].header("authorization").is_some());
    let before = feed(&gateway, "osv-npm").await;

    let next = archive(&many("new"));
    // In the last record, so that earlier ones have been written by the time it is met.
    let mut damaged = next.clone();
    let name = b"new-1199.json";
    let last = damaged.windows(name.len()).position(|it| it == name);
    damaged[last.unwrap() + name.len() + 40] ^= 0xff;
    for (reply, cause) in [
        (Reply::status(500), "answered 500"),
        (Reply::ok(next.clone()).cut_after(5000), "could not be read"),
        (Reply::ok(next[..5000].to_vec()), "not a complete zip"),
        (Reply::ok(""), "not a complete zip"),
        (
            Reply::ok("<html>Please sign in</html>"),
            "not a complete zip",
        ),
        (Reply::ok(damaged), "damaged"),
        (Reply::ok(archive(&[])), "no usable record"),
        (Reply::ok(zip(&[("old-0.json", "{")])), "no usable record"),
        (Reply::generated(3 << 30), "larger than 2048 MiB"),
        (
            Reply::ok(archive(&many("new")[..5])),
            "where there were 1200",
        ),
    ] {
        feeds.put(ARCHIVE, reply);
        let job = sync(&gateway, SYNC_OSV).await;
        assert_eq!(job["state"], "failed", "{cause}");
        let status = feed(&gateway, "osv-npm").await;
        assert!(
            text(&status["lastError"]).contains(cause),
            "{cause}: {status}"
        );
        assert!(!format!("{job}{status}").contains("hunter2"));
        for field in ["state", "lastSyncAt", "records"] {
            assert_eq!(status[field], before[field], "{cause}");
        }
        assert_eq!(download(&gateway, "old0", "1.0.0").await, 403, "{cause}");
        assert_eq!(download(&gateway, "new0", "1.0.0").await, 200, "{cause}");
    }
    let failing = r#"gateway_feed_failing{feed="osv-npm"}"#;
    assert_eq!(gateway.metric(failing).await, Some(1.0));
    assert!(!gateway.log().contains("hunter2"));

    sync(&gateway, &format!("{SYNC_OSV}?full=true")).await;
    assert_eq!(download(&gateway, "old0", "1.0.0").await, 200);
    assert_eq!(download(&gateway, "new0", "1.0.0").await, 403);
    assert_eq!(gateway.metric(failing).await, Some(0.0));
}

#[tokio::test]
async fn files_sync_on_schedule_and_a_bad_record_is_skipped() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("npm")).unwrap();
    let replace = |files: &[(String, String)]| {
        let draft = folder.path().join("draft");
        fs::write(&draft, zip(files)).unwrap();
        fs::rename(draft, folder.path().join("npm/all.zip")).unwrap();
    };
    replace(&files(&[record("T-1", "garbled")]));
    let gateway = Gateway::builder()
        .env("OSV_URL", format!("file://{}", folder.path().display()))
        .env("OSV_ECOSYSTEMS", "npm")
        .env("OSV_SYNC_INTERVAL", "1s")
        .start()
        .await;
    publish(&gateway, &["garbled", "marked"]);
    block_critical(&gateway).await;
    eventually("the first sync", async || {
        download(&gateway, "garbled", "1.0.0").await == 403
    })
    .await;

    let with_mark = format!("\u{feff}{}\r\n", record("T-2", "marked"));
    replace(&[
        ("T-1.json".into(), "{\"id\": \"T-1\", \"affec".into()),
        ("npm/T-2.JSON".into(), with_mark),
        ("__MACOSX/._T-2.json".into(), "not a record".into()),
    ]);
    eventually("the next sync", async || {
        feed(&gateway, "osv-npm").await["skipped"] == 1
    })
    .await;
    assert_eq!(download(&gateway, "marked", "1.0.0").await, 403);
    assert_eq!(download(&gateway, "garbled", "1.0.0").await, 403);
}

#[tokio::test]
async fn missing_or_stale_data_is_not_clean_data() {
    let feeds = Upstream::start();
    let records = [record("T-1", "flawed"), record("MAL-1", "evil")];
    feeds.put(ARCHIVE, Reply::ok(archive(&records)).hang());
    let mut gateway = syncing_from(&feeds).start().await;
    publish(&gateway, &["flawed", "evil", "clean"]);
    let usable = r#"gateway_feed_usable{feed="osv-npm"}"#;
    assert_eq!(download(&gateway, "evil", "1.0.0").await, 200);
    assert_eq!(gateway.metric(usable).await, Some(0.0));
    assert!(gateway.log().contains("known malware may be served"));

    let policy = block_critical(&gateway).await;
    let clean = Release::new("clean", "1.0.0");
    let refusal = gateway.download(&Npm, "default", &clean).await.expect(503);
    for part in ["no-critical", "OSV", "never loaded"] {
        assert!(refusal.text().contains(part), "{}", refusal.text());
    }
    feeds.resume();
    succeeded(&gateway, "osv-sync").await;
    assert_eq!(download(&gateway, "clean", "1.0.0").await, 200);
    assert_eq!(gateway.metric(usable).await, Some(1.0));

    // The data is there from the first request after a restart, with the feed out of reach.
    feeds.go_down().await;
    gateway.restart().await;
    assert_eq!(download(&gateway, "flawed", "1.0.0").await, 403);

    gateway.set_env("OSV_MAX_AGE", "1s");
    gateway.restart().await;
    eventually("the feed to go stale", async || {
        feed(&gateway, "osv-npm").await["state"] == "stale"
    })
    .await;
    let refusal = gateway.download(&Npm, "default", &clean).await.expect(503);
    assert!(refusal.text().contains("stale"), "{}", refusal.text());
    assert_eq!(gateway.metric(usable).await, Some(0.0));
    let lenient = json!({"onUnknown": "allow"});
    gateway.update("policies", &policy, lenient).await;
    assert_eq!(download(&gateway, "clean", "1.0.0").await, 200);
    assert_eq!(download(&gateway, "evil", "1.0.0").await, 403);
}

#[tokio::test]
async fn epss_and_kev_follow_their_files_and_outlast_broken_ones() {
    let feeds = Upstream::start();
    let advisories = [
        ("T-1", "likely", "CVE-2020-0001"),
        ("T-2", "used", "CVE-2020-0002"),
    ];
    let advisories = advisories.map(|(id, package, cve)| {
        let mut advisory = record(id, package);
        advisory["aliases"] = json!([cve]);
        advisory
    });
    let epss = |score: f64| gzip(format!("cve,epss\nCVE-2020-0001,{score}\n").as_bytes());
    let kev = |cve: &str| json!({"vulnerabilities": [{"cveID": cve}]}).to_string();
    feeds.put(ARCHIVE, archive(&advisories));
    feeds.put("/epss", Reply::redirect(&feeds.url("/epss-today")));
    feeds.put("/epss-today", epss(0.5));
    feeds.put("/kev", kev("CVE-2020-0002"));
    let gateway = syncing_from(&feeds)
        .env("EPSS_URL", feeds.url("/epss"))
        .env("KEV_URL", feeds.url("/kev"))
        .start()
        .await;
    publish(&gateway, &["likely", "used"]);
    let rules = [json!({"epssMin": 0.5}), json!({"knownExploited": true})];
    for (name, rule) in ["epss", "kev"].into_iter().zip(rules) {
        gateway.policy(name, json!({"conditions": rule})).await;
    }
    for kind in ["osv-sync", "epss-sync", "kev-sync"] {
        succeeded(&gateway, kind).await;
    }

    for (name, path, package, good) in [
        ("epss", "/epss-today", "likely", epss(0.49)),
        ("kev", "/kev", "used", kev("CVE-2020-0003").into_bytes()),
    ] {
        let sync_path = format!("/api/admin/{name}/sync");
        for broken in [
            &good[..good.len() - 1],
            b"",
            b"cve,epss\n",
            br#"{"vulnerabilities":[]}"#,
        ] {
            feeds.put(path, broken.to_vec());
            assert_eq!(sync(&gateway, &sync_path).await["state"], "failed");
            let status = gateway.admin.get(&format!("/api/admin/{name}")).await;
            assert!(status.expect(200).field("lastError").contains("unusable"));
            assert_eq!(download(&gateway, package, "1.0.0").await, 403, "{name}");
        }
        feeds.put(path, good);
        assert_eq!(sync(&gateway, &sync_path).await["state"], "succeeded");
        assert_eq!(download(&gateway, package, "1.0.0").await, 200, "{name}");
    }
}

#[tokio::test]
async fn a_wrong_setting_stops_the_start_and_is_named() {
    for (name, value) in [
        ("OSV_URL", "/srv/osv"),
        ("OSV_ECOSYSTEMS", "npm,cran"),
        ("KEV_MAX_AGE", "soon"),
        ("LEDGER_RETENTION", "0"),
    ] {
        let printed = Gateway::builder().env(name, value).fail_to_start().await;
        assert!(printed.contains(name), "{printed}");
    }
}
