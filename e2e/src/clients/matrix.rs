//! The scenarios that every client goes through. [`client_matrix!`](crate::client_matrix) makes
//! tests of them.

use super::{Outcome, Project, Registry};
use crate::{Fixture, Gateway, Release};

pub const POLICY: &str = "no-bad-widgets";

/// Which version a project asks for.
#[derive(Debug, Clone, Copy)]
pub enum Want<'a> {
    Exactly(&'a str),
    /// The newest version of the form `1.*`.
    NewestOfMajorOne,
}

#[expect(async_fn_in_trait, reason = "tests await it on their own thread")]
pub trait PackageClient {
    /// For a client that sends no credentials over plain HTTP.
    const NEEDS_HTTPS: bool = false;

    /// False for a client that prints no part of a refusal.
    const PRINTS_POLICY: bool = true;

    fn fixture(&self) -> &'static dyn Fixture;

    /// The programs without which its tests are skipped.
    fn programs(&self) -> Vec<&'static str>;

    /// Sets up an empty project with `registry` as its only source, and installs one package.
    async fn install(
        &self,
        project: &Project,
        registry: &Registry,
        name: &str,
        want: Want<'_>,
    ) -> Outcome;

    /// The version of `name` whose files are now on disk.
    fn installed_version(&self, project: &Project, name: &str) -> Option<String>;
}

/// A gateway whose upstream holds `widget` 1.0.0, 1.1.0 and 1.2.0, each depending on `gadget`,
/// with 1.2.0 blocked.
#[derive(Debug)]
pub struct Scene {
    pub gateway: Gateway,
    pub project: Project,
    pub registry: Registry,
    pub dependency: Release,
    pub oldest: Release,
    pub newest_allowed: Release,
    pub blocked: Release,
}

impl Scene {
    /// `None` when the client is not installed.
    pub async fn new<C: PackageClient>(client: &C) -> Option<Self> {
        let project = Project::needing(&client.programs())?;
        let builder = Gateway::builder();
        let gateway = if C::NEEDS_HTTPS {
            builder.https()
        } else {
            builder
        }
        .start()
        .await;

        let fixture = client.fixture();
        let dependency = fixture.release("gadget", "1.0.0");
        let [oldest, newest_allowed, blocked] = ["1.0.0", "1.1.0", "1.2.0"]
            .map(|version| fixture.release("widget", version).depending_on(&dependency));
        gateway
            .upstream
            .publish(fixture, [&dependency, &oldest, &newest_allowed, &blocked]);
        gateway.block(POLICY, fixture, &blocked).await;

        Some(Self {
            registry: Registry::new(&gateway, fixture, "default"),
            gateway,
            project,
            dependency,
            oldest,
            newest_allowed,
            blocked,
        })
    }

    pub async fn install(&self, client: &impl PackageClient, want: Want<'_>) -> Outcome {
        client
            .install(&self.project, &self.registry, &self.oldest.name, want)
            .await
    }

    #[track_caller]
    pub fn assert_installed(&self, client: &impl PackageClient, release: &Release) {
        let installed = client.installed_version(&self.project, &release.name);
        assert_eq!(
            installed.as_ref(),
            Some(&release.version),
            "{}",
            release.name
        );
    }

    pub async fn assert_recorded(&self, decision: &str, release: &Release) {
        let filters = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("decision", decision)
            .append_pair("packageName", &release.name)
            .append_pair("version", &release.version)
            .finish();
        self.gateway.ledger(&filters, 1).await;
    }
}

pub async fn installs_a_package_with_its_dependency(client: impl PackageClient) {
    let Some(scene) = Scene::new(&client).await else {
        return;
    };

    scene
        .install(&client, Want::Exactly(&scene.oldest.version))
        .await
        .expect_success();

    for release in [&scene.oldest, &scene.dependency] {
        scene.assert_installed(&client, release);
        scene.assert_recorded("ALLOW", release).await;
    }
}

pub async fn a_range_lands_on_the_newest_allowed_version(client: impl PackageClient) {
    let Some(scene) = Scene::new(&client).await else {
        return;
    };

    scene
        .install(&client, Want::NewestOfMajorOne)
        .await
        .expect_success();

    scene.assert_installed(&client, &scene.newest_allowed);
}

pub async fn a_pinned_blocked_version_fails<C: PackageClient>(client: C) {
    let Some(scene) = Scene::new(&client).await else {
        return;
    };
    let blocked = &scene.blocked;

    let outcome = scene
        .install(&client, Want::Exactly(&blocked.version))
        .await
        .expect_failure();

    if C::PRINTS_POLICY {
        outcome.expect_output(POLICY);
    }
    assert_eq!(
        client.installed_version(&scene.project, &blocked.name),
        None
    );
    assert_eq!(
        scene
            .gateway
            .upstream
            .hits(&client.fixture().upstream_file_path(blocked)),
        0
    );
    scene.assert_recorded("BLOCK", blocked).await;
}

/// Declares a module with one test for each scenario: `client_matrix!(pnpm, Pnpm)`.
///
/// A client that cannot pass one of them lists the others: `client_matrix!(name, Client, [a, b])`.
#[macro_export]
macro_rules! client_matrix {
    ($name:ident, $client:expr) => {
        $crate::client_matrix!($name, $client, [
            installs_a_package_with_its_dependency,
            a_range_lands_on_the_newest_allowed_version,
            a_pinned_blocked_version_fails,
        ]);
    };
    ($name:ident, $client:expr, [$($scenario:ident),+ $(,)?]) => {
        mod $name {
            use super::*;
            $(
                #[tokio::test]
                async fn $scenario() {
                    $crate::clients::matrix::$scenario($client).await;
                }
            )+
        }
    };
}
