//! Who was served what.

use gateway_e2e::{Caller, Fixture, Release, Upstream, eventually, fixtures::Npm};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{CVE, INVENTORY, columns, inventory, with_advisories};

async fn fetch(caller: &Caller, release: &Release) -> u16 {
    let path = Npm.path_in("default", &Npm.file_path(release));
    caller.get(&path).await.status
}

#[tokio::test]
async fn a_project_a_build_a_team_and_the_company_each_have_their_own() {
    let feeds = Upstream::start();
    let gateway = with_advisories(&feeds).await;
    let admin = &gateway.admin;
    let [widget, gadget, refused, turned] =
        ["widget", "gadget", "refused", "turned"].map(|word| Npm.release(word, "1.0.0"));
    let (widget, gadget) = (widget.licensed(Some("ISC")), gadget.licensed(None));
    gateway
        .upstream
        .publish(&Npm, [&widget, &gadget, &refused, &turned]);
    gateway.block("not-that", &Npm, &refused).await;
    let lead = gateway.person("lead@example.org", "developer").await;
    let team = gateway
        .create("teams", json!({"name": "Shop", "leadIds": [lead.id]}))
        .await;
    let build = |run| json!({"repository": "acme/shop", "run_id": run});
    let first = gateway.ci_token("first", build("4711")).await;
    let second = gateway.ci_token("second", build("4712")).await;
    for (caller, release, status) in [
        (&first, &widget, 200),
        (&first, &refused, 403),
        (&second, &widget, 200),
        (&second, &gadget, 200),
        (&lead.downloader, &turned, 200),
    ] {
        assert_eq!(fetch(caller, release).await, status);
    }
    let malware = json!({"ecosystem": "npm", "packageName": turned.name, "reason": "a test entry"});
    gateway.create("malicious-packages", malware).await;

    for (caller, filters, expected) in [
        (admin, String::new(), vec![&gadget, &turned, &widget]),
        (
            admin,
            "project=acme/shop".to_owned(),
            vec![&gadget, &widget],
        ),
        (admin, "metadata=run_id=4711".to_owned(), vec![&widget]),
        (admin, format!("teamId={team}"), vec![&turned]),
        (admin, "affected=true".to_owned(), vec![&turned, &widget]),
        (admin, "limit=1&offset=1".to_owned(), vec![&turned]),
        (admin, "offset=9".to_owned(), vec![]),
        (&lead.session, String::new(), vec![&turned]),
    ] {
        let names: Vec<_> = expected.iter().map(|it| [&it.name]).collect();
        let page = inventory(caller, &filters).await;
        assert_eq!(
            columns(&page["items"], &["packageName"]),
            json!(names),
            "{filters}"
        );
    }
    let export = format!("{INVENTORY}/export");
    let leads = lead.session.get(&export).await.expect(200).text();
    assert!(
        leads.contains("a test entry") && !leads.contains("widget"),
        "{leads}"
    );
    for (wrong, field) in [("?limit=0", "limit"), ("/export?format=xml", "format")] {
        let answer = admin.get(&format!("{INVENTORY}{wrong}")).await;
        assert_eq!(answer.expect(400).field("field"), field);
    }

    let all = inventory(admin, "").await;
    assert_eq!(
        [&all["total"], &all["malware"], &all["vulnerable"]],
        [3, 1, 1]
    );
    assert!(all["notice"].as_str().unwrap().contains("own cache"));
    assert_eq!(all["items"][0].get("license"), Some(&json!(null)));
    assert_eq!(all["items"][1]["malware"]["reason"], "a test entry");
    let item = &all["items"][2];
    assert_eq!(
        item["sha256"],
        hex::encode(Sha256::digest(Npm.archive(&widget)))
    );
    assert_eq!(
        (&item["license"], &item["downloads"]),
        (&json!("ISC"), &json!(2))
    );
    assert_eq!(
        columns(&item["vulnerabilities"], &["aliases", "fixedIn"]),
        json!([[[CVE, "OTHER-1"], "2.0.0"]])
    );

    // A licence that was read once is there for every replica, whatever the registry does.
    let replica = gateway.replica().start().await;
    gateway.upstream.go_down().await;
    eventually("the stored licence", async || {
        inventory(&replica.admin, "metadata=run_id=4711").await["items"][0]["license"] == "ISC"
    })
    .await;
}
