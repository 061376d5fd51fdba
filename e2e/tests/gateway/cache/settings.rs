//! Settings, the switch and start-up.

use std::fs;

use gateway_e2e::{ADMIN_EMAIL, Gateway, Tarball, eventually};
use serde_json::{Value, json};

use super::support::*;

#[tokio::test]
async fn settings_table_each_comes_from_the_api_the_environment_or_its_default() {
    let built_in = json!({
        "enabled": false, "maxSizeGb": null, "maxFiles": 200_000,
        "maxAgeDays": 30, "maxIdleDays": 7, "maxFileMb": 1024,
    });
    let environment = json!({
        "enabled": true, "maxSizeGb": 0.5, "maxFiles": 11,
        "maxAgeDays": 0, "maxIdleDays": 13, "maxFileMb": 14,
    });
    let api = json!({
        "enabled": false, "maxSizeGb": 2.5, "maxFiles": 21,
        "maxAgeDays": 22, "maxIdleDays": 0, "maxFileMb": 24,
    });
    let assert_in_force = |answer: &Value, expected: &Value| {
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&answer[field], value, "{field} in {answer}");
        }
    };
    let mut gateway = Gateway::start().await;
    assert_in_force(&status(&gateway).await, &built_in);

    for (variable, value) in [
        ("ENABLED", "true"),
        ("MAX_SIZE_GB", "0.5"),
        ("MAX_FILES", "11"),
        ("MAX_AGE_DAYS", "0"),
        ("MAX_IDLE_DAYS", "13"),
        ("MAX_FILE_MB", "14"),
    ] {
        gateway.set_env(&format!("ARTIFACT_CACHE_{variable}"), value);
    }
    gateway.restart().await;
    assert_in_force(&status(&gateway).await, &environment);

    assert_in_force(&configure(&gateway, api.clone()).await, &api);
    gateway.restart().await;
    let shown = status(&gateway).await;
    assert_in_force(&shown, &api);
    assert_eq!(
        (&shown["overrides"], &shown["defaults"]),
        (&api, &environment)
    );

    let answer = configure(&gateway, json!({"maxFiles": null})).await;
    assert_in_force(&answer, &json!({"maxFiles": 11, "maxAgeDays": 22}));
}

#[tokio::test]
async fn settings_table_without_a_directory_the_cache_is_in_the_data_directory() {
    let builder = Gateway::builder().cache().without_env("ARTIFACT_CACHE_DIR");
    let gateway = builder.start().await;
    let file = cached(&gateway, "kept", 100).await;
    assert_eq!(fetch(&gateway, &file).await, "HIT");
    assert!(gateway.data_dir().join("artifacts/artifacts-v1").is_dir());
}

#[tokio::test]
async fn a_wrong_setting_is_refused_by_name_and_changes_nothing() {
    let gateway = Gateway::start().await;
    for (change, field) in [
        (json!({"enabled": true}), "maxSizeGb"),
        (json!({"maxSizeGb": 0}), "maxSizeGb"),
        (json!({"maxSizeGb": 1, "maxFiles": -1}), "maxFiles"),
        (json!({"enabled": "yes"}), "enabled"),
        (json!({"directory": "/tmp"}), "directory"),
    ] {
        let answer = gateway.admin.put("/api/artifact-cache/settings", change);
        assert!(answer.await.expect(400).field("error").contains(field));
    }
    assert_eq!(status(&gateway).await["maxSizeGb"], Value::Null);
    assert!(audit(&gateway).await.is_empty());
}

#[tokio::test]
async fn switch_table_on_off_and_reset_with_an_audit_entry_for_each_change() {
    let gateway = Gateway::start().await;
    let file = Tarball::publish(&gateway.upstream, "switched", 100);
    assert_eq!(fetch(&gateway, &file).await, "BYPASS");

    for (change, state, results) in [
        (
            json!({"enabled": true, "maxSizeGb": 1}),
            "on",
            ["MISS", "HIT"],
        ),
        (json!({"enabled": false}), "off", ["BYPASS", "BYPASS"]),
        (json!({"enabled": true}), "on", ["HIT", "HIT"]),
        (json!({"enabled": true}), "on", ["HIT", "HIT"]),
        (json!({"enabled": null}), "off", ["BYPASS", "BYPASS"]),
    ] {
        configure(&gateway, change).await;
        assert_eq!(own_row(&gateway).await["state"], state);
        for expected in results {
            assert_eq!(fetch(&gateway, &file).await, expected);
        }
        assert_eq!(stored_files(&gateway).len(), 1);
    }

    let entries = audit(&gateway).await;
    assert_eq!(entries.len(), 4, "a repeat is no change");
    assert_eq!(entries[0]["title"], "Artifact cache settings changed");
    assert_eq!(entries[0]["actor"], ADMIN_EMAIL);
    assert_eq!(entries[0]["before"]["enabled"], true);
    assert_eq!(entries[0]["after"]["enabled"], Value::Null);
}

