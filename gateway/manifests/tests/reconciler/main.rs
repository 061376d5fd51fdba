//! Reconciling a whole set of manifests into a real PostgreSQL.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod apply;
mod export;
mod files;
mod kinds;
mod support;
mod unreadable;

use gateway_manifests::{
    Declaration, ExceptionDeclaration, Manifest, ManifestSet, PolicyDeclaration, Reason,
    Reconciled, RepositoryDeclaration, SecretValue,
};
use gateway_model::{
    CacheSettings, Configuration, Ecosystem, Policy, Repository, RepositorySpec, Visibility,
};

use crate::support::{Scene, remote, virtual_over, with_token};

async fn scene() -> Scene {
    let scene = Scene::new().await;
    let mut change = scene.change().await;
    for ecosystem in Ecosystem::ALL {
        let built_in = RepositorySpec {
            ecosystem,
            ..with_token(remote("default"), "built in")
        };
        change.ensure_default_remote(built_in).await.unwrap();
    }
    change.commit().await.unwrap();
    scene
}

fn set(manifests: &[&Manifest]) -> ManifestSet {
    ManifestSet {
        gateway: "infra/main".into(),
        manifests: manifests.iter().copied().cloned().collect(),
        ..ManifestSet::default()
    }
}

async fn reconcile(scene: &Scene, manifests: &[&Manifest]) -> (Reconciled, Configuration) {
    let reconciled = scene.reconcile(&set(manifests)).await.unwrap().unwrap();
    (reconciled, scene.store.configuration().await.unwrap().1)
}

fn rejected(reconciled: &Reconciled) -> Vec<(&str, Reason)> {
    reconciled
        .rejected
        .iter()
        .map(|(name, error)| (name.as_str(), error.reason))
        .collect()
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

fn repository(name: &str, spec: RepositorySpec) -> Manifest {
    reserving(name, spec, &[])
}

fn manifest(name: String, declares: Declaration) -> Manifest {
    Manifest {
        name,
        declares,
        adopts: None,
        spec: serde_json::json!({}),
    }
}

fn reserving(name: &str, mut spec: RepositorySpec, patterns: &[&str]) -> Manifest {
    let declared = RepositoryDeclaration {
        auth: spec.auth.take().map(SecretValue::Given),
        spec,
        host_auth: Vec::new(),
        reserved: strings(patterns),
        teams: Vec::new(),
    };
    manifest(
        format!("Repository {name}"),
        Declaration::Repository(declared.into()),
    )
}

fn policy(name: &str, repositories: &[&str]) -> Manifest {
    let declared = PolicyDeclaration {
        spec: support::policy(name, &[]),
        repositories: strings(repositories),
        teams: Vec::new(),
        also_teams: Vec::new(),
    };
    manifest(
        format!("Policy {name}"),
        Declaration::Policy(declared.into()),
    )
}

fn exception(name: &str, repositories: &[&str], policies: &[&str]) -> Manifest {
    let declared = ExceptionDeclaration {
        service_accounts: Vec::new(),
        spec: support::exception(),
        repositories: strings(repositories),
        policies: strings(policies),
        teams: Vec::new(),
    };
    manifest(
        format!("Exception {name}"),
        Declaration::Exception(declared.into()),
    )
}

fn npm<'a>(configuration: &'a Configuration, key: &str) -> &'a Repository {
    configuration.repository(Ecosystem::Npm, key).unwrap()
}

#[tokio::test]
async fn a_database_that_the_gateway_has_not_set_up_is_left_alone() {
    let scene = Scene::new().await;
    assert_eq!(
        scene
            .reconcile(&set(&[&policy("infra/p", &[])]))
            .await
            .unwrap(),
        None
    );
}

#[tokio::test]
async fn any_order_converges_at_once_and_then_nothing_is_written() {
    let scene = scene().await;
    let internal = RepositorySpec {
        visibility: Visibility::Internal,
        ..with_token(remote("own"), "t")
    };
    let all = [
        &exception("infra/e", &["outer"], &["infra/p"]),
        &policy("infra/p", &["default", "npm/outer"]),
        &repository("infra/outer", virtual_over("outer", &["inner"])),
        &repository("infra/inner", virtual_over("inner", &["own", "default"])),
        &reserving("infra/own", internal, &["@acme/*"]),
    ];
    let (first, written) = reconcile(&scene, &all).await;
    assert_eq!((rejected(&first), first.changed), (vec![], true));
    assert_eq!(
        written.policies[0].spec.repository_ids.len(),
        Ecosystem::ALL.len() + 1
    );
    assert_eq!(
        *written.exceptions.iter().next().unwrap().scope.policies,
        [written.policies[0].id]
    );
    assert_eq!(
        written.namespaces[0].managed_by.as_deref(),
        Some("Repository infra/own")
    );
    assert_eq!(
        reconcile(&scene, &all).await,
        (Reconciled::default(), written)
    );

    let (_, left) = reconcile(&scene, &[]).await;
    assert_eq!(left.repositories.len(), Ecosystem::ALL.len());
    assert!(left.policies.is_empty() && left.exceptions.is_empty() && left.namespaces.is_empty());
}

