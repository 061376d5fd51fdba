//! Measures a large Decision Ledger and prints a Markdown table. See `docs/performance.md`.
//!
//! Usage: `ledger_benchmark <path of package-gateway> <folder> <rows>`
//!
//! The database stays in the folder. A later run adds only the rows that are missing.

mod fill;
mod jobs;
mod organisation;
mod questions;

use std::{
    env,
    fmt::Display,
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use chrono::{DateTime, Utc};
use gateway_e2e::{
    Gateway, SECRET_KEY,
    fixtures::{ECOSYSTEMS, Npm},
    generated_feeds, wait_for,
};
use gateway_private_postgres::PrivatePostgres;
use gateway_store::{KeyRing, Store};
use serde_json::json;

use self::{fill::Ledger, organisation::Organisation};

#[tokio::main]
async fn main() -> ExitCode {
    let Some((program, folder, rows)) = arguments() else {
        eprintln!("usage: ledger_benchmark <path of package-gateway> <folder> <rows>");
        return ExitCode::from(2);
    };
    // The gateway's own private PostgreSQL, which has the default settings.
    let postgres = PrivatePostgres::start(&folder).await;
    let postgres = postgres.expect("start PostgreSQL");
    let store = Store::connect(postgres.options(), KeyRing::new(SECRET_KEY, None)).await;
    let store = store.expect("connect to PostgreSQL");
    store.migrate().await.expect("create the tables");
    let organisation = Organisation::new();
    let mut ledger = Ledger::open(store, &postgres.options()).await;

    println!("| Measurement | Result |\n|---|---|");
    let start = ledger.fill(&organisation, rows).await;
    ledger.describe().await;
    let gateway = start_gateway(program, &folder, &postgres, &organisation).await;
    questions::ask_all(&gateway, start).await;
    jobs::inventories(&gateway).await;
    jobs::rollouts(&gateway).await;
    jobs::incidents(&gateway, &organisation).await;
    ledger.measure_appending(&organisation).await;
    drop((gateway, ledger));
    postgres.stop().await;
    ExitCode::SUCCESS
}

fn arguments() -> Option<(PathBuf, PathBuf, u32)> {
    let [program, folder, rows] = env::args().skip(1).collect::<Vec<_>>().try_into().ok()?;
    let rows = rows.parse().ok().filter(|rows| *rows > 0)?;
    fs::create_dir_all(&folder).ok()?;
    let [program, folder] = [program, folder].map(|path| fs::canonicalize(path).ok());
    Some((program?, folder?, rows))
}

async fn start_gateway(
    program: PathBuf,
    folder: &Path,
    postgres: &PrivatePostgres,
    organisation: &Organisation,
) -> Gateway {
    let feeds = folder.join("feeds");
    if !feeds.join("kev.json").exists() {
        generated_feeds::write(&feeds).expect("write the feeds");
    }
    let options = postgres.options();
    let socket = options.get_socket().expect("it has a socket").display();
    let user = options.get_username();
    let database = format!("postgres://{user}@localhost/postgres?host={socket}");
    let started = Utc::now();
    let gateway = Gateway::builder()
        .program(program)
        .env("DATABASE_URL", database)
        .env("OSV_URL", format!("file://{}", feeds.display()))
        .env("KEV_URL", format!("file://{}/kev.json", feeds.display()))
        .start()
        .await;
    gateway.upstream.publish(&Npm, &organisation.npm_releases());
    for ecosystem in ECOSYSTEMS {
        // A database from an earlier run has the address of that run's stand-in.
        let id = gateway.repository_id(ecosystem, "default").await;
        let address = json!({"url": gateway.upstream.remote_url(ecosystem)});
        gateway.update("repositories", &id, address).await;
        let all = json!({"ecosystem": ecosystem, "key": "all", "type": "virtual", "members": ["default"]});
        gateway.admin.post("/api/admin/repositories", all).await;
    }
    for kind in ["osv", "kev"] {
        wait_for_sync(&gateway, kind, started).await;
    }
    wait_for("an exposure alert", async || {
        let alerts = gateway.admin.get("/api/admin/exposure/alerts").await;
        (alerts.json()["total"] != 0).then_some(())
    })
    .await;
    gateway
}

async fn wait_for_sync(gateway: &Gateway, feed: &str, since: DateTime<Utc>) {
    wait_for(&format!("the {feed} feeds to sync"), async || {
        let page = gateway.admin.get("/api/admin/feeds").await.json();
        let feeds = page["items"].as_array()?.iter();
        feeds
            .filter(|it| it["feed"].as_str().is_some_and(|key| key.starts_with(feed)))
            .all(|it| {
                let synced_at = it["lastSyncAt"].as_str().and_then(|at| at.parse().ok());
                synced_at.is_some_and(|at: DateTime<Utc>| at > since)
            })
            .then_some(())
    })
    .await;
}

fn report(measurement: impl Display, result: impl Display) {
    println!("| {measurement} | {result} |");
}
