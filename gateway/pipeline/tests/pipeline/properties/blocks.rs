//! A block means no bytes, no cache read, no upstream file request, and a ledger row.

use crate::harness::*;

#[tokio::test]
async fn every_form_of_request_is_judged_and_recorded() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [cached, uncached] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&cached, &uncached]);
        assert_eq!(main.serves(&cached).await, "MISS");
        assert_eq!(main.serves(&cached).await, "HIT");

        let conditions = json!({"packages": [{"name": cached.name}]});
        let policy = scene.policy("no-widgets", json!({"conditions": conditions}));
        main.upstream().forget_requests();
        for release in [&cached, &uncached] {
            let get = || main.download(release);
            let requests = [
                get(),
                main.request("HEAD", &scene.fixture.file_path(release)),
                get().header("range", "bytes=0-9"),
                get().header("if-none-match", "*"),
                get().header("if-modified-since", "Fri, 01 Jan 2100 00:00:00 GMT"),
            ];
            let count = requests.len();
            for request in requests {
                let answer = request.await.expect(403);
                assert!(answer.text().contains("no-widgets"), "{answer:?}");
            }
            assert_eq!(main.file_requests(release), 0);
            for entry in main.recorded("BLOCK", release, count).await {
                assert_eq!((entry.policy_id, entry.status), (Some(policy), 403));
            }
        }

        scene.delete(policy);
        assert_eq!(main.serves(&cached).await, "HIT");
        main.recorded("ALLOW", &cached, 3).await;
    })
    .await;
}

#[tokio::test]
async fn nothing_but_its_own_entry_lifts_a_malware_block() {
    each_ecosystem(Options::CACHE, async |scene| {
        let [clean, infected] = scene.releases("widget", ["1.0.0", "1.1.0"]);
        let main = scene.public("main", &[&clean, &infected]);
        main.serves(&infected).await;
        assert_eq!(main.serves(&infected).await, "HIT");
        scene.set_malware(&[&infected]);
        scene.exception(&infected, json!({}));
        let allow = json!({"decision": "ALLOW", "priority": 1, "conditions": only(&infected)});
        scene.policy("trusted", allow);
        // Reading a licence out of the archive must not fetch known malware either.
        scene.policy(
            "licences",
            json!({"conditions": {"licenses": {"deny": ["SSPL-1.0"]}}}),
        );
        main.upstream().forget_requests();

        main.refuses(&infected, "steals-secrets").await;
        main.serves(&clean).await;
        assert_eq!(main.offered(&clean.name).await, versions(&[&clean]));
        assert_eq!(main.check(&clean.name).await[&infected.version], "blocked");
        assert_eq!(main.file_requests(&infected), 0);
        let uncached = scene.public("uncached", &[&clean, &infected]);
        uncached.refuses(&infected, "steals-secrets").await;
        assert_eq!(
            uncached.check(&clean.name).await[&infected.version],
            "blocked"
        );
        assert_eq!(uncached.file_requests(&infected), 0);
        main.recorded("BLOCK", &infected, 1).await;

        scene.set_malware(&[]);
        main.serves(&infected).await;
    })
    .await;
}
