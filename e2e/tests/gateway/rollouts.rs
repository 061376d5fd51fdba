//! Enforcing a policy while each project keeps what it already uses.

use chrono::{Days, Utc};
use gateway_e2e::{Caller, Fixture, Gateway, Release, eventually, fixtures::Npm};
use serde_json::{Value, json};

const ROLLOUTS: &str = "/api/admin/rollouts";

struct Scene {
    gateway: Gateway,
    /// Matches every version of `widget`, and only monitors.
    policy: String,
    releases: [Release; 3],
}

impl Scene {
    async fn start() -> Self {
        let gateway = Gateway::builder().cache().start().await;
        let releases = ["1.0.0", "1.1.0", "1.2.0"].map(|it| Release::new("widget", it));
        gateway.upstream.publish(&Npm, releases.each_ref());
        let fields = json!({"mode": "monitor", "conditions": {"packages": [{"name": "widget"}]}});
        Self {
            policy: gateway.policy("no-widget", fields).await,
            gateway,
            releases,
        }
    }

    /// Its id, and its key.
    async fn account(&self, name: &str) -> (String, Caller) {
        let path = "/api/admin/service-accounts";
        let created = self.gateway.admin.post(path, json!({"name": name})).await;
        let key = self.gateway.caller(&created.field("key"));
        (created.field("id"), key)
    }

    async fn build(&self, key: &Caller, metadata: Value) -> Caller {
        let request = json!({"name": "job", "expiresIn": "1h", "metadata": metadata});
        let minted = key.post("/api/admin/ci-tokens", request).await.expect(201);
        self.gateway.caller(&minted.field("token"))
    }

    async fn status(&self, caller: &Caller, release: usize) -> u16 {
        let path = Npm.path_in("default", &Npm.file_path(&self.releases[release]));
        caller.get(&path).await.status
    }

    /// The positions of the releases that `caller` is served.
    async fn served(&self, caller: &Caller) -> Vec<usize> {
        let mut served = Vec::new();
        for release in 0..self.releases.len() {
            let status = self.status(caller, release).await;
            assert!([200, 403].contains(&status), "{status}");
            served.extend((status == 200).then_some(release));
        }
        served
    }

    fn request(&self) -> Value {
        let expires_at = Utc::now() + Days::new(30);
        json!({"policyId": self.policy, "expiresAt": expires_at, "reason": "time to upgrade"})
    }

    async fn rows(&self, path: &str, fields: &[&str]) -> Value {
        let page = self.gateway.admin.get(path).await.expect(200).json();
        columns(&page["items"], fields)
    }
}

fn columns(items: &Value, fields: &[&str]) -> Value {
    let row = |item: &Value| fields.iter().map(|it| item[it].clone()).collect::<Value>();
    items.as_array().unwrap().iter().map(row).collect()
}

fn of(project: &str) -> Value {
    json!({"repository": project})
}

