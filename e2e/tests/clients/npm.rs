use std::time::Duration;

use chrono::Utc;
use gateway_e2e::{
    Fixture, Gateway, Release, Upstream, client_matrix,
    clients::{
        Outcome, PackageClient, Project, Registry, Want,
        matrix::{POLICY, Scene},
    },
    eventually,
    fixtures::Npm,
    zip,
};
use serde_json::{Value, json};

/// A client of npm registries, and whether it prints the reason for a block.
#[derive(Clone, Copy)]
struct Client<const TELLS: bool> {
    program: &'static str,
    /// Installs exactly what the lockfile says.
    frozen: &'static [&'static str],
    /// If it is of a format that the gateway checks.
    lockfile: Option<&'static str>,
}

const NPM: Client<true> = Client {
    program: "npm",
    lockfile: Some("package-lock.json"),
    frozen: &["ci"],
};
const PNPM: Client<true> = Client {
    program: "pnpm",
    lockfile: Some("pnpm-lock.yaml"),
    frozen: &["install", "--frozen-lockfile"],
};
const YARN: Client<true> = Client {
    program: "yarn",
    lockfile: Some("yarn.lock"),
    frozen: &["install", "--frozen-lockfile"],
};
const BERRY: Client<true> = Client {
    program: "yarn-berry",
    lockfile: Some("yarn.lock"),
    frozen: &["install", "--immutable"],
};
const BUN: Client<false> = Client {
    program: "bun",
    lockfile: None,
    frozen: &["install", "--frozen-lockfile"],
};

client_matrix!(npm_itself, NPM);
client_matrix!(pnpm, PNPM);
client_matrix!(yarn, YARN);
client_matrix!(yarn_berry, BERRY);
client_matrix!(bun, BUN);
client_matrix!(
    npm_and_teams,
    NPM,
    [an_outsider_is_refused_until_they_join_the_team]
);

impl<const TELLS: bool> Client<TELLS> {
    /// Each run has an empty cache, so that whatever it needs has to pass the gateway.
    async fn run(self, project: &Project, registry: &Registry, arguments: &[&str]) -> Outcome {
        let environment = registry.set_up(project, self.program).await;
        project.remove("~/caches");
        let cache = |name: &str| project.path(&format!("~/caches/{name}"));
        project
            .run(self.program, arguments)
            .envs(environment)
            .env("XDG_CACHE_HOME", cache("xdg"))
            .env("XDG_DATA_HOME", cache("data"))
            .env("npm_config_cache", cache("npm"))
            .env("npm_config_update_notifier", "false")
            .env("YARN_CACHE_FOLDER", cache("yarn"))
            .env("YARN_GLOBAL_FOLDER", cache("berry"))
            .env("YARN_NODE_LINKER", "node-modules")
            .env("YARN_ENABLE_TELEMETRY", "0")
            .env("BUN_INSTALL_CACHE_DIR", cache("bun"))
            .await
    }

    async fn install_from_lockfile(self, scene: &Scene) -> Outcome {
        scene.project.remove("node_modules");
        scene.project.remove(".yarn");
        self.run(&scene.project, &scene.registry, self.frozen).await
    }
}

impl<const TELLS: bool> PackageClient for Client<TELLS> {
    const PRINTS_POLICY: bool = TELLS;

    fn fixture(&self) -> &'static dyn Fixture {
        &Npm
    }

    fn programs(&self) -> Vec<&'static str> {
        vec!["node", self.program]
    }

    async fn install(
        &self,
        project: &Project,
        registry: &Registry,
        name: &str,
        want: Want<'_>,
    ) -> Outcome {
        let range = match want {
            Want::Exactly(version) => version,
            Want::NewestOfMajorOne => "^1.0.0",
        };
        let manifest = json!({"name": "app", "version": "1.0.0", "dependencies": {name: range}});
        project.write("package.json", manifest.to_string());
        self.run(project, registry, &["install"]).await
    }

    async fn lockfiles(&self, scene: &Scene) -> Vec<(&'static str, String)> {
        let mut files = Vec::from_iter(self.lockfile.map(|name| scene.file(name)));
        if self.program == NPM.program {
            let npm = async |arguments: &[&str]| {
                let outcome = self.run(&scene.project, &scene.registry, arguments).await;
                outcome.expect_success().output
            };
            files.push(("bom.json", npm(&["sbom", "--sbom-format=cyclonedx"]).await));
            for version in ["--lockfile-version=2", "--lockfile-version=1"] {
                npm(&["install", "--package-lock-only", version]).await;
                files.push(scene.file("package-lock.json"));
            }
        }
        files
    }

    fn installed_version(&self, project: &Project, name: &str) -> Option<String> {
        installed_version(project, name)
    }
}

