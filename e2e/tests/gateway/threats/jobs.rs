//! The job queue, driven through the OSV sync.

use chrono::{DateTime, Utc};
use gateway_e2e::{Reply, eventually};

use super::*;

/// Stalls after 100 bytes, until the stand-in resumes.
fn slow_feed() -> Upstream {
    let feeds = Upstream::start();
    let archive = archive(&[record("MAL-1", "evil")]);
    feeds.put(ARCHIVE, Reply::ok(archive).stall_after(100));
    feeds
}

async fn runs(gateway: &Gateway) -> Vec<Value> {
    list(gateway, "job-runs?kind=osv-sync").await
}

fn states(runs: &[Value]) -> Vec<&str> {
    runs.iter().map(|run| text(&run["state"])).collect()
}

async fn downloads_begun(feeds: &Upstream, count: usize) {
    eventually("a download", async || feeds.hits(ARCHIVE) == count).await;
}

#[tokio::test]
async fn a_sync_runs_once_across_replicas_and_shows_its_progress() {
    let feeds = slow_feed();
    let first = syncing_from(&feeds).start().await;
    let second = first.replica().start().await;
    let run = wait_for("progress", async || {
        let run = runs(&second).await.pop();
        run.filter(|run| run["progress"]["done"] == 100)
    })
    .await;
    assert_eq!(run["progress"]["total"], feeds.reply(ARCHIVE).bytes().len());
    for replica in [&first, &second] {
        replica.admin.request("POST", SYNC_OSV).await.expect(409);
    }
    let job = format!("/api/admin/jobs/{}", text(&run["jobId"]));
    assert_eq!(second.admin.get(&job).await.field("state"), "running");
    second.admin.delete(&job).await.expect(409);
    let retry = format!("{job}/retry");
    second.admin.request("POST", &retry).await.expect(409);
    // By now the second replica has acted on its start-up schedules.
    eventually("the second replica's first poll", async || {
        let due = "SELECT count(*) FROM job_schedules WHERE next_run_at <= now()";
        first.database().sql(due).await.trim() == "0"
    })
    .await;

    feeds.resume();
    for replica in [&first, &second] {
        eventually("each replica to load the feed", async || {
            feed(replica, "osv-npm").await["state"] == "fresh"
        })
        .await;
    }
    succeeded(&first, "osv-sync").await;
    assert_eq!(states(&runs(&first).await), ["succeeded"]);
    assert_eq!(feeds.hits(ARCHIVE), 1);
}

#[tokio::test]
async fn another_replica_takes_over_from_one_that_stops_or_dies() {
    let feeds = slow_feed();
    let patient = syncing_from(&feeds).env("JOB_MAX_ATTEMPTS", "9");
    let mut stopping = patient.env("JOB_LEASE", "1h").start().await;
    downloads_begun(&feeds, 1).await;
    let mut dying = stopping.replica().env("JOB_LEASE", "5s").start().await;
    assert!(stopping.terminate().await.success());
    downloads_begun(&feeds, 2).await;
    dying.kill().await;

    feeds.resume();
    let survivor = dying.replica().env("JOB_LEASE", "1h").start().await;
    let job = succeeded(&survivor, "osv-sync").await;
    let runs = list(&survivor, &format!("job-runs?jobId={}", text(&job["id"]))).await;
    assert_eq!(states(&runs), ["succeeded", "abandoned", "interrupted"]);
    assert_ne!(runs[0]["replica"], runs[1]["replica"]);
    assert_eq!(job["attempts"], 2);
    assert_eq!(feed(&survivor, "osv-npm").await["records"], 1);
}

#[tokio::test]
async fn a_job_that_hangs_fails_and_makes_way_for_the_next() {
    let feeds = slow_feed();
    let gateway = syncing_from(&feeds).env("JOB_TIMEOUT", "1s").start().await;
    let job = ended(&gateway, "osv-sync").await;
    assert!(text(&job["error"]).contains("JOB_TIMEOUT"), "{job}");
    gateway.admin.request("POST", SYNC_OSV).await.expect(202);
}

