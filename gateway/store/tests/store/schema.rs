use futures::future::join_all;
use gateway_e2e::{Database, Postgres, eventually};
use gateway_model::Policy;
use gateway_store::{PageRequest, StoreError, Topic};
use serde_json::json;

use crate::support::{KEY, Scene, connect, filter, policy};

#[tokio::test]
async fn replicas_may_migrate_at_once_and_beside_a_newer_release() {
    let database = Database::create().await;
    let replicas = join_all((0..4).map(|_| connect(&database, KEY, None))).await;
    for outcome in join_all(replicas.iter().map(gateway_store::Store::migrate)).await {
        outcome.unwrap();
    }

    let newer = "INSERT INTO _sqlx_migrations VALUES (9999, 'newer', now(), true, '', 0)";
    database.sql(newer).await;
    replicas[0].migrate().await.unwrap();
}

#[tokio::test]
async fn an_upgrade_that_waits_for_a_reader_of_the_ledger_lets_its_writers_pass() {
    let Scene { store, database } = &Scene::new().await;
    let undo = "DROP VIEW ledger_entries;
                ALTER TABLE ledger DROP guard; ALTER TABLE ledger_facets DROP guard;
                DELETE FROM _sqlx_migrations WHERE version = 180; CREATE TABLE written ()";
    database.sql(undo).await;
    let is_asked = async |mode: &str| {
        let locks = format!(
            "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database
             WHERE datname = current_database() AND relation = 'ledger'::regclass
                 AND mode = '{mode}'"
        );
        database.sql(&locks).await != "0"
    };
    let reading = database.sql(
        "DO $$ BEGIN
             LOCK ledger IN ACCESS SHARE MODE;
             WHILE NOT EXISTS (SELECT FROM written) LOOP PERFORM pg_sleep(0.02); END LOOP;
         END $$",
    );
    let migrating = async {
        eventually("the reader", async || is_asked("AccessShareLock").await).await;
        store.migrate().await.unwrap();
    };
    let writing = async {
        eventually("the upgrade", async || {
            is_asked("AccessExclusiveLock").await
        })
        .await;
        let write = "BEGIN; SET LOCAL lock_timeout = '10s'; LOCK ledger IN ROW EXCLUSIVE MODE;
                     INSERT INTO written DEFAULT VALUES; COMMIT";
        database.sql(write).await;
    };
    tokio::join!(reading, migrating, writing);
    assert_eq!(database.sql("SELECT count(guard) FROM ledger").await, "0");
}

#[tokio::test]
async fn a_write_its_audit_entry_and_its_generation_commit_together() {
    let scene = Scene::new().await;
    let store = &scene.store;
    let traces = async || {
        (
            store
                .list::<Policy>(&PageRequest::default())
                .await
                .unwrap()
                .total,
            store
                .audit_events(&filter(json!({})))
                .await
                .unwrap()
                .items
                .len(),
            store.generations().await.unwrap().of(Topic::CONFIGURATION),
        )
    };

    let mut change = scene.change().await;
    change
        .create::<Policy>(policy("a", json!({})))
        .await
        .unwrap();
    assert_eq!(traces().await, (0, 0, 0));
    drop(change);

    let mut change = scene.change().await;
    let created: Policy = change.create(policy("a", json!({}))).await.unwrap();
    change.commit().await.unwrap();
    assert_eq!(traces().await, (1, 1, 1));
    let (generation, configuration) = store.configuration().await.unwrap();
    assert_eq!(
        (generation, configuration.policies),
        (1, vec![created.clone()])
    );

    let mut change = scene.change().await;
    change
        .update::<Policy>(created.id, created.spec)
        .await
        .unwrap();
    change.commit().await.unwrap();
    assert_eq!(traces().await, (1, 1, 1), "an update that changes nothing");
}

#[tokio::test]
async fn of_simultaneous_claims_to_a_name_one_wins_and_the_rest_are_told() {
    let scene = Scene::new().await;
    let claim = async |_| {
        let mut change = scene.change().await;
        change.create::<Policy>(policy("a", json!({}))).await?;
        change.commit().await
    };
    let outcomes = join_all((0..4).map(claim)).await;
    let told = |outcome: &&_| matches!(outcome, Err(StoreError::Conflict(_)));
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 1);
    assert_eq!(outcomes.iter().filter(told).count(), 3);
}

#[tokio::test]
async fn an_outage_is_called_one_and_heals() {
    let mut postgres = Postgres::start().await;
    let database = postgres.create_database().await;
    let store = connect(&database, KEY, None).await;
    store.ping().await.unwrap();

    postgres.stop().await;
    assert!(matches!(
        store.ping().await,
        Err(StoreError::Unavailable(_))
    ));
    postgres.restart().await;
    store.ping().await.unwrap();
}
