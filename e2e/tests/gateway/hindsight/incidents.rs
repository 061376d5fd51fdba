//! From a pasted list, or a feed's report, to a closed incident.

use std::fs;

use gateway_e2e::{
    ADMIN_EMAIL, ADMIN_PASSWORD, Caller, Fixture, Gateway, Release, Scratch, built_program,
    eventually, fixtures::Npm, wait_for,
};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Feeds, get, lines, record};

const IMPORT: &str = "/api/admin/malicious-packages/import";

fn publish(gateway: &Gateway, names: &[&str]) {
    for name in names {
        let releases = ["1.0.0", "1.1.0", "2.0.0"].map(|it| Release::new(name, it));
        gateway.upstream.publish(&Npm, &releases);
    }
}

async fn fetch(caller: &Caller, release: &str, status: u16) {
    let (name, version) = release.split_once('@').unwrap();
    let path = Npm.path_in("default", &Npm.file_path(&Release::new(name, version)));
    caller.get(&path).await.expect(status);
}

async fn import(gateway: &Gateway, name: &str, text: &str) -> Value {
    let request = json!({"name": name, "text": text, "ecosystem": "npm"});
    gateway.admin.post(IMPORT, request).await.expect(200).json()
}

/// An incident's routes.
struct Incident<'a> {
    gateway: &'a Gateway,
    path: String,
}

impl<'a> Incident<'a> {
    fn of(gateway: &'a Gateway, record: &Value) -> Self {
        let path = format!("incidents/{}", record["id"].as_str().unwrap());
        Self { gateway, path }
    }

    async fn get(&self, rest: &str) -> Value {
        get(self.gateway, &format!("{}{rest}", self.path)).await
    }

    async fn post(&self, action: &str, body: Value, status: u16) -> Value {
        let path = format!("/api/admin/{}/{action}", self.path);
        let answer = self.gateway.admin.post(&path, body).await;
        answer.expect(status).json()
    }

    async fn affected(&self, kind: &str) -> Vec<String> {
        let page = self.get(&format!("/affected?kind={kind}")).await;
        lines(&page["items"], &["name", "status"])
    }
}

async fn audited(gateway: &Gateway, feature: &str) -> Vec<String> {
    let events = get(gateway, &format!("audit-events?feature={feature}")).await;
    let mut types = lines(&events["items"], &["type"]);
    types.reverse();
    types
}

