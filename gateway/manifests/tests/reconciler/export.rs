//! An export is exact, and adopts the rows that it came from.

use gateway_manifests::{ADOPT_ANNOTATION, Effect, ManifestKind, Reason};
use gateway_model::{Configuration, Exception, Namespace, Policy, Repository, Team, TeamSpec};
use gateway_store::{Change, Record};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{rejected, scene};
use crate::{
    files::{BLOCK, adopting, effects, object, rejections},
    support::{self, Scene},
};

async fn create<R: Record>(change: &mut Change, spec: Value, fields: Value) -> Uuid {
    let mut spec = spec;
    spec.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    let created = change.create::<R>(serde_json::from_value(spec).unwrap());
    created.await.unwrap().id()
}

/// Rows from the API, with awkward names, orders and references.
async fn furnished() -> Scene {
    let scene = scene().await;
    let mut change = scene.change().await;
    let mut teams = Vec::new();
    for name in ["Web & Mobile", "data"] {
        teams.insert(
            0,
            change.create::<Team>(TeamSpec::new(name)).await.unwrap().id,
        );
    }
    let remote = json!({"ecosystem": "npm", "type": "remote", "url": "https://registry.example/"});
    let private = json!({
        "key": "own_1", "visibility": "internal", "teamIds": teams, "names": ["@b/*", "@a/*", "@b/*"],
        "auth": {"username": "bot", "password": "hush-1"},
        "hostCredentials": [{"origin": "files.example", "auth": {"token": "hush-2"}}],
    });
    let own = create::<Repository>(&mut change, remote.clone(), private).await;
    let go = json!({"ecosystem": "go", "key": "modules"});
    let go = create::<Repository>(&mut change, remote.clone(), go).await;
    let twin = create::<Repository>(&mut change, remote, json!({"key": "own.1"})).await;
    let all = json!(support::virtual_over("all", &["own_1", "default"]));
    create::<Repository>(&mut change, all, json!({})).await;
    for pattern in ["@a/*", "@a/a*"] {
        create::<Namespace>(
            &mut change,
            json!({"ecosystem": "npm"}),
            json!({"pattern": pattern}),
        )
        .await;
    }
    let mut policies = Vec::new();
    for fields in [
        json!({"name": "No GPL!", "repositoryIds": [twin, own], "alsoTeamIds": teams}),
        json!({"name": "no gpl!", "teamIds": teams, "description": "two\nlines"}),
        json!({"name": "包", "ecosystems": ["pypi", "go", "pypi"], "repositoryIds": [own, go]}),
        json!({"name": "web/x".repeat(60)}),
        json!({"name": "deleted"}),
    ] {
        policies.insert(
            0,
            create::<Policy>(&mut change, json!(support::policy("", &[])), fields).await,
        );
    }
    let account = change.create_service_account("ci", None).await.unwrap().id;
    for fields in [
        json!({}),
        json!({}),
        json!({"projects": ["acme/web", "acme/shop"], "serviceAccountIds": [account]}),
        json!({"teamIds": teams, "peopleOnly": true}),
        json!({"policyIds": policies, "teamIds": teams, "repositoryIds": [twin, own]}),
        json!({"policyIds": [policies[0]], "expiresAt": "2999-01-01T00:00:00.123456789Z"}),
    ] {
        create::<Exception>(&mut change, json!(support::exception()), fields).await;
    }
    change.delete::<Policy>(policies[0]).await.unwrap();
    let cache = serde_json::from_value(json!({"maxSizeGb": 0.1})).unwrap();
    change.set_cache_settings(&cache).await.unwrap();
    change.commit().await.unwrap();
    scene
}

/// Ids and specs, credentials included.
fn settings(configuration: &Configuration) -> impl PartialEq + std::fmt::Debug + use<> {
    fn of<R: Record>(rows: &[R]) -> Vec<(Uuid, R::Spec)> {
        rows.iter().map(|it| (it.id(), it.spec().clone())).collect()
    }
    let it = configuration;
    (
        of(&it.repositories),
        of(&it.namespaces),
        of(&it.policies),
        it.exceptions.clone(),
        of(&it.teams),
    )
}

#[tokio::test]
async fn export_then_apply_changes_no_setting_and_a_second_apply_writes_nothing() {
    let scene = furnished().await;
    let (before, exported) = (scene.stored().await, scene.exported_objects().await);
    assert!(!json!(exported).to_string().contains("hush"));

    let applied = scene.apply_objects(&exported).await.unwrap();
    assert!(
        applied
            .changes
            .iter()
            .all(|it| it.effect == Effect::Adopted),
        "{applied:?}"
    );
    assert_eq!(applied.changes.len(), exported.len());
    assert_eq!(settings(&scene.stored().await), settings(&before));
    assert_eq!(scene.exported_objects().await, exported);

    let entries = scene.audit_count().await;
    let again = scene.apply_objects(&exported).await.unwrap();
    assert!(!again.written && again.changes.is_empty());
    assert_eq!(scene.audit_count().await, entries);
}

#[tokio::test]
async fn the_operator_adopts_an_export_as_apply_does() {
    let scene = furnished().await;
    scene.operate(&[]).await;
    let (before, exported) = (scene.stored().await, scene.exported_objects().await);
    assert!(
        exported
            .iter()
            .all(|it| it["metadata"]["namespace"] == "infra")
    );
    assert_eq!(rejected(&scene.operate(&exported).await), []);
    let after = scene.stored().await;
    assert_eq!(settings(&after), settings(&before));
    let exceptions = scene.change().await.all::<Exception>().await.unwrap();
    assert!(exceptions.iter().all(|it| it.managed_by.is_some()));
    assert!(!scene.operate(&exported).await.changed);
    assert_eq!(scene.exported_objects().await, exported);

    let compared = scene.apply_objects(&exported).await.unwrap();
    assert!(!compared.written && compared.changes.is_empty());
}