#[tokio::test]
async fn a_bad_manifest_keeps_its_row_and_holds_up_no_other() {
    let scene = scene().await;
    let mut change = scene.change().await;
    change
        .create::<Policy>(support::policy("infra/taken", &[]))
        .await
        .unwrap();
    change.commit().await.unwrap();
    let (_, before) = reconcile(&scene, &[&policy("infra/a", &["npm/default"])]).await;

    let edited = [
        &policy("infra/a", &["typo"]),
        &policy("infra/b", &[]),
        &policy("infra/taken", &[]),
    ];
    let (reconciled, after) = reconcile(&scene, &edited).await;
    let expected = [
        ("Policy infra/a", Reason::MissingReference),
        ("Policy infra/taken", Reason::Conflict),
    ];
    assert_eq!(rejected(&reconciled), expected);
    assert_eq!(
        (&after.policies[0], after.policies.len()),
        (&before.policies[0], 3)
    );

    let unreadable = ManifestSet {
        unreadable: ["Policy infra/a".into()].into(),
        ..set(&[])
    };
    scene.reconcile(&unreadable).await.unwrap();
    assert_eq!(scene.store.configuration().await.unwrap().1, before);
}

#[tokio::test]
async fn a_repository_survives_a_rename_and_stops_serving_when_it_cannot_be_removed() {
    let scene = scene().await;
    let holder = repository("infra/all", virtual_over("all", &["own"]));
    let (_, before) = reconcile(&scene, &[&holder, &repository("infra/old", remote("own"))]).await;
    let (renamed, after) =
        reconcile(&scene, &[&holder, &repository("infra/new", remote("own"))]).await;
    assert_eq!(rejected(&renamed), []);
    assert_eq!(npm(&after, "own").id, npm(&before, "own").id);

    let (stuck, left) = reconcile(&scene, &[&holder]).await;
    assert_eq!(
        rejected(&stuck),
        [("Repository infra/all", Reason::MissingReference)]
    );
    assert!(stuck.unpruned[0].contains("npm/own") && !npm(&left, "own").spec.enabled);
    let (_, freed) = reconcile(
        &scene,
        &[&repository("infra/all", virtual_over("all", &["default"]))],
    )
    .await;
    assert!(freed.repository(Ecosystem::Npm, "own").is_none());
}

#[tokio::test]
async fn an_adopted_default_without_a_url_has_the_built_in_one() {
    let scene = scene().await;
    let (_, original) = reconcile(&scene, &[]).await;
    let adopt = |url: Option<&str>| {
        repository(
            "infra/npm",
            RepositorySpec::remote(Ecosystem::Npm, "default", url.map(Into::into)),
        )
    };
    let (_, moved) = reconcile(&scene, &[&adopt(Some("https://mirror.example/"))]).await;
    assert_eq!(npm(&moved, "default").spec.auth, None);
    let (_, back) = reconcile(&scene, &[&adopt(None)]).await;
    assert_eq!(npm(&back, "default").spec, npm(&original, "default").spec);
    assert!(npm(&back, "default").managed_by.is_some());
}

#[tokio::test]
async fn a_team_reaches_only_its_own_repositories_and_no_closed_remote() {
    let scene = scene().await;
    let own = repository("web/web", virtual_over("web", &["default"]));
    let (reconciled, written) = reconcile(
        &scene,
        &[
            &own,
            &policy("web/everywhere", &[]),
            &policy("web/greedy", &["npm/default"]),
            &policy("data/homeless", &[]),
            &policy("infra/lured", &["web"]),
            &repository("web/usurper", virtual_over("default", &["web"])),
        ],
    )
    .await;
    let expected = [
        ("Policy data/homeless", Reason::MissingReference),
        ("Policy infra/lured", Reason::MissingReference),
        ("Policy web/greedy", Reason::NotAllowed),
        ("Repository web/usurper", Reason::NotAllowed),
    ];
    assert_eq!(rejected(&reconciled), expected);
    assert_eq!(
        written.policies[0].spec.repository_ids,
        [npm(&written, "web").id]
    );

    let closed = repository(
        "infra/npm",
        RepositorySpec {
            direct_access: false,
            ..remote("default")
        },
    );
    let (reconciled, written) = reconcile(&scene, &[&own, &closed]).await;
    assert_eq!(
        rejected(&reconciled),
        [("Repository web/web", Reason::NotAllowed)]
    );
    assert!(!npm(&written, "web").spec.enabled);
    let allowing = ManifestSet {
        allow_closed_remotes: true,
        ..set(&[&own, &closed])
    };
    scene.reconcile(&allowing).await.unwrap();
    assert!(
        npm(&scene.store.configuration().await.unwrap().1, "web")
            .spec
            .enabled
    );
}

#[tokio::test]
async fn a_team_cannot_stand_in_for_a_missing_member_of_a_global_virtual() {
    let scene = scene().await;
    let global = repository("infra/all", virtual_over("all", &["internal", "default"]));
    let stand_in = repository("web/internal", virtual_over("internal", &["default"]));
    reconcile(&scene, &[&stand_in]).await;
    let (reconciled, written) = reconcile(&scene, &[&global, &stand_in]).await;
    assert_eq!(
        rejected(&reconciled),
        [("Repository infra/all", Reason::NotAllowed)]
    );
    assert!(written.repository(Ecosystem::Npm, "all").is_none());
}

