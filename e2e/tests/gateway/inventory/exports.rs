//! The exports, as other tools and our own lockfile check read them.

use std::{collections::BTreeSet, fs, process::Command};

use gateway_e2e::{Fixture, Scratch, Upstream, find_tool, fixtures, fixtures::Npm, skip};
use serde_json::{Value, json};

use super::{CVE, INVENTORY, inventory, with_advisories};

fn releases(list: &Value, name: &str) -> BTreeSet<String> {
    let release = |it: &Value| format!("{} {} {}", it["ecosystem"], it[name], it["version"]);
    list.as_array().unwrap().iter().map(release).collect()
}

#[tokio::test]
async fn the_bills_are_valid_and_read_back_in_every_ecosystem() {
    let feeds = Upstream::start();
    let gateway = with_advisories(&feeds).await;
    let admin = &gateway.admin;
    for &fixture in fixtures::ALL {
        let releases = [
            ("widget", "MIT OR GPL-3.0"),
            ("gadget", "=Our \"own\" terms"),
        ]
        .map(|(word, license)| fixture.release(word, "1.0.0").licensed(Some(license)));
        let releases = &releases[..if fixture.ecosystem() == "npm" { 2 } else { 1 }];
        gateway.upstream.publish(fixture, releases);
        for release in releases {
            gateway
                .download(fixture, "default", release)
                .await
                .expect(200);
            // As a client does. None of these is a file of the inventory.
            for path in fixture.other_document_paths(release) {
                let path = fixture.path_in("default", &path);
                gateway.downloader.get(&path).await.expect(200);
            }
        }
    }
    let malware =
        json!({"ecosystem": "npm", "packageName": Npm.name("gadget"), "reason": "a test"});
    gateway.create("malicious-packages", malware).await;
    let export = async |query: &str| {
        let answer = admin.get(&format!("{INVENTORY}/export?{query}")).await;
        answer.expect(200)
    };
    let cyclonedx = export("format=cyclonedx").await.json();
    assert_eq!(cyclonedx["vulnerabilities"].as_array().unwrap().len(), 2);
    for component in cyclonedx["components"].as_array().unwrap() {
        let hashes = component["hashes"].as_array().unwrap();
        assert_eq!(hashes.len(), 1, "{component}");
        assert!(component["licenses"].is_array(), "{component}");
    }
    let listed = inventory(admin, "").await;
    assert_eq!(listed["total"], 9);
    assert_eq!(listed["warnings"].as_array().unwrap().len(), 7);

    let (folder, mut files) = (Scratch::new("bills"), Vec::new());
    for (format, ending) in [("cyclonedx", "cdx.json"), ("spdx", "spdx.json")] {
        let bill = export(&format!("format={format}")).await.text();
        assert!(
            bill.contains("own cache") && bill.contains("MIT OR GPL-3.0-only"),
            "{bill}"
        );
        let name = format!("all.{ending}");
        let report = admin
            .check_lockfile(&name, bill.clone())
            .await
            .expect(200)
            .json();
        assert_eq!(
            releases(&report["items"], "package"),
            releases(&listed["items"], "packageName")
        );
        assert_eq!(
            report["summary"],
            json!({"allowed": 8, "blocked": 1, "unknown": 0, "bypassing": 0, "unjudged": 0})
        );
        let empty = export(&format!("format={format}&project=none"))
            .await
            .text();
        for (name, text) in [(name, bill), (format!("empty.{ending}"), empty)] {
            files.push(folder.path().join(name));
            fs::write(files.last().unwrap(), text).unwrap();
        }
    }
    let csv = export("format=csv").await.text();
    assert_eq!(csv.lines().count(), 10);
    assert!(
        csv.contains(r#""'=Our ""own"" terms""#) && csv.contains(CVE),
        "{csv}"
    );

    let Some(link) = find_tool("python-sbom") else {
        return skip("cyclonedx-python-lib and spdx-tools are not installed");
    };
    // Python finds its environment only when started by its own path.
    let mut python = Command::new(fs::read_link(link).unwrap());
    let output = python
        .args(["-c", include_str!("validate.py")])
        .args(files)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