#[tokio::test]
async fn a_renamed_manifest_keeps_its_row_and_a_stored_secret_stays_with_its_host() {
    let scene = furnished().await;
    let mut exported = scene.exported_objects().await;
    scene.apply_objects(&exported).await.unwrap();
    let before = scene.stored().await;
    for object in &mut exported {
        let name = format!("new-{}", object["metadata"]["name"].as_str().unwrap());
        object["metadata"]["name"] = name.into();
    }
    let renamed = scene.apply_objects(&exported).await.unwrap();
    assert!(
        renamed
            .changes
            .iter()
            .all(|it| it.effect == Effect::Adopted),
        "{renamed:?}"
    );
    assert_eq!(settings(&scene.stored().await), settings(&before));

    let own = exported
        .iter()
        .position(|it| it["spec"]["key"] == "own_1")
        .unwrap();
    for field in ["/spec/url", "/spec/hostCredentials/0/origin"] {
        let mut moved = exported.clone();
        *moved[own].pointer_mut(field).unwrap() = "https://elsewhere.example".into();
        let refusal = rejections(scene.apply_objects(&moved).await).remove(0);
        assert!(refusal.contains("MissingSecret"), "{refusal}");
    }
}

#[tokio::test]
async fn on_another_gateway_an_export_adopts_namesakes_and_widens_nothing() {
    let exported = furnished().await.exported_objects().await;
    let other = furnished().await;
    // These name records of the first gateway by id.
    let refusals = rejections(other.apply_objects(&exported).await);
    assert!(
        refusals.iter().all(|it| it.contains("MissingReference")),
        "{refusals:?}"
    );
    let is_portable = |object: &&Value| {
        let name = format!(" {}:", object["metadata"]["name"].as_str().unwrap());
        !refusals.iter().any(|it| it.contains(&name))
    };
    let portable: Vec<_> = exported.iter().filter(is_portable).cloned().collect();
    assert_eq!(portable.len() + 3, exported.len());
    let applied = other.apply_objects(&portable).await.unwrap();
    assert!(
        applied
            .changes
            .iter()
            .all(|it| it.effect == Effect::Adopted),
        "{applied:?}"
    );
}

#[tokio::test]
async fn a_team_adopts_nothing_and_nobody_does_without_saying_so() {
    let scene = furnished().await;
    let mut change = scene.change().await;
    let id = change
        .create::<Policy>(support::policy("web/p", &[]))
        .await
        .unwrap()
        .id;
    change.commit().await.unwrap();
    let over_default = "ecosystem: npm, type: virtual, members: [default]";
    let mut by_id = object("Policy web/p", BLOCK);
    by_id["metadata"]["annotations"] = json!({ ADOPT_ANNOTATION: id });
    let objects = [
        object("Repository web/web", over_default),
        adopting(object("Repository web/all", over_default)),
        by_id,
        object("Policy silent", &format!("name: No GPL!, {BLOCK}")),
        object(
            "ReservedNamespace silent",
            "ecosystem: npm, pattern: '@a/*'",
        ),
    ];
    let before = scene.stored().await;
    let outcome = scene.operate(&objects).await;
    let expected = [
        "Policy infra/silent",
        "Policy web/p",
        "Repository web/all",
        "ReservedNamespace infra/silent",
    ];
    assert_eq!(
        rejected(&outcome),
        expected.map(|name| (name, Reason::Conflict))
    );
    assert!(
        outcome.rejected["Policy infra/silent"]
            .message
            .contains(ADOPT_ANNOTATION)
    );
    assert_eq!(scene.stored().await.policies, before.policies);
}

#[tokio::test]
async fn rows_of_an_earlier_operator_are_exported_and_unreadable_ones_are_named() {
    let scene = scene().await;
    let internal = "ecosystem: npm, type: remote, visibility: internal, url: 'https://a.example', \
                    reservedNamespaces: ['@a/*']";
    let objects = [
        object("Repository own", internal),
        object(
            "Repository web/web",
            "ecosystem: npm, type: virtual, members: [own]",
        ),
        object("Policy web/p", BLOCK),
    ];
    scene.operate(&objects).await;
    scene.database.sql("DELETE FROM applied_manifests").await;
    let exported = scene.exported_objects().await;
    assert_eq!(
        effects(&scene.apply_objects(&exported).await.unwrap()),
        [""; 0]
    );

    let later =
        r#"UPDATE repositories SET spec = spec || '{"later": 1}' WHERE label = 'go/default'"#;
    scene.database.sql(later).await;
    let export = gateway_manifests::export(&scene.store, &ManifestKind::ALL)
        .await
        .unwrap();
    assert_eq!(export.items.len() + 1, exported.len());
    assert!(export.warnings[0].contains("go/default"));
}

#[tokio::test]
async fn an_address_written_into_a_manifest_is_not_stored_or_exported_in_clear() {
    let scene = scene().await;
    let spec = "url: 'https://chat.example/hush', events: [user.deleted]";
    let objects = [object("Webhook chat", spec)];
    scene.apply_objects(&objects).await.unwrap();
    let exported = scene.exported_objects().await;
    assert!(!json!(exported).to_string().contains("hush"));
    assert!(!scene.database.dump().await.contains("hush"));
    let applied = scene.apply_objects(&exported).await.unwrap();
    let is_adopted = |it: &gateway_manifests::RecordChange| it.effect == Effect::Adopted;
    assert!(applied.changes.iter().all(is_adopted), "{applied:?}");
}