#[tokio::test]
async fn a_failing_job_backs_off_then_waits_to_be_retried_or_discarded() {
    let feeds = Upstream::start();
    let gateway = syncing_from(&feeds)
        .env("JOB_MAX_ATTEMPTS", "2")
        .env("JOB_RETRY_DELAY", "2s")
        .start()
        .await;
    let admin = &gateway.admin;
    let job = ended(&gateway, "osv-sync").await;
    assert!(text(&job["error"]).contains("404"), "{job}");
    assert_eq!(
        list(&gateway, "jobs?state=failed").await,
        std::slice::from_ref(&job)
    );
    let queues = list(&gateway, "jobs/queues").await;
    assert_eq!(
        (&queues[0]["name"], &queues[0]["failed"]),
        (&json!("feeds"), &json!(1))
    );

    let page = admin.get("/api/admin/job-runs?state=failed&limit=1").await;
    let older = format!("job-runs?state=failed&cursor={}", page.field("nextCursor"));
    let (first, second) = (&list(&gateway, &older).await[0], &page.json()["items"][0]);
    assert_eq!([&first["attempt"], &second["attempt"]], [1, 2]);
    let time = |value| text(value).parse::<DateTime<Utc>>().unwrap();
    let waited = time(&second["startedAt"]) - time(&first["finishedAt"]);
    assert!(waited.num_seconds() >= 2, "{waited}");

    feeds.put(ARCHIVE, archive(&[record("MAL-1", "evil")]));
    let path = format!("/api/admin/jobs/{}", text(&job["id"]));
    let retry = format!("{path}/retry");
    admin.request("POST", &retry).await.expect(200);
    assert_eq!(succeeded(&gateway, "osv-sync").await["id"], job["id"]);
    admin.delete(&path).await.expect(204);
    admin.get(&path).await.expect(404);
    assert_eq!(
        states(&runs(&gateway).await),
        ["succeeded", "failed", "failed"]
    );
    let audit = list(&gateway, "audit-events?feature=jobs").await;
    let audit: Vec<_> = audit.iter().map(|event| text(&event["type"])).collect();
    assert_eq!(audit, ["job.discarded", "job.retried"]);

    let off = admin
        .request("POST", "/api/admin/epss/sync")
        .await
        .expect(409);
    assert!(off.field("error").contains("EPSS_URL"));
    let unknown = admin.post("/api/admin/jobs", json!({"kind": "laundry"}));
    assert!(
        unknown
            .await
            .expect(400)
            .field("error")
            .contains("osv-sync")
    );
}

#[tokio::test]
async fn a_request_cuts_a_backoff_short_and_a_paused_schedule_queues_nothing() {
    let feeds = Upstream::start();
    let mut gateway = syncing_from(&feeds)
        .env("JOB_MAX_ATTEMPTS", "2")
        .env("JOB_RETRY_DELAY", "1h")
        .start()
        .await;
    eventually("a failure", async || {
        states(&runs(&gateway).await) == ["failed"]
    })
    .await;
    feeds.put(ARCHIVE, archive(&[record("MAL-1", "evil")]));
    assert_eq!(sync(&gateway, SYNC_OSV).await["state"], "succeeded");

    let pause = |paused: bool| json!({"paused": paused});
    gateway
        .update("jobs/schedules", "osv-sync", pause(true))
        .await;
    succeeded(&gateway, "retention").await;
    gateway.restart().await;
    eventually("the schedules to run after the restart", async || {
        list(&gateway, "jobs?kind=retention").await.len() == 2
    })
    .await;
    assert_eq!(list(&gateway, "jobs?kind=osv-sync").await.len(), 1);
    let schedules = list(&gateway, "jobs/schedules").await;
    let schedule = schedules
        .iter()
        .find(|it| it["kind"] == "osv-sync")
        .unwrap();
    assert_eq!(
        (&schedule["every"], &schedule["nextRunAt"]),
        (&json!("30m"), &Value::Null)
    );

    gateway
        .update("jobs/schedules", "osv-sync", pause(false))
        .await;
    eventually("the resumed schedule", async || {
        list(&gateway, "jobs?kind=osv-sync").await.len() == 2
    })
    .await;
}

#[tokio::test]
async fn retention_removes_only_what_is_older_than_its_setting() {
    let gateway = Gateway::builder()
        .env("AUDIT_RETENTION", "10d")
        .start()
        .await;
    let old_job = succeeded(&gateway, "retention").await;
    publish(&gateway, &["any"]);
    download(&gateway, "any", "1.0.0").await;
    gateway.ledger("", 1).await;
    for name in ["old", "recent"] {
        let rule = json!({"conditions": {"packages": [{"name": name}]}});
        gateway.policy(name, rule).await;
    }
    let age = "
        UPDATE audit_events SET at = now() - interval '11 days' WHERE target = 'old';
        UPDATE audit_events SET at = now() - interval '9 days' WHERE target = 'recent';
        UPDATE jobs SET finished_at = now() - interval '31 days';
        UPDATE job_runs SET finished_at = now() - interval '31 days';
        CREATE TABLE ledger_runs_20200106 PARTITION OF ledger_runs
            FOR VALUES FROM ('2020-01-06Z') TO ('2020-01-13Z');
        INSERT INTO ledger_runs
        SELECT '2020-01-07Z', facet_id, caller_id, count, '{2020-01-07Z}',
            ARRAY[gen_random_uuid()], outcome_ids
        FROM ledger_runs";
    gateway.database().sql(age).await;
    assert_eq!(list(&gateway, "decision-ledger").await.len(), 2);

    gateway.create("jobs", json!({"kind": "retention"})).await;
    assert_ne!(succeeded(&gateway, "retention").await["id"], old_job["id"]);
    for path in [
        "jobs",
        "job-runs",
        "decision-ledger",
        "audit-events?target=recent",
    ] {
        assert_eq!(list(&gateway, path).await.len(), 1, "{path}");
    }
    assert!(list(&gateway, "audit-events?target=old").await.is_empty());
}