#[tokio::test]
async fn projects_and_their_people_keep_only_what_they_used() {
    let scene = Scene::start().await;
    let (gateway, admin) = (&scene.gateway, &scene.gateway.admin);
    let ((ci_id, ci), (_, other)) = (scene.account("ci").await, scene.account("other").await);
    let member = gateway.person("member@example.com", "developer").await;
    let outsider = gateway.person("outsider@example.com", "developer").await;
    let team = json!({"name": "Web", "memberIds": [ci_id, member.id]});
    let team = gateway.create("teams", team).await;
    let shop = scene.build(&ci, of("acme/shop")).await;
    let web = scene.build(&ci, of("acme/web")).await;
    let nameless = scene.build(&ci, json!({})).await;
    let (member, outsider) = (member.downloader, outsider.downloader);
    assert_eq!(scene.served(&shop).await, [0, 1, 2]);
    for caller in [&web, &nameless, &member, &outsider] {
        assert_eq!(scene.status(caller, 0).await, 200);
    }
    let malware = json!({"ecosystem": "npm", "packageName": "widget", "version": "1.2.0", "reason": "a test"});
    let malware = gateway.create("malicious-packages", malware).await;

    let preview = json!({"policyId": scene.policy});
    let preview = admin.post(&format!("{ROLLOUTS}/preview"), preview).await;
    let started = admin.post(ROLLOUTS, scene.request()).await.expect(201);
    let (path, plan) = (
        format!("{ROLLOUTS}/{}", started.field("id")),
        &started.json()["plan"],
    );
    assert_eq!(preview.json(), *plan);
    assert_eq!([&plan["projects"], &plan["versions"]], [2, 2]);
    assert_eq!(
        columns(&plan["notKept"], &["actor", "cause"]),
        json!([["ci", "noProject"], ["outsider@example.com", "noTeam"]])
    );
    admin.post(ROLLOUTS, scene.request()).await.expect(409);

    gateway.delete("malicious-packages", &malware).await;
    let newcomer = scene.build(&ci, of("acme/new")).await;
    let impostor = scene.build(&other, of("acme/shop")).await;
    assert_eq!(scene.served(&shop).await, [0, 1]);
    assert_eq!(scene.served(&web).await, [0]);
    assert_eq!(scene.served(&member).await, [0, 1]);
    for caller in [&newcomer, &impostor, &nameless, &outsider] {
        assert!(scene.served(caller).await.is_empty());
    }

    let fields = ["project", "serviceAccounts", "versions", "inUse"];
    assert_eq!(
        scene.rows(&format!("{path}/projects"), &fields).await,
        json!([["acme/shop", ["ci"], 2, 2], ["acme/web", ["ci"], 1, 1]])
    );
    let fields = ["name", "projects", "versions"];
    let teams = scene.rows(&format!("{path}/teams"), &fields).await;
    assert_eq!(teams, json!([["Web", 2, 2]]));
    assert_eq!(scene.rows("/api/admin/exceptions", &[]).await, json!([]));
    let listed = format!("/api/admin/exceptions?rolloutId={}", started.field("id"));
    let kept = scene.rows(&listed, &["id"]).await;
    assert_eq!(kept.as_array().unwrap().len(), 5);
    let one = format!("/api/admin/exceptions/{}", kept[0][0].as_str().unwrap());
    admin.put(&one, json!({"version": "*"})).await.expect(409);
    admin.delete(&one).await.expect(409);
    let refused = admin.delete(&format!("/api/admin/teams/{team}")).await;
    assert!(refused.expect(409).text().contains("the rollout of"));
    let exported = admin.get("/api/admin/manifests").await.expect(200).text();
    assert!(!exported.contains("time to upgrade"));

    let drop = || admin.delete(&format!("{path}/projects?project=acme/shop"));
    drop().await.expect(204);
    drop().await.expect(404);
    assert!(scene.served(&shop).await.is_empty());
    assert_eq!(scene.served(&member).await, [0]);
    for (expires_at, status) in [(Utc::now(), 403), (Utc::now() + Days::new(1), 200)] {
        let change = json!({"expiresAt": expires_at});
        admin.put(&path, change).await.expect(200);
        assert_eq!(scene.status(&web, 0).await, status);
        assert_eq!(scene.status(&member, 0).await, status);
    }
    admin.delete(&path).await.expect(204);
    assert_eq!(scene.status(&web, 0).await, 403);
    let audit = "/api/admin/audit-events?feature=rollouts";
    assert_eq!(scene.rows(audit, &[]).await.as_array().unwrap().len(), 5);
}

