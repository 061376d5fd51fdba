//! Writes `e2e/releases/<version>` from a running gateway that has a bit of everything.
//!
//! An argument names another folder in place of `e2e/releases`.

mod scene;

use std::{env, fs, path::Path};

use gateway_e2e::{
    Gateway, Postgres, Upstream,
    releases::{self, Expected, HOST, copy_folder},
};
use serde::Serialize;

/// Those whose answers change with neither time nor use.
const LASTING: &[&str] = &[
    "admin/audit-events?limit=1000",
    "admin/decision-ledger?limit=1000",
    "admin/exceptions",
    "admin/exposure/alerts",
    "admin/malicious-packages",
    "admin/namespaces",
    "admin/policies",
    "admin/repositories",
    "admin/service-accounts",
    "admin/sso-providers",
    "admin/stream-destinations",
    "admin/trust-rules",
    "admin/users",
    "admin/webhooks",
    "waiver-requests",
];
const PASSING_FIELDS: &[&str] = &["health"];

#[tokio::main]
async fn main() {
    let parent = env::args_os()
        .nth(1)
        .map_or_else(releases::folder, Into::into);
    let folder = parent.join(env!("CARGO_PKG_VERSION"));
    let (mut postgres, upstream) = (Postgres::start().await, Upstream::start_as(HOST));
    let database = postgres.create_database().await;
    let builder = releases::timeless_gateway(&upstream).database(database.clone());
    let mut gateway = scene::with_feeds(builder, &upstream).start().await;
    let mut expected = scene::fill(&gateway).await;
    note_answers(&gateway, &mut expected).await;
    let document = gateway.anonymous.get("/api/openapi.json").await.expect(200);

    postgres.stop().await;
    for path in [&expected.cached, &expected.blocked].map(|it| it.keys().next()) {
        let answer = gateway.downloader.get(path.expect("a download")).await;
        expected
            .spooled
            .extend(answer.header("x-request-id").map(str::to_owned));
    }
    assert!(gateway.terminate().await.success());
    postgres.restart().await;

    fs::remove_dir_all(&folder).ok();
    copy_folder(&gateway.cache_dir(), &folder.join("cache")).await;
    copy_folder(&gateway.data_dir().join("spool"), &folder.join("spool")).await;
    fs::write(folder.join("database.sql"), database.dump().await).expect("write the dump");
    write_json(&folder.join("openapi.json"), &document.json());
    write_json(&folder.join("expected.json"), &expected);
    println!("wrote {}", folder.display());
}

async fn note_answers(gateway: &Gateway, expected: &mut Expected) {
    for path in LASTING {
        let path = format!("/api/{path}");
        let mut answer = gateway.admin.get(&path).await.expect(200).json();
        let items = answer["items"].as_array_mut().expect("a list");
        assert!(!items.is_empty(), "the scene has nothing at {path}");
        for item in items.iter_mut().filter_map(|item| item.as_object_mut()) {
            item.retain(|field, _| !PASSING_FIELDS.contains(&field.as_str()));
        }
        expected.answers.insert(path, answer["items"].take());
    }
}

/// On one line: programs read these, and they are never edited.
fn write_json(file: &Path, value: &impl Serialize) {
    let text = serde_json::to_string(value).expect("JSON");
    fs::write(file, text + "\n").expect("write the file");
}
