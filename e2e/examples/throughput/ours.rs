//! The gateway under measurement, with its database.

use std::path::Path;

use gateway_e2e::{Gateway, Postgres, eventually, generated_feeds};
use serde_json::json;

use crate::{
    cgroup::MemoryLimit, load::Target, process::AS_SERVER, registry::Registry, rules::RuleSet,
};

pub struct Ours {
    pub title: &'static str,
    pub gateway: Gateway,
    pub target: Target,
    pub postgres: Postgres,
}

/// Totals since the start.
pub struct Counts {
    pub hits: f64,
    pub downloads: f64,
}

impl Ours {
    pub async fn start(
        program: &Path,
        registry: &Registry,
        feeds: &Path,
        rules: RuleSet,
        limit: Option<&MemoryLimit>,
    ) -> Self {
        let mut wrapper = limit.map(MemoryLimit::wrapper).unwrap_or_default();
        wrapper.extend(AS_SERVER.map(String::from));
        let postgres = Postgres::start_durable().await;
        let feed = |file| format!("file://{}", feeds.join(file).display());
        let gateway = Gateway::builder()
            .program(program.to_owned())
            .wrapped_in(wrapper)
            .database(postgres.create_database().await)
            .upstream(&registry.0)
            .cache()
            .env("ARTIFACT_CACHE_MAX_SIZE_GB", "4")
            .env("OSV_URL", feed(""))
            .env("EPSS_URL", feed("epss.csv"))
            .env("KEV_URL", feed("kev.json"))
            .start()
            .await;
        let have_synced = async || generated_feeds::have_synced(&gateway).await;
        eventually("the feeds", have_synced).await;
        rules.install(&gateway).await;
        let build = json!({"repository": "acme/shop", "build_number": "4711"});
        let target = Target {
            caller: gateway.ci_token("shop #4711", build).await,
            prefix: "/npm/default/",
            crowd: Vec::new(),
        };
        Self {
            title: rules.title,
            gateway,
            target,
            postgres,
        }
    }

    /// Waits until the ledger's writer has caught up.
    pub async fn settle(&self) -> Counts {
        let requests = async |result| {
            let series = "gateway_artifact_cache_requests_total";
            let series = format!(r#"{series}{{ecosystem="npm",result="{result}"}}"#);
            self.gateway.metric(&series).await.unwrap_or_default()
        };
        let count = async || {
            let hits = requests("hit").await;
            let downloads = hits + requests("miss").await + requests("bypass").await;
            Counts { hits, downloads }
        };
        eventually("the ledger to catch up", async || {
            // The metric counts repeats, so it can hide the last batch. A read waits for that.
            let latest = self.gateway.admin.get("/api/admin/decision-ledger?limit=1");
            latest.await.expect(200);
            let written = self.gateway.metric("gateway_ledger_written_total").await;
            let spooled = self.gateway.metric("gateway_ledger_spool_bytes").await;
            written >= Some(count().await.downloads) && spooled < Some(1.0)
        })
        .await;
        count().await
    }

    pub async fn check_that_every_download_has_a_row(&self) {
        let downloads = self.settle().await.downloads;
        let rows = self
            .gateway
            .database()
            .sql("SELECT count(*) FROM ledger_entries");
        assert_eq!(rows.await.trim(), downloads.to_string(), "ledger rows");
    }
}
