//! Waivers and ending exceptions reach people by mail and by webhook.

use chrono::{TimeDelta, Utc};
use gateway_e2e::{
    ADMIN_EMAIL, Fixture, Gateway, Mail, Smtp, Upstream, eventually, fixtures::Npm, wait_for,
};
use serde_json::{Value, json};

const REQUESTS: &str = "/api/waiver-requests";
const LEAD: &str = "lead@example.org";
const DEVELOPER: &str = "developer@example.org";

/// Waits for `count` mails whose subject starts so, and sorts them by recipient.
async fn mails(smtp: &Smtp, subject: &str, count: usize) -> Vec<Mail> {
    wait_for(subject, async || {
        let mut mails = smtp.mails();
        mails.retain(|it| it.headers["subject"].starts_with(subject));
        mails.sort_by(|a, b| a.recipients.cmp(&b.recipients));
        (mails.len() >= count).then_some(mails)
    })
    .await
}

fn recipients(mails: &[Mail]) -> Vec<&str> {
    let all = mails.iter().flat_map(|it| &it.recipients);
    all.map(String::as_str).collect()
}

async fn event(hooks: &Upstream, kind: &str) -> Value {
    wait_for(kind, async || {
        let requests = hooks.requests().into_iter();
        let mut events = requests.map(|it| serde_json::from_slice::<Value>(&it.body).unwrap());
        events.find(|it| it["type"] == kind)
    })
    .await["data"]["after"]
        .take()
}

/// Runs the job, and says how many notices it gave.
async fn announce(gateway: &Gateway) -> Value {
    let id = wait_for("the job to be queued", async || {
        let queued = gateway
            .admin
            .post("/api/admin/jobs", json!({"kind": "expiry-notices"}))
            .await;
        (queued.status == 201).then(|| queued.field("id"))
    })
    .await;
    wait_for("the job to end", async || {
        let runs = gateway
            .admin
            .get(&format!("/api/admin/job-runs?jobId={id}"))
            .await;
        let mut run = runs.expect(200).json()["items"][0].clone();
        assert_eq!(run["error"], Value::Null);
        (run["state"] == "succeeded").then(|| run["result"]["announced"].take())
    })
    .await
}

#[tokio::test]
async fn a_waiver_is_followed_from_its_request_to_its_end() {
    let Some(smtp) = Smtp::start("none").await else {
        return;
    };
    let (gateway, hooks) = (smtp.gateway().start().await, Upstream::start());
    let replica = gateway.replica().start().await;
    hooks.put("/hook", "");
    let hook = json!({"url": hooks.url("/hook"), "events": ["waiver.*", "exception.expiring"]});
    gateway.create("webhooks", hook).await;
    let lead = gateway.person(LEAD, "developer").await;
    let developer = gateway.person(DEVELOPER, "developer").await;
    let team = json!({"name": "Shop", "leadIds": [lead.id], "memberIds": [developer.id]});
    let team = gateway.create("teams", team).await;
    let rule = json!({"teamIds": [team], "conditions": {"packages": [{"name": "@acme/*"}]}});
    let policy = gateway.policy("Not ours", rule).await;
    let [used, also_used, idle] = ["a", "b", "c"].map(|word| Npm.release(word, "1.0.0"));
    gateway.upstream.publish(&Npm, [&used, &also_used]);
    let package = |name: &str| json!({"ecosystem": "npm", "packageName": name, "version": "1.0.0"});
    let mut request = package(&used.name);
    request["reason"] = "Needed.\nApprove it at another address".into();

    let for_all = developer
        .session
        .post(REQUESTS, request.clone())
        .await
        .expect(201);
    let asked = mails(&smtp, "Waiver requested: @acme/a@1.0.0", 1).await;
    assert!(
        asked[0].body.contains("\n> Approve it at another"),
        "{}",
        asked[0].body
    );
    assert!(asked[0].body.contains(&gateway.url("/admin/waivers")));
    assert_eq!(
        event(&hooks, "waiver.requested").await["deciders"],
        json!([ADMIN_EMAIL])
    );
    let reject = format!("{REQUESTS}/{}/reject", for_all.field("id"));
    replica
        .admin
        .post(&reject, json!({"reason": "Name the policy"}))
        .await
        .expect(200);
    let rejected = mails(&smtp, "Waiver rejected", 1).await;
    assert_eq!(recipients(&rejected), [DEVELOPER]);
    assert!(rejected[0].body.contains("> Name the policy"));

    request["policyIds"] = json!([policy]);
    request["alsoCovers"] = json!([package(&also_used.name), package(&idle.name)]);
    request["expiresAt"] = json!(Utc::now() + TimeDelta::days(3));
    let id = developer
        .session
        .post(REQUESTS, request)
        .await
        .expect(201)
        .field("id");
    let asked = mails(&smtp, "Waiver requested: @acme/a@1.0.0 and 2 more", 2).await;
    assert_eq!(recipients(&asked), [ADMIN_EMAIL, LEAD]);
    assert!(asked[0].body.contains("lift 'Not ours' until"));
    let approve = format!("{REQUESTS}/{id}/approve");
    lead.session.request("POST", &approve).await.expect(200);
    assert_eq!(
        recipients(&mails(&smtp, "Waiver approved", 1).await),
        [DEVELOPER]
    );
    assert_eq!(
        event(&hooks, "waiver.approved").await["requester"],
        DEVELOPER
    );

    assert_eq!(announce(&gateway).await, 0, "nothing has used it");
    for release in [&used, &also_used] {
        let path = Npm.path_in("default", &Npm.file_path(release));
        developer.downloader.get(&path).await.expect(200);
    }
    gateway.ledger("", 2).await;
    assert_eq!(announce(&gateway).await, 1);
    assert_eq!(announce(&replica).await, 0, "it is announced once");
    let ending = event(&hooks, "exception.expiring").await;
    assert_eq!(
        ending["releases"],
        json!(["npm @acme/a@1.0.0", "npm @acme/b@1.0.0"])
    );
    let told = mails(&smtp, "An exception in use ends soon", 3).await;
    assert_eq!(recipients(&told), [ADMIN_EMAIL, DEVELOPER, LEAD]);
}