#[tokio::test]
async fn a_list_is_previewed_blocked_cleaned_up_and_closed() {
    let gateway = Gateway::start().await;
    let replica = gateway.replica().start().await;
    publish(&gateway, &["a", "b", "c"]);
    let dev = gateway.person("dev@example.org", "developer").await;
    let shop = json!({"repository": "acme/shop", "run_id": "7"});
    let (first, second) = (
        gateway.ci_token("=shop-7", shop).await,
        (gateway.ci_token("shop-8", json!({"repository": "acme/shop"}))).await,
    );
    let unnamed = gateway.ci_token("script", json!({})).await;
    let bystander = gateway.ci_token("docs", json!({})).await;
    for (caller, release) in [
        (&dev.downloader, "a@1.0.0"),
        (&first, "a@1.0.0"),
        (&first, "b@1.1.0"),
        (&second, "b@1.0.0"),
        (&unnamed, "b@1.0.0"),
        (&bystander, "b@2.0.0"),
        (&gateway.downloader, "c@1.0.0"),
    ] {
        fetch(caller, release, 200).await;
    }
    let others: Vec<_> = (0..498).map(|it| format!("unused-{it};1.0.0")).collect();
    let text = format!(
        "Package;Versions\na;1.0.0\nb;>=1.0.0 <2\nc;2.x\n{}",
        others.join("\n")
    );

    let request = json!({"text": text, "ecosystem": "npm", "dryRun": true});
    let preview = gateway.admin.post(IMPORT, request).await.expect(200).json();
    assert_eq!(preview["added"], 500);
    assert_eq!(lines(&preview["rejected"], &["line", "text"]), ["4 c;2.x"]);
    let counts = ["people", "projects", "builds", "total"];
    assert_eq!(lines(&json!([preview["exposure"]]), &counts), ["1 1 3 5"]);
    assert_eq!(get(&gateway, "incidents").await["total"], 0);
    assert_eq!(get(&gateway, "malicious-packages").await["total"], 0);

    let imported = import(&gateway, "Worm", &text).await;
    assert_eq!(imported["exposure"], preview["exposure"]);
    for (release, status) in [("a@1.0.0", 403), ("b@1.1.0", 403), ("b@2.0.0", 200)] {
        fetch(&bystander, release, status).await;
    }
    let incident = Incident::of(&gateway, &imported["incident"]);
    assert_eq!(incident.affected("person").await, ["dev@example.org open"]);
    assert_eq!(incident.affected("build").await.len(), 3);
    let project = incident.get("/affected?kind=project").await["items"][0].take();
    assert_eq!(
        project["served"]["releases"],
        json!(["a@1.0.0", "b@1.0.0", "b@1.1.0"])
    );
    assert_eq!(
        incident.get("/packages?search=B@").await["items"][0]["versions"],
        ">=1.0.0 <2"
    );

    let revoked = incident.post("revoke-tokens", json!({}), 200).await;
    assert_eq!(
        lines(&json!([revoked]), &["registryTokens", "ciTokens"]),
        ["1 3"]
    );
    for caller in [&dev.downloader, &first, &second, &unnamed] {
        fetch(caller, "b@2.0.0", 401).await;
    }
    fetch(&bystander, "b@2.0.0", 200).await;
    clean_up_and_close(&incident).await;

    // A further package that nobody had changes nothing. One that somebody had reopens it.
    let again = import(&gateway, " worm ", "a@1.0.0\nc@9.0.0").await;
    assert_eq!(
        lines(&json!([again["incident"]]), &["status", "listed"]),
        ["closed 501"]
    );
    eventually("the replica to block it", async || {
        // The registry lacks it, so asking too early exposes nobody.
        let release = Release::new("c", "9.0.0");
        replica.download(&Npm, "default", &release).await.status == 403
    })
    .await;
    assert_eq!(audited(&gateway, "exposure").await, ["exposure.detected"]);
    assert_eq!(
        import(&gateway, "Worm", "c@1.0.0").await["incident"]["status"],
        "open"
    );
    let alerts = get(&gateway, "exposure/alerts?status=open").await;
    assert_eq!(alerts["total"], 1);
    assert_eq!(alerts["items"][0]["actors"], json!([ADMIN_EMAIL]));
    assert_eq!(audited(&gateway, "malware").await, [""; 0]);
    let steps = "opened tokens_revoked cleanup_recorded cleanup_recorded cleanup_recorded closed \
                 extended extended reopened";
    let steps: Vec<_> = steps
        .split(' ')
        .map(|it| format!("incident.{it}"))
        .collect();
    assert_eq!(audited(&gateway, "incidents").await, steps);
}