pub fn installed_version(project: &Project, name: &str) -> Option<String> {
    let read = |folder| project.read(&format!("{folder}/{name}/package.json"));
    let manifest = read("node_modules").or_else(|| read("node_modules/.pnpm/node_modules"))?;
    let manifest: Value = manifest.parse().ok()?;
    Some(manifest["version"].as_str()?.to_owned())
}

/// With `latest` in another major version it cannot steer, so the rest has to. The lockfile that
/// results then works until its version is blocked too.
async fn steers_an_older_line_and_judges_the_lockfile<const TELLS: bool>(
    client: Client<TELLS>,
    lockfile_tells: bool,
) {
    let Some(scene) = Scene::new(&client).await else {
        return;
    };
    let (gateway, allowed) = (&scene.gateway, &scene.newest_allowed);
    let next_major = Npm.release("widget", "2.0.0");
    gateway.upstream.publish(&Npm, [&next_major]);

    let ranged = scene.install(&client, Want::NewestOfMajorOne).await;
    ranged.expect_success();
    scene.assert_installed(&client, allowed);

    client.install_from_lockfile(&scene).await.expect_success();
    scene.assert_installed(&client, allowed);

    gateway.block("locked-too", &Npm, allowed).await;
    let refused = client.install_from_lockfile(&scene).await.expect_failure();
    assert_eq!(
        refused.output.contains("locked-too"),
        lockfile_tells,
        "{refused:?}"
    );
    scene.assert_recorded("BLOCK", allowed).await;
}

#[tokio::test]
async fn npm_is_steered_in_an_older_line_and_its_lockfile_is_judged() {
    steers_an_older_line_and_judges_the_lockfile(NPM, true).await;
}

#[tokio::test]
async fn pnpm_is_steered_in_an_older_line_and_its_lockfile_is_judged() {
    steers_an_older_line_and_judges_the_lockfile(PNPM, true).await;
}

#[tokio::test]
async fn yarn_is_steered_in_an_older_line_and_its_lockfile_is_judged() {
    steers_an_older_line_and_judges_the_lockfile(YARN, false).await;
}

#[tokio::test]
async fn yarn_berry_is_steered_in_an_older_line_and_its_lockfile_is_judged() {
    steers_an_older_line_and_judges_the_lockfile(BERRY, true).await;
}

#[tokio::test]
async fn bun_is_steered_in_an_older_line_and_its_lockfile_is_judged() {
    steers_an_older_line_and_judges_the_lockfile(BUN, false).await;
}

#[tokio::test]
async fn aliases_archives_and_folders_are_told_apart_in_every_lockfile() {
    for client in [NPM, PNPM, YARN, BERRY] {
        let Some(scene) = Scene::new(&client).await else {
            return;
        };
        let (project, upstream) = (&scene.project, &scene.gateway.upstream);
        let archive = |name| Npm.archive(&Release::new(name, "1.0.0"));
        upstream.put("/archives/archived.tgz", archive("archived"));
        project.write("packed.tgz", archive("packed"));
        project.write(
            "member/package.json",
            r#"{"name": "member", "version": "1.0.0"}"#,
        );
        let dependencies = json!({
            "nick": "npm:@acme/widget@1.0.0",
            "archived": upstream.url("/archives/archived.tgz"),
            "packed": "file:./packed.tgz",
            "member": "file:./member",
        });
        let manifest = json!({"name": "app", "private": true, "dependencies": dependencies});
        project.write("package.json", manifest.to_string());
        client
            .run(project, &scene.registry, &["install"])
            .await
            .expect_success();

        let (name, content) = scene.file(client.lockfile.unwrap());
        let check = scene
            .gateway
            .downloader
            .check_lockfile(name, content.clone());
        let report = check.await.expect(200).json();
        let mut found = Vec::new();
        for (list, detail) in [("items", "version"), ("unjudged", "kind")] {
            for entry in report[list].as_array().unwrap() {
                found.push(json!([
                    entry["package"],
                    entry[detail],
                    entry["bypassesGateway"]
                ]));
            }
        }
        found.sort_by_key(ToString::to_string);
        let expected = json!([
            ["@acme/gadget", "1.0.0", false],
            ["@acme/widget", "1.0.0", false],
            ["archived", "url", true],
            ["member", "path", false],
            ["packed", "path", false],
        ]);
        assert_eq!(json!(found), expected, "{content}");
    }
}