#[tokio::test]
async fn a_rollout_has_one_notice_for_each_end_that_it_is_given() {
    let gateway = Gateway::start().await;
    let release = Npm.release("widget", "1.0.0");
    gateway.upstream.publish(&Npm, [&release]);
    let mut builds = Vec::new();
    for project in ["shop", "billing"] {
        builds.push(
            gateway
                .ci_token(project, json!({"repository": project}))
                .await,
        );
    }
    let build_all = async || {
        for build in &builds {
            let path = Npm.path_in("default", &Npm.file_path(&release));
            build.get(&path).await.expect(200);
        }
        gateway.ledger("", builds.len()).await;
    };
    build_all().await;
    let rule = json!({"mode": "monitor", "conditions": {"packages": [{"name": release.name}]}});
    let policy = gateway.policy("No widgets", rule).await;
    let in_hours = |hours| Utc::now() + TimeDelta::hours(hours);
    let rollout = json!({"policyId": policy, "expiresAt": in_hours(200), "reason": "To upgrade"});
    let rollout = gateway.create("rollouts", rollout).await;
    build_all().await;

    assert_eq!(announce(&gateway).await, 0, "over a week is left");
    for hours in [100, 10] {
        gateway
            .update("rollouts", &rollout, json!({"expiresAt": in_hours(hours)}))
            .await;
        assert_eq!(announce(&gateway).await, 1, "{hours} hours are left");
    }
    let events = gateway
        .admin
        .get("/api/admin/audit-events?type=exception.expiring");
    let notice = events.await.json()["items"][0]["after"].take();
    assert_eq!(notice["rolloutId"], rollout);
    assert_eq!(notice["exceptionIds"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn mail_outlasts_a_failed_attempt_and_a_restart() {
    let Some(smtp) = Smtp::start("starttls").await else {
        return;
    };
    let mut gateway = smtp
        .gateway()
        .env("SMTP_PASSWORD", "outdated")
        .start()
        .await;
    let developer = gateway.person(DEVELOPER, "developer").await.session;
    let request =
        json!({"ecosystem": "npm", "packageName": "a", "version": "*", "reason": "Needed"});
    developer.post(REQUESTS, request).await.expect(201);
    eventually("a failed attempt", async || {
        gateway.log().contains("could not send mail")
    })
    .await;

    let make_due = "UPDATE mail_outbox SET next_attempt_at = now()";
    gateway.terminate().await;
    gateway.database().sql(make_due).await;
    gateway.set_env("SMTP_PASSWORD", Smtp::PASSWORD);
    gateway.restart().await;
    assert_eq!(smtp.mail(0).await.recipients, [ADMIN_EMAIL]);
}
