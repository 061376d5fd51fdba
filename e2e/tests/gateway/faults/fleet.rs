//! Two replicas with traffic on each, and the reckoning at the end.

use std::collections::HashSet;

use gateway_e2e::{
    Caller, Database, Gateway, GatewayBuilder, Release, Tarball, Upstream, eventually,
    fixtures::{self, Npm},
};
use serde_json::{Value, json};

use super::traffic::{File, Traffic};

pub struct Replica {
    pub traffic: Traffic,
    pub gateway: Gateway,
}

pub struct Fleet {
    /// Has the artifact cache on.
    pub caching: Replica,
    /// Fetches every file from the registry.
    pub streaming: Replica,
    pub upstream: Upstream,
    database: Database,
}

impl Fleet {
    pub async fn start(builder: GatewayBuilder) -> Self {
        Self::on(Database::create().await, builder.clone(), builder).await
    }

    /// Starts both at once on the empty `database`, and waits for steady traffic.
    pub async fn on(
        database: Database,
        caching: GatewayBuilder,
        streaming: GatewayBuilder,
    ) -> Self {
        let upstream = Upstream::start();
        let start = |it: GatewayBuilder| it.database(database.clone()).upstream(&upstream).start();
        let (caching, streaming) = tokio::join!(start(caching.cache()), start(streaming));

        let files = stock(&upstream);
        let rule = json!({"conditions": {"packages": [{"name": "*", "versions": "1.6.6"}]}});
        caching.policy("known-bad", rule).await;
        // A write makes the other replica reload before it answers.
        let token = streaming.ci_token("traffic", json!({})).await;
        let [caching, streaming] = [caching, streaming].map(|gateway| Replica {
            traffic: Traffic::start(&gateway.caller(token.token()), files.clone()),
            gateway,
        });
        let fleet = Self {
            caching,
            streaming,
            upstream,
            database,
        };
        fleet.round().await;
        fleet
    }

    pub fn replicas(&self) -> [&Replica; 2] {
        [&self.caching, &self.streaming]
    }

    /// Waits until each replica has been asked for every file once more.
    pub async fn round(&self) {
        tokio::join!(self.caching.traffic.round(), self.streaming.traffic.round());
    }

    /// Shows that both replicas still follow the database, and that their API works.
    pub async fn expect_a_new_policy_to_spread(&self, name: &str) {
        let release = Release::new(name, "1.0.0");
        let policy = json!({
            "name": name, "decision": "BLOCK", "conditions": {"packages": [{"name": name}]},
        });
        eventually("the API to take a policy", async || {
            let admin = &self.caching.gateway.admin;
            admin
                .post("/api/admin/policies", policy.clone())
                .await
                .status
                != 503
        })
        .await;
        for Replica { gateway, .. } in self.replicas() {
            let is_blocked =
                async || gateway.download(&Npm, "default", &release).await.status == 403;
            eventually("the policy to arrive", is_blocked).await;
        }
    }

    /// Expects the ledger to hold one entry for each decision that a client was told of.
    pub async fn finish(self) {
        tokio::join!(
            self.caching.traffic.steady(),
            self.streaming.traffic.steady()
        );
        let (mut expected, mut unanswered) = (HashSet::new(), 0);
        for replica in self.replicas() {
            let tally = replica.traffic.finish().await;
            assert_eq!(tally.violations, [""; 0]);
            expected.extend(tally.entries);
            unanswered += tally.unanswered;
        }
        for mut replica in [self.caching, self.streaming] {
            replica.reaches("gateway_ledger_spool_bytes", 0.0).await;
            // After a stop, nothing can still be on its way.
            assert!(replica.gateway.terminate().await.success());
            assert!(!replica.gateway.log().contains("panicked"));
        }

        // A transfer that is cut for changed content has a second entry, of which no client is told.
        let query = "SELECT id, decision, status FROM ledger_entries
                     WHERE token_name LIKE 'traffic%' AND (decision, status) <> ('BLOCK', 200)";
        let stored = self.database.sql(query).await;
        let strays: Vec<_> = stored.lines().filter(|it| !expected.remove(*it)).collect();
        assert!(strays.len() <= unanswered, "twice or unasked: {strays:?}");
        assert!(expected.is_empty(), "missing: {expected:?}");
    }
}

impl Replica {
    /// A caller whose downloads are reckoned with the traffic's.
    pub async fn traffic_token(&self, metadata: Value) -> Caller {
        self.gateway.ci_token("traffic-extra", metadata).await
    }

    pub async fn reaches(&self, series: &str, value: f64) {
        let has_reached = async || self.gateway.metric(series).await == Some(value);
        eventually(&format!("{series} to be {value}"), has_reached).await;
    }

    pub async fn logs(&self, text: &str) {
        let is_logged = async || self.gateway.log().contains(text);
        eventually(&format!("{text:?} in the log"), is_logged).await;
    }

    pub async fn expect_green_probes(&self) {
        for probe in ["/healthz", "/readyz"] {
            self.gateway.anonymous.get(probe).await.expect(200);
        }
    }

    /// Expects `work` to raise the most memory that the process has ever held by less than this.
    pub async fn within_memory(&self, megabytes: u64, work: impl Future<Output = ()>) {
        let before = self.gateway.peak_resident_bytes();
        work.await;
        // The kernel counts pages loosely, so the peak can fall a little.
        let growth = self.gateway.peak_resident_bytes().saturating_sub(before) >> 20;
        assert!(growth < megabytes, "it took {growth} MB more");
    }
}

/// An allowed and a blocked file in each ecosystem, and one that takes several reads.
fn stock(upstream: &Upstream) -> Vec<File> {
    let mut files = Vec::new();
    for &fixture in fixtures::ALL {
        let releases = ["1.0.0", "1.6.6"].map(|version| fixture.release("widget", version));
        upstream.publish(fixture, &releases);
        files.extend(
            releases
                .iter()
                .zip([true, false])
                .map(|(release, is_allowed)| File {
                    path: fixture.path_in("default", &fixture.file_path(release)),
                    bytes: is_allowed.then(|| fixture.archive(release).into()),
                }),
        );
    }
    let large = Tarball::publish(upstream, "large", 300_000);
    files.push(File {
        path: large.path_in("default"),
        bytes: Some(large.bytes()),
    });
    files
}