#[tokio::test]
async fn lockfiles_are_kept_before_the_policy_is_enforced() {
    let scene = Scene::start().await;
    let (gateway, admin) = (&scene.gateway, &scene.gateway.admin);
    let replica = gateway.replica().start().await;
    let ((ci_id, ci), (_, second)) = (scene.account("ci").await, scene.account("second").await);
    let team = json!({"name": "Web", "memberIds": [ci_id]});
    gateway.create("teams", team).await;
    let owned = "UPDATE policies SET managed_by = 'Policy infra/no-widget'";
    gateway.database().sql(owned).await;
    let mut request = scene.request();
    request["fromLedger"] = json!(false);
    let refused = admin.post(ROLLOUTS, request.clone()).await.expect(400);
    assert_eq!(refused.field("field"), "enforce");
    request["enforce"] = json!(false);
    let id = admin.post(ROLLOUTS, request).await.expect(201).field("id");

    let upload = |query: &str, version: &str| {
        let packages = json!({"node_modules/widget": {"version": version}});
        let lockfile = json!({"lockfileVersion": 3, "packages": packages});
        let path = format!("{ROLLOUTS}/{id}/lockfiles?filename=package-lock.json&{query}");
        admin.request("POST", &path).body(lockfile.to_string())
    };
    for (query, field) in [
        ("project=acme/shop", "serviceAccount"),
        ("project=acme/shop&serviceAccount=nobody", "serviceAccount"),
        ("project=acme/*&serviceAccount=ci", "project"),
    ] {
        let refused = upload(query, "1.0.0").await.expect(400);
        assert_eq!(refused.field("field"), field);
    }
    for (query, version, added) in [
        ("project=acme/shop&serviceAccount=ci", "1.0.0", 1),
        ("project=acme/shop&serviceAccount=ci", "1.0.0", 0),
        ("project=acme/web&serviceAccount=ci", "1.0.0", 1),
        ("project=acme/shop&serviceAccount=second", "1.1.0", 1),
    ] {
        let kept = upload(query, version).await.expect(200).json();
        assert_eq!(kept["added"], added, "{query}");
    }
    let impostor = scene.build(&second, of("acme/web")).await;
    assert_eq!(scene.status(&impostor, 0).await, 200);
    let kept = upload("project=acme/web", "1.0.0").await.expect(200).json();
    assert_eq!(kept["serviceAccounts"], json!(["ci"]));
    let released = "UPDATE policies SET managed_by = NULL";
    gateway.database().sql(released).await;
    let enforce = json!({"mode": "enforce"});
    gateway.update("policies", &scene.policy, enforce).await;

    for key in [&ci, &second] {
        let shop = scene.build(key, of("acme/shop")).await;
        assert_eq!(scene.served(&shop).await, [0, 1]);
    }
    let web = scene.build(&ci, of("acme/web")).await;
    let web = replica.caller(web.token());
    eventually("the other replica", async || {
        scene.served(&web).await == [0]
    })
    .await;

    gateway.delete("policies", &scene.policy).await;
    assert_eq!(scene.rows(ROLLOUTS, &[]).await, json!([]));
    let left = gateway.database().sql("SELECT count(*) FROM exceptions");
    assert_eq!(left.await.trim(), "0");
}

#[tokio::test]
async fn an_exception_that_could_lift_nothing_is_refused() {
    let scene = Scene::start().await;
    let (gateway, admin) = (&scene.gateway, &scene.gateway.admin);
    let expires_at = Utc::now() + Days::new(1);
    let earlier = gateway
        .exception(&Npm, &scene.releases[0], expires_at)
        .await;
    let package = json!({"ecosystem": "npm", "packageName": "widget", "version": "1.0.0"});
    let with = |fields: &Value| {
        let mut record = package.clone();
        record["reason"] = json!("a test");
        let fields = fields.as_object().unwrap().clone();
        record.as_object_mut().unwrap().extend(fields);
        record
    };
    gateway.create("malicious-packages", with(&json!({}))).await;
    for (mut fields, field) in [
        (json!({}), "version"),
        (
            json!({"ecosystem": "rubygems", "version": "2.x"}),
            "version",
        ),
        (
            json!({"version": "*", "projects": ["acme/*"]}),
            "projects[0]",
        ),
        (
            json!({"version": "*", "projects": ["a"], "peopleOnly": true}),
            "peopleOnly",
        ),
        (
            json!({"version": "*", "serviceAccountIds": [earlier]}),
            "serviceAccountIds[0]",
        ),
        (json!({"version": "*", "rolloutId": earlier}), "rolloutId"),
    ] {
        fields["expiresAt"] = json!(expires_at);
        let refused = admin.post("/api/admin/exceptions", with(&fields)).await;
        assert_eq!(refused.expect(400).field("field"), field);
    }
    let approval = json!({"packages": [package], "expiresAt": expires_at, "reason": "a test"});
    let approvals = format!("/api/admin/monitor/{}/approvals", scene.policy);
    let refused = admin.post(&approvals, approval).await.expect(400);
    assert!(refused.text().contains("known malware"));
    let ended = json!({"expiresAt": Utc::now()});
    gateway.update("exceptions", &earlier, ended).await;
}