#[tokio::test]
async fn a_global_virtual_gets_its_key_although_its_member_comes_later() {
    let scene = scene().await;
    let global = repository("infra/all", virtual_over("all", &["own"]));
    let member = repository("infra/own", remote("own"));
    let rival = repository("web/all", virtual_over("all", &["default"]));
    let (reconciled, _) = reconcile(&scene, &[&global, &member, &rival]).await;
    assert_eq!(
        rejected(&reconciled),
        [("Repository web/all", Reason::Conflict)]
    );
}

#[tokio::test]
async fn cache_settings_pass_to_the_next_manifest_and_then_back_to_the_environment() {
    let scene = scene().await;
    let sized = |name: &str, size| {
        let declares = Declaration::CacheSettings(CacheSettings {
            max_size_gb: Some(size),
            ..CacheSettings::default()
        });
        manifest(format!("CacheSettings infra/{name}"), declares)
    };
    let size = async || {
        scene
            .change()
            .await
            .cache_settings()
            .await
            .unwrap()
            .settings
            .max_size_gb
    };
    let (both, _) = reconcile(&scene, &[&sized("a", 1.0), &sized("b", 2.0)]).await;
    assert_eq!(
        rejected(&both),
        [("CacheSettings infra/b", Reason::Conflict)]
    );
    assert_eq!(size().await, Some(1.0));
    reconcile(&scene, &[&sized("b", 2.0)]).await;
    assert_eq!(size().await, Some(2.0));
    reconcile(&scene, &[]).await;
    assert_eq!(size().await, None);
}

#[tokio::test]
async fn a_database_passes_to_another_gateway_only_once_the_first_is_gone() {
    let scene = scene().await;
    reconcile(&scene, &[]).await;
    let mut second = ManifestSet {
        gateway: "infra/second".into(),
        gateways_in_cluster: strings(&["infra/main"]),
        ..set(&[])
    };
    let error = scene.reconcile(&second).await.unwrap_err();
    assert!(
        error.is_client_error() && error.to_string().contains("infra/main"),
        "{error}"
    );
    second.gateways_in_cluster.clear();
    assert!(scene.reconcile(&second).await.unwrap().is_some());
}

#[tokio::test]
async fn a_row_that_postgresql_refuses_holds_up_no_other() {
    let scene = scene().await;
    let narrow = "ALTER TABLE policies ALTER label TYPE varchar(8)";
    scene.database.sql(narrow).await;
    let (reconciled, written) = reconcile(
        &scene,
        &[&policy("infra/too-long", &[]), &policy("infra/ok", &[])],
    )
    .await;
    assert_eq!(
        rejected(&reconciled),
        [("Policy infra/too-long", Reason::Invalid)]
    );
    assert_eq!(written.policies[0].spec.name, "infra/ok");
}

#[tokio::test]
async fn a_policy_from_the_api_still_covers_a_repository_that_is_deleted_and_applied_again() {
    let scene = scene().await;
    let own = repository("infra/own", remote("own"));
    let id = npm(&reconcile(&scene, &[&own]).await.1, "own").id;
    let mut change = scene.change().await;
    let scoped = support::policy("by hand", &[id]);
    change.create::<Policy>(scoped).await.unwrap();
    change.commit().await.unwrap();

    let (stuck, without) = reconcile(&scene, &[]).await;
    assert!(stuck.unpruned[0].contains("by hand") && !npm(&without, "own").spec.enabled);
    let (_, again) = reconcile(&scene, &[&own]).await;
    assert_eq!(
        (npm(&again, "own").id, npm(&again, "own").spec.enabled),
        (id, true)
    );
}

#[tokio::test]
async fn reserved_names_outlast_a_rename_that_is_refused() {
    let scene = scene().await;
    let internal = RepositorySpec {
        visibility: Visibility::Internal,
        ..remote("own")
    };
    reconcile(
        &scene,
        &[&reserving("infra/old", internal.clone(), &["@acme/*"])],
    )
    .await;
    let (reconciled, after) = reconcile(
        &scene,
        &[&reserving("infra/new", internal, &["not a name"])],
    )
    .await;
    assert_eq!(
        rejected(&reconciled),
        [("Repository infra/new", Reason::Invalid)]
    );
    assert_eq!(after.namespaces[0].spec.pattern, "@acme/*");
}

#[tokio::test]
async fn a_team_cannot_take_the_key_of_a_global_manifest_that_is_waiting() {
    let scene = scene().await;
    let waiting = repository("infra/all", virtual_over("all", &["later"]));
    let rival = repository("web/all", virtual_over("all", &["default"]));
    let (reconciled, written) = reconcile(&scene, &[&waiting, &rival]).await;
    assert_eq!(
        rejected(&reconciled)[1],
        ("Repository web/all", Reason::Conflict)
    );
    assert!(written.repository(Ecosystem::Npm, "all").is_none());
}