#[tokio::test]
async fn yarn_still_reaches_the_refusal_of_a_version_that_is_set_aside() {
    let Some(scene) = Scene::new(&YARN).await else {
        return;
    };
    let next_major = Npm.release("widget", "2.0.0");
    scene.gateway.upstream.publish(&Npm, [&next_major]);

    let pinned = scene.install(&YARN, Want::Exactly("1.2.0")).await;

    pinned.expect_failure().expect_output(POLICY);
    scene.assert_recorded("BLOCK", &scene.blocked).await;
}

#[tokio::test]
async fn pnpm_is_told_why_a_version_is_set_aside() {
    let Some(scene) = Scene::new(&PNPM).await else {
        return;
    };
    let next_major = Npm.release("widget", "2.0.0");
    scene.gateway.upstream.publish(&Npm, [&next_major]);

    let pinned = scene.install(&PNPM, Want::Exactly("1.2.0")).await;

    pinned.expect_failure().expect_output(POLICY);
}

#[tokio::test]
async fn bun_prints_the_reason_when_it_is_verbose() {
    let Some(scene) = Scene::new(&BUN).await else {
        return;
    };
    scene.project.write("package.json", "{}");
    let arguments = ["add", "--verbose", "@acme/widget@1.2.0"];

    let pinned = BUN.run(&scene.project, &scene.registry, &arguments).await;

    pinned.expect_failure().expect_output(POLICY);
}

#[tokio::test]
async fn npm_is_steered_and_told_when_the_allowed_versions_are_deprecated() {
    let Some(scene) = Scene::new(&NPM).await else {
        return;
    };
    let (upstream, path) = (&scene.gateway.upstream, "/npm/@acme/widget");
    let mut document: Value = serde_json::from_slice(&upstream.reply(path).bytes()).unwrap();
    for version in ["1.0.0", "1.1.0"] {
        document["versions"][version]["deprecated"] = json!("no longer maintained");
    }
    upstream.put(path, document);

    let pinned = scene.install(&NPM, Want::Exactly("1.2.0")).await;
    pinned.expect_failure().expect_output(POLICY);

    let ranged = scene.install(&NPM, Want::NewestOfMajorOne).await;
    ranged.expect_success();
    scene.assert_installed(&NPM, &scene.newest_allowed);
}

#[tokio::test]
async fn npm_views_searches_and_audits_but_cannot_publish() {
    let Some(scene) = Scene::new(&NPM).await else {
        return;
    };
    let npm = async |arguments: &[&str]| NPM.run(&scene.project, &scene.registry, arguments).await;
    let upstream = &scene.gateway.upstream;

    npm(&["ping"]).await.expect_success();
    let viewed = npm(&["view", "@acme/widget", "version"]).await;
    assert_eq!(viewed.expect_success().output.trim(), "1.1.0");
    let viewed = npm(&["view", "@acme/widget@1.2.0", "deprecated"]).await;
    viewed.expect_success().expect_output(POLICY);
    let tags = npm(&["dist-tag", "ls", "@acme/widget"]).await;
    tags.expect_success().expect_output("latest: 1.1.0");

    let found = json!({"name": "@acme/widget", "version": "1.1.0", "maintainers": []});
    upstream.put("/npm/-/v1/search", json!({"objects": [{"package": found}]}));
    let searched = npm(&["search", "widget"]).await;
    searched.expect_success().expect_output("@acme/widget");

    let installed = scene.install(&NPM, Want::Exactly("1.0.0")).await;
    installed.expect_success();
    let unanswered = npm(&["audit"]).await.expect_failure();
    assert!(!unanswered.output.contains("0 vulnerabilities"));
    let advisory = json!({
        "id": 1,
        "title": "Gadgets leak",
        "url": "https://advisories.example/1",
        "severity": "high",
        "vulnerable_versions": "<2.0.0",
    });
    let report = json!({"@acme/gadget": [advisory]});
    upstream.put("/npm/-/npm/v1/security/advisories/bulk", report);
    let audited = npm(&["audit"]).await;
    audited.expect_failure().expect_output("Gadgets leak");

    let manifest = json!({"name": "mine", "version": "1.0.0"});
    scene.project.write("package.json", manifest.to_string());
    let published = npm(&["publish"]).await;
    published
        .expect_failure()
        .expect_output("only serves downloads");
}

