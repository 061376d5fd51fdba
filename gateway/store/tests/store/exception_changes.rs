//! A snapshot that is updated by its changes equals one that is loaded whole.

use gateway_model::Exception;
use serde_json::json;

use crate::support::{Scene, exception};

const BUMP: &str = "UPDATE generations SET generation = generation + 1";

#[tokio::test]
async fn every_way_of_writing_exceptions_is_followed() {
    let scene = Scene::new().await;
    let mut change = scene.change().await;
    for version in ["1.0.0", "2.0.0", "3.0.0"] {
        let spec = exception(json!({"version": version, "projects": ["a", "b"]}));
        change.create::<Exception>(spec).await.unwrap();
    }
    change.commit().await.unwrap();
    let (mut revision, mut known) = scene.store.configuration_after(None).await.unwrap();

    let copies = "INSERT INTO exceptions (id, label, spec)
        SELECT gen_random_uuid(), 'copy', spec FROM exceptions, generate_series(1, 2501)";
    let far_behind = "DELETE FROM exceptions WHERE label = 'left-pad@2.0.0';
        UPDATE generations SET generation = generation + 1000;
        DELETE FROM exceptions WHERE label = 'copy' AND id = (SELECT min(id::text)::uuid
            FROM exceptions WHERE label = 'copy')";
    for (statement, readable, unreadable) in [
        (
            r#"UPDATE exceptions SET spec = spec || '{"later": 1}'"#,
            0,
            3,
        ),
        (
            "DELETE FROM exceptions WHERE label = 'left-pad@1.0.0'",
            0,
            2,
        ),
        ("UPDATE exceptions SET spec = spec - 'later'", 2, 0),
        (copies, 5004, 0),
        (far_behind, 5002, 0),
        ("TRUNCATE exceptions", 0, 0),
    ] {
        scene.database.sql(&format!("{statement}; {BUMP}")).await;
        let loading = scene.store.configuration_after(Some((&revision, &known)));
        (revision, known) = loading.await.unwrap();
        let counts = (
            known.exceptions.iter().count(),
            known.unreadable.exceptions.len(),
        );
        assert_eq!(counts, (readable, unreadable), "{statement}");
        assert_eq!(known, scene.store.configuration().await.unwrap().1);
    }
}

#[tokio::test]
async fn an_exception_that_has_not_changed_is_not_read_again() {
    let scene = Scene::new().await;
    let add = async || {
        let mut change = scene.change().await;
        let added = change.create::<Exception>(exception(json!({}))).await;
        change.commit().await.unwrap();
        added.unwrap().id
    };
    let first = add().await;
    let (revision, before) = scene.store.configuration_after(None).await.unwrap();
    add().await;
    let loading = scene.store.configuration_after(Some((&revision, &before)));
    let (_, after) = loading.await.unwrap();

    let [old, new] = [&before, &after].map(|it| it.exceptions.iter().find(|it| it.id == first));
    assert!(std::ptr::eq(old.unwrap(), new.unwrap()));
    assert_eq!(after.exceptions.iter().count(), 2);
}