#[tokio::test]
async fn switch_table_off_overrides_the_environment_and_files_can_still_be_purged() {
    let gateway = caching_gateway().await;
    let file = cached(&gateway, "kept", 100).await;
    configure(&gateway, json!({"enabled": false})).await;
    assert_eq!(fetch(&gateway, &file).await, "BYPASS");
    assert_eq!(purge(&gateway, json!({"all": true})).await["files"], 1);
    eventually("deletion", async || stored_files(&gateway).is_empty()).await;

    configure(&gateway, json!({"enabled": null})).await;
    assert_eq!(fetch(&gateway, &file).await, "MISS");
}

#[tokio::test]
async fn settings_that_a_manifest_owns_cannot_be_changed_through_the_api() {
    let gateway = caching_gateway().await;
    let adoption = "UPDATE cache_settings SET managed_by = 'CacheSettings prod/cache'";
    gateway.database().sql(adoption).await;
    let change = json!({"maxFiles": 5});
    let refusal = gateway.admin.put("/api/artifact-cache/settings", change);
    let error = refusal.await.expect(409).field("error");
    assert!(error.contains("CacheSettings prod/cache"), "{error}");
    purge(&gateway, json!({"all": true})).await;
}

#[tokio::test]
async fn startup_table_enabled_without_a_size_names_the_missing_variable() {
    for (variable, value, blamed) in [
        (
            "ARTIFACT_CACHE_ENABLED",
            "true",
            "ARTIFACT_CACHE_MAX_SIZE_GB:",
        ),
        (
            "ARTIFACT_CACHE_MAX_SIZE_GB",
            "10G",
            "ARTIFACT_CACHE_MAX_SIZE_GB:",
        ),
        (
            "ARTIFACT_CACHE_MAX_FILE_MB",
            "0",
            "ARTIFACT_CACHE_MAX_FILE_MB:",
        ),
    ] {
        let builder = Gateway::builder().without_env("DATABASE_URL");
        let log = builder.env(variable, value).fail_to_start().await;
        assert!(log.contains(blamed), "{log}");
    }
}

#[tokio::test]
async fn startup_table_a_missing_directory_leaves_the_cache_off_until_it_appears() {
    let parent = tempfile::tempdir().unwrap();
    let directory = parent.path().join("volume");
    let builder = Gateway::builder().env("ARTIFACT_CACHE_DIR", &directory);
    let gateway = builder.cache().start().await;
    let file = assert_off_because(&gateway, "volume does not exist").await;

    fs::create_dir(&directory).unwrap();
    eventually("the cache", async || fetch(&gateway, &file).await == "HIT").await;
    assert_eq!(own_row(&gateway).await["error"], Value::Null);
}

#[tokio::test]
async fn startup_table_a_read_only_directory_leaves_the_cache_off() {
    let Some(builder) = on_tmpfs("ro") else {
        return;
    };
    assert_off_because(&builder.start().await, "is not writable").await;
}

#[tokio::test]
async fn storing_rule_3_a_second_replica_on_a_directory_runs_with_the_cache_off() {
    let first = caching_gateway().await;
    let file = cached(&first, "first", 100).await;
    let second = first.replica().env("ARTIFACT_CACHE_DIR", first.cache_dir());
    let second = second.start().await;
    assert_off_because(&second, "in use by another replica").await;
    assert_eq!(fetch(&second, &file).await, "BYPASS");
    assert_eq!(fetch(&first, &file).await, "HIT");
}

#[tokio::test]
async fn startup_table_a_file_half_written_at_a_kill_is_removed_and_never_served() {
    let mut gateway = caching_gateway().await;
    let whole = cached(&gateway, "whole", 100).await;
    let (half, download) = stalled_download(&gateway, "half").await;
    gateway.kill().await;
    assert!(download.bytes().await.is_err());
    assert_eq!(partial_files(&gateway).len(), 1);

    gateway.upstream.resume();
    gateway.restart().await;
    assert!(partial_files(&gateway).is_empty());
    assert_eq!(fetch(&gateway, &half).await, "MISS");
    assert_eq!(fetch(&gateway, &whole).await, "HIT");
}

async fn assert_off_because(gateway: &Gateway, reason: &str) -> Tarball {
    let row = own_row(gateway).await;
    assert_eq!(row["state"], "off");
    assert!(row["error"].as_str().unwrap().contains(reason), "{row}");
    assert!(gateway.log().contains(reason));
    let file = Tarball::publish(&gateway.upstream, "bypassed", 100);
    assert_eq!(fetch(gateway, &file).await, "BYPASS");
    file
}
