use gateway_e2e::{
    Fixture, Upstream,
    clients::{
        Outcome, PackageClient, Project,
        exec::{ExecClient, ExecScene, POLICY, Shell},
    },
    exec_matrix,
    fixtures::Composer,
    tls,
};
use serde_json::{Value, json};

use super::settings::{Settings, assert_guarded};

const CLONE_REFUSED: &str = "only-as-an-archive";

struct Client(Settings);

exec_matrix!(matrix, Client(Settings::Registry));

impl Client {
    async fn run(&self, shell: &Shell, arguments: &[&str]) -> Outcome {
        (self.0.run(shell, "composer", arguments))
            .args(["--no-interaction", "--no-cache"])
            .env("COMPOSER_ALLOW_SUPERUSER", "1")
            .env("COMPOSER_NO_AUDIT", "1")
            // It wraps its errors at the terminal's width.
            .env("COLUMNS", "1000")
            .await
    }
}

impl ExecClient for Client {
    fn fixture(&self) -> &'static dyn Fixture {
        &Composer
    }

    fn programs(&self) -> Vec<&'static str> {
        vec!["composer", "git"]
    }

    fn lockfiles(&self) -> Vec<&'static str> {
        // One from the built-in registry names the archives of our remote, which are on loopback.
        match self.0 {
            Settings::BuiltIn => Vec::new(),
            _ => vec!["composer.lock"],
        }
    }

    async fn lock(&self, scene: &ExecScene, shell: &Shell) -> Outcome {
        let mut manifest = json!({
            "require": {&scene.widget.name: scene.widget.version},
            "config": {"notify-on-install": false},
        });
        if self.0 != Settings::BuiltIn {
            let registry =
                json!({"type": "composer", "url": scene.registry.remote_url("composer")});
            manifest["repositories"] = json!([registry, {"packagist.org": false}]);
        }
        if self.0 == Settings::Contrary {
            manifest["config"]["cafile"] = json!(tls::ca_file());
        }
        shell.project.write("composer.json", manifest.to_string());
        self.run(shell, &["update"]).await
    }

    async fn install_locked(&self, _: &ExecScene, shell: &Shell) -> Outcome {
        shell.project.remove("vendor");
        self.run(shell, &["install"]).await
    }

    fn installed_version(&self, project: &Project, name: &str) -> Option<String> {
        crate::composer::Client.installed_version(project, name)
    }
}

#[tokio::test]
async fn composer_is_guarded_whatever_its_settings_and_clones_nothing() {
    let client = Client(Settings::Registry);
    let Some(scene) = ExecScene::new(&client).await else {
        return;
    };
    for settings in [Settings::BuiltIn, Settings::Contrary] {
        assert_guarded(&scene, &Client(settings), settings).await;
    }

    // With no lockfile, the agent learns of a source from the metadata.
    let shell = scene.under_exec(scene.plain_shell());
    let project = &shell.project;
    client.lock(&scene, &shell).await.expect_success();
    let mut lockfile: Value =
        serde_json::from_str(&project.read("composer.lock").unwrap()).unwrap();
    std::fs::remove_file(project.path("composer.lock")).unwrap();
    project.remove("vendor");
    let preferring = client.run(&shell, &["update", "--prefer-source"]).await;
    preferring.expect_failure().expect_output(CLONE_REFUSED);

    // A source that can really be cloned, as a public one can.
    project.write(
        "source/content.txt",
        format!("{} cloned", scene.widget.name),
    );
    let script = "cd source && git init -q && git add . && \
        git -c user.name=a -c user.email=a@example.com commit -qm a && git tag ours";
    project.run("sh", &["-c", script]).await.expect_success();
    let mut packages = lockfile["packages"].as_array_mut().unwrap().iter_mut();
    let widget = packages.find(|it| it["name"] == scene.widget.name).unwrap();
    widget["source"] = json!({"type": "git", "url": project.path("source"), "reference": "ours"});
    project.write("composer.lock", lockfile.to_string());
    scene.gateway.block(POLICY, &Composer, &scene.widget).await;

    let refused = client.install_locked(&scene, &shell).await.expect_failure();

    refused.expect_output(POLICY).expect_output(CLONE_REFUSED);
    assert_eq!(client.installed_version(project, &scene.widget.name), None);

    // A lockfile that comes after the agent has started, with archives outside the registry's folder.
    let on_a_code_host = lockfile.to_string().replace("/composer/repos/", "/forge/");
    project.write("later.lock", on_a_code_host);
    std::fs::remove_file(project.path("composer.lock")).unwrap();
    let script = "cp later.lock composer.lock && COLUMNS=1000 COMPOSER_ALLOW_SUPERUSER=1 \
        composer install --no-interaction --no-cache";
    let refused = shell.run("sh", &["-c", script]).await.expect_failure();
    refused.expect_output(POLICY).expect_output(CLONE_REFUSED);
    assert_eq!(client.installed_version(project, &scene.widget.name), None);

    // A script that works deep in another project, whose archives are on a host not seen before.
    let code_host = Upstream::start_https();
    let archives = scene.registry.url("/composer/repos/");
    let elsewhere = (lockfile.to_string()).replace(&archives, &code_host.url("/"));
    assert!(elsewhere.contains(&code_host.url("/")));
    let manifest = project.read("composer.json").unwrap();
    let shell = scene.under_exec(scene.plain_shell());
    shell.project.write("a/b/c/composer.json", manifest);
    shell.project.write("a/b/c/composer.lock", elsewhere);
    let script = "COLUMNS=1000 COMPOSER_ALLOW_SUPERUSER=1 composer install -n --no-cache -d a/b/c";
    shell.project.write("build.sh", script);
    let refused = shell.run("sh", &["build.sh"]).await.expect_failure();
    refused.expect_output(POLICY).expect_output(CLONE_REFUSED);
    assert!(code_host.requests().is_empty());
}