#[tokio::test]
async fn pnpm_audits_through_the_gateway() {
    let Some(scene) = Scene::new(&PNPM).await else {
        return;
    };
    let installed = scene.install(&PNPM, Want::Exactly("1.0.0")).await;
    installed.expect_success();
    let advisory = json!({
        "id": 1,
        "title": "Gadgets leak",
        "url": "https://advisories.example/1",
        "severity": "high",
        "module_name": "@acme/gadget",
        "vulnerable_versions": "<2.0.0",
        "patched_versions": ">=2.0.0",
        "findings": [{"version": "1.0.0", "paths": [".>@acme/widget>@acme/gadget"]}],
    });
    let counts = json!({"info": 0, "low": 0, "moderate": 0, "high": 1, "critical": 0});
    let tree = json!({"advisories": {"1": advisory}, "metadata": {"vulnerabilities": counts}});
    let upstream = &scene.gateway.upstream;
    upstream.put("/npm/-/npm/v1/security/audits/quick", tree);

    let audited = PNPM.run(&scene.project, &scene.registry, &["audit"]).await;

    audited.expect_failure().expect_output("Gadgets leak");
}

#[tokio::test]
async fn a_critical_advisory_stops_a_pipeline_except_while_an_exception_lasts() {
    let Some(project) = Project::needing(&["npm"]) else {
        return;
    };
    let advisory = json!({
        "id": "GHSA-test-0000-0001",
        "modified": "2024-01-01T00:00:00Z",
        "severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}],
        "affected": [{
            "package": {"ecosystem": "npm", "name": "widget"},
            "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "1.2.6"}]}],
        }],
    });
    let feeds = Upstream::start();
    feeds.put("/npm/all.zip", zip(&[("a.json", advisory.to_string())]));
    let gateway = Gateway::builder()
        .env("OSV_URL", feeds.url("/"))
        .env("OSV_ECOSYSTEMS", "npm")
        .start()
        .await;
    let [vulnerable, fixed] = ["1.2.5", "1.2.6"].map(|version| Release::new("widget", version));
    gateway.upstream.publish(&Npm, [&vulnerable, &fixed]);
    let critical = json!({"conditions": {"cvssMin": 9}});
    gateway.policy("no-critical", critical).await;
    let status = async |release| gateway.download(&Npm, "default", release).await.status;
    eventually("the advisories", async || status(&fixed).await == 200).await;

    let build = json!({"repository": "acme/shop", "build_number": "41"});
    let mut registry = Registry::new(&gateway, &Npm, "default");
    let job = gateway.ci_token("shop-build", build.clone()).await;
    registry.token = job.token().to_owned();
    let install = async |release: &Release| {
        let wanted = format!("widget@{}", release.version);
        NPM.run(&project, &registry, &["install", &wanted]).await
    };
    let installed = || NPM.installed_version(&project, "widget");
    project.write("package.json", "{}");

    let refused = install(&vulnerable).await.expect_failure();
    refused
        .expect_output("no-critical")
        .expect_output("GHSA-test-0000-0001");
    install(&fixed).await.expect_success();
    assert_eq!(installed().as_deref(), Some("1.2.6"));
    for (version, decision) in [("1.2.5", "BLOCK"), ("1.2.6", "ALLOW")] {
        let filters = format!("version={version}&decision={decision}");
        eventually("the pipeline's ledger entry", async || {
            let newest = &gateway.ledger(&filters, 1).await[0];
            newest["tokenName"] == "shop-build" && newest["metadata"] == build
        })
        .await;
    }

    let tomorrow = Utc::now() + Duration::from_hours(24);
    let exception = gateway.exception(&Npm, &vulnerable, tomorrow).await;
    install(&vulnerable).await.expect_success();
    assert_eq!(installed().as_deref(), Some("1.2.5"));

    let soon = json!({"expiresAt": Utc::now() + Duration::from_secs(5)});
    gateway.update("exceptions", &exception, soon).await;
    eventually("its expiry", async || status(&vulnerable).await == 403).await;
    project.remove("node_modules");
    let refused = install(&vulnerable).await.expect_failure();
    refused.expect_output("no-critical");
}
