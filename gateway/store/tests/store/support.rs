use std::fmt::Debug;

use gateway_e2e::Database;
use gateway_model::{Ecosystem, ExceptionSpec, PolicySpec, RepositorySpec};
use gateway_store::{Actor, Change, EventFilter, KeyRing, Result, Store, database_options};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const KEY: &str = "the key of these tests";

/// A migrated database that lasts as long as this does.
pub struct Scene {
    pub store: Store,
    pub database: Database,
}

impl Scene {
    pub async fn new() -> Self {
        let database = Database::create().await;
        let store = connect(&database, KEY, None).await;
        store.migrate().await.unwrap();
        Self { store, database }
    }

    /// A change by a person.
    pub async fn change(&self) -> Change {
        self.store.change(&ada()).await.unwrap()
    }
}

pub fn ada() -> Actor {
    Actor::user("ada@example.org")
}

pub async fn connect(database: &Database, key: &str, previous: Option<&str>) -> Store {
    let options = database_options(&database.url(), None).unwrap();
    let keys = KeyRing::new(key, previous);
    Store::connect(options, keys).await.unwrap()
}

/// `base` with `fields` in place of its own.
pub fn overlay<T: DeserializeOwned>(mut base: Value, fields: Value) -> T {
    let fields: serde_json::Map<_, _> = serde_json::from_value(fields).unwrap();
    base.as_object_mut().unwrap().extend(fields);
    serde_json::from_value(base).unwrap()
}

pub fn filter(fields: Value) -> EventFilter {
    serde_json::from_value(fields).unwrap()
}

pub fn remote(key: &str) -> RepositorySpec {
    let url = format!("https://registry.example/{key}/");
    RepositorySpec::remote(Ecosystem::Npm, key, Some(url))
}

pub fn with_token(spec: RepositorySpec, token: &str) -> RepositorySpec {
    let auth = serde_json::from_value(json!({"token": token})).unwrap();
    RepositorySpec { auth, ..spec }
}

pub fn virtual_over(key: &str, members: &[&str]) -> RepositorySpec {
    let spec = json!({"ecosystem": "npm", "key": key, "type": "virtual", "members": members});
    serde_json::from_value(spec).unwrap()
}

pub fn policy(name: &str, fields: Value) -> PolicySpec {
    let base = json!({"name": name, "decision": "BLOCK", "conditions": {"cvssMin": 9.0}});
    overlay(base, fields)
}

pub fn exception(fields: Value) -> ExceptionSpec {
    let base = json!({
        "ecosystem": "npm",
        "packageName": "left-pad",
        "version": "1.3.0",
        "expiresAt": "2999-01-01T00:00:00Z",
        "reason": "no fix yet",
    });
    overlay(base, fields)
}

#[track_caller]
pub fn assert_refused<T: Debug>(outcome: Result<T>, text: &str) {
    let error = outcome.unwrap_err();
    assert!(error.is_client_error(), "{error:?}");
    assert!(error.to_string().contains(text), "{error}");
}