async fn clean_up_and_close(incident: &Incident<'_>) {
    assert_eq!(
        incident.post("close", json!({}), 400).await["field"],
        "note"
    );
    let clean = |kind, key: &Value| json!({"status": "cleaned", "kind": kind, "keys": [key]});
    let stranger = clean("person", &json!("acme/shop"));
    assert_eq!(
        incident.post("affected", stranger, 400).await["field"],
        "keys"
    );
    let build = incident.get("/affected?kind=build&search=run_id").await;
    incident
        .post("affected", clean("build", &build["items"][0]["key"]), 200)
        .await;
    assert_eq!(incident.affected("project").await, ["acme/shop open"]);
    incident
        .post("affected", clean("project", &json!("acme/shop")), 200)
        .await;
    assert_eq!(incident.affected("project").await, ["acme/shop cleaned"]);
    assert_eq!(
        incident.get("/affected?kind=build&status=open").await["total"],
        1
    );
    incident
        .post("affected", json!({"status": "cleaned"}), 200)
        .await;
    assert_eq!(
        incident.post("close", json!({}), 200).await["endedBy"],
        ADMIN_EMAIL
    );
    incident
        .post("affected", json!({"status": "open"}), 409)
        .await;

    let export = format!("/api/admin/{}/export", incident.path);
    let report = incident.gateway.admin.get(&export).await.expect(200).text();
    let rows: Vec<_> = report.lines().skip(1).collect();
    assert_eq!(rows.len(), 5);
    assert!(rows.iter().all(|it| it.contains("\"cleaned\"")), "{report}");
    assert!(
        report.contains(r#""Worm","build","'=shop-7","acme/shop""#),
        "{report}"
    );
}

#[tokio::test]
async fn a_withdrawal_unblocks_only_what_nothing_else_lists() {
    let gateway = Gateway::start().await;
    publish(&gateway, &["own", "shared", "manual", "typo"]);
    let build = gateway.ci_token("shop", json!({})).await;
    fetch(&build, "typo@1.0.0", 200).await;
    fetch(&gateway.downloader, "own@1.0.0", 200).await;
    let text = "own@*\nshared@1.0.0\nmanual@1.0.0\ntypo@1.0.0";
    let incident = Incident::of(&gateway, &import(&gateway, "First", text).await["incident"]);
    import(&gateway, "Second", "shared@1.0.0").await;
    let entry =
        json!({"ecosystem": "npm", "packageName": "manual", "version": "1.0.0", "reason": "bad"});
    gateway.create("malicious-packages", entry).await;
    let exported = get(&gateway, "manifests?kind=MalwareEntry").await;
    assert_eq!(exported["items"].as_array().unwrap().len(), 1);

    let typo = incident.get("/packages?search=typo").await;
    let typo = typo["items"][0]["id"].as_str().unwrap();
    let path = format!("/api/admin/malicious-packages/{typo}");
    gateway
        .admin
        .put(&path, json!({"reason": "x"}))
        .await
        .expect(409);
    gateway.delete("malicious-packages", typo).await;
    fetch(&build, "typo@1.0.0", 200).await;
    assert_eq!(incident.affected("build").await, [""; 0]);
    assert_eq!(incident.affected("person").await.len(), 1);

    let scopes = ["incidents:write", "malicious-packages:read"];
    let token = json!({"name": "script", "scopes": scopes, "expiresIn": "1h"});
    let token = gateway.admin.post("/api/admin/api-tokens", token).await;
    let script = gateway.caller(&token.expect(201).field("token"));
    for action in ["withdraw", "revoke-tokens"] {
        let path = format!("/api/admin/{}/{action}", incident.path);
        script.post(&path, json!({})).await.expect(403);
    }

    incident
        .post("withdraw", json!({"note": "A hoax"}), 200)
        .await;
    for (release, status) in [
        ("own@1.0.0", 200),
        ("shared@1.0.0", 403),
        ("manual@1.0.0", 403),
    ] {
        fetch(&build, release, status).await;
    }
    assert_eq!(
        lines(&incident.get("/packages").await["items"], &["status"]),
        ["withdrawn"; 3]
    );
    assert_eq!(
        get(&gateway, "exposure/alerts?status=open").await["total"],
        0
    );
    incident.post("reopen", json!({}), 409).await;
    assert_eq!(
        lines(
            &get(&gateway, "incidents?search=SHARED").await["items"],
            &["name"]
        ),
        ["Second", "First"]
    );

    for (request, field) in [
        (json!({"text": "npm:a@1.0.0"}), "name"),
        (json!({"name": "x", "text": "a@1.0.0"}), "text"),
        (json!({"text": " ", "dryRun": true}), "text"),
        (json!({"text": "{", "dryRun": true}), "text"),
    ] {
        let refusal = gateway.admin.post(IMPORT, request).await.expect(400);
        assert_eq!(refusal.field("field"), field);
    }
}

#[tokio::test]
async fn what_one_sync_reports_opens_one_incident_of_which_a_lead_sees_their_part() {
    let feeds = Feeds::with(&[record("GHSA-aaaa-bbbb-cccc", &[], "other")]);
    let gateway = feeds.gateway().await;
    publish(&gateway, &["ours", "theirs"]);
    let lead = gateway.person("lead@example.org", "developer").await;
    (gateway.create("teams", json!({"name": "web", "leadIds": [lead.id]}))).await;
    fetch(&lead.downloader, "ours@1.1.0", 200).await;
    fetch(&gateway.downloader, "theirs@1.0.0", 200).await;
    gateway.ledger("", 2).await;

    let names = [("MAL-1", "ours"), ("MAL-2", "theirs"), ("MAL-3", "unused")];
    feeds.put_osv(&names.map(|(id, name)| record(id, &[], name)));
    let sync = "/api/admin/malicious-packages/sync?full=true";
    gateway.admin.request("POST", sync).await.expect(202);
    let opened = wait_for("an incident", async || {
        get(&gateway, "incidents").await["items"].get(0).cloned()
    })
    .await;
    assert_eq!(
        lines(&json!([opened]), &["source", "listed", "entries"]),
        ["feed 2 0"]
    );
    Incident::of(&gateway, &opened)
        .post("withdraw", json!({}), 409)
        .await;
    let fields = [
        "advisory",
        "packageName",
        "versions",
        "otherPackages",
        "consumersTotal",
    ];
    let alerts = get(&gateway, "exposure/alerts").await["items"].take();
    assert_eq!(lines(&alerts, &fields), [r#"MAL-2 theirs ["1.0.0"] 1 2"#]);
    assert_eq!(alerts[0]["incidentId"], opened["id"]);

    let narrowed = lead
        .session
        .get("/api/admin/exposure/alerts")
        .await
        .expect(200);
    assert_eq!(
        lines(&narrowed.json()["items"], &fields),
        [r#"MAL-1 ours ["1.1.0"] 0 1"#]
    );
    assert!(!narrowed.text().contains("theirs"));
    let who = format!(
        "/api/admin/exposure?alertId={}",
        alerts[0]["id"].as_str().unwrap()
    );
    assert_eq!(gateway.admin.get(&who).await.expect(200).json()["total"], 2);
    assert_eq!(lead.session.get(&who).await.expect(200).json()["total"], 1);
}

#[tokio::test]
async fn the_command_imports_a_file_and_its_status_tells_of_lines_left_out() {
    let gateway = Gateway::start().await;
    let folder = Scratch::new("import");
    let list = "\u{feff}a@1.0.0\r\nb\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    fs::write(folder.path().join("list.txt"), list.collect::<Vec<_>>()).unwrap();
    for (arguments, status, said, listed) in [
        (
            &["--dry-run"][..],
            1,
            "line 2 not understood: b has no version",
            0,
        ),
        (
            &["--name", "Worm", "--all-versions"],
            0,
            "npm b *\nBlocked: 2",
            2,
        ),
    ] {
        let mut command = Command::new(built_program("package-gateway"));
        command.current_dir(folder.path()).env_clear();
        command.args(["import-malware", "list.txt", "--ecosystem", "npm"]);
        command.args(arguments).envs([
            ("PACKAGE_GATEWAY_URL", gateway.url("/").as_str()),
            ("PACKAGE_GATEWAY_EMAIL", ADMIN_EMAIL),
            ("PACKAGE_GATEWAY_PASSWORD", ADMIN_PASSWORD),
        ]);
        let output = command.output().await.unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(said),
            "{output:?}"
        );
        assert_eq!(get(&gateway, "malicious-packages").await["total"], listed);
    }
}
