use std::fmt::Write;

use futures::executor::block_on;
use gateway_model::{DigestAlgorithm, Ecosystem, Fact};
use http::{HeaderMap, Method, header};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::{
    Catalogue, Standing,
    testing::{FakeUpstream, GATEWAY, catalogue, classify, seeded},
};

const REGISTRY: &str = "https://registry.example/npm/";
const YARN: &str = "yarn/1.22.22 npm/? node/v20.0.0 linux x64";

fn name(name: &str) -> PackageName {
    PackageName::parse(Ecosystem::Npm, name).unwrap()
}

fn package(versions: &[&str], latest: &str) -> Value {
    let mut package = json!({
        "name": "@acme/demo",
        "readme": "Hello",
        "_distfiles": {"x": {"url": REGISTRY}},
        "dist-tags": {"latest": latest},
        "time": {"modified": "2024-02-01T00:00:00.000Z"},
    });
    for version in versions {
        package["time"][version] = json!("2024-01-01T00:00:00.000Z");
        package["versions"][version] = json!({
            "name": "@acme/demo",
            "version": version,
            "license": "MIT",
            "_resolved": REGISTRY,
            "dist": {"tarball": format!("{REGISTRY}blobs/{version}?signature=1")},
        });
    }
    package
}

fn registry(package: &Value) -> FakeUpstream {
    FakeUpstream::new(&Npm, REGISTRY).with("@acme%2Fdemo", JSON, package.to_string())
}

fn offering(package: &Value, standings: &[(&str, Standing)]) -> Catalogue {
    catalogue(&name("@acme/demo"), vec![registry(package)], standings)
}

fn steered(version: &str) -> (&str, Standing) {
    (version, Standing::Steered("blocked by no-bad".into()))
}

fn get(catalogue: &Catalogue, path: &str, accept: &str, user_agent: &str) -> Option<Value> {
    let headers = [(header::ACCEPT, accept), (header::USER_AGENT, user_agent)];
    let Ok(Route::Package(name, view)) = classify(&Npm, path, &headers) else {
        panic!("{path} is not a package's document");
    };
    assert_eq!(name, catalogue.name);
    let reply = block_on(view.render(catalogue)).unwrap()?;
    Some(serde_json::from_slice(&reply.body).unwrap())
}

fn full(catalogue: &Catalogue, user_agent: &str) -> Value {
    get(catalogue, "@acme%2fdemo", JSON, user_agent).unwrap()
}

fn keys(object: &Value) -> Vec<&String> {
    object.as_object().unwrap().keys().collect()
}

fn file(path: &str) -> Option<PackageFile> {
    match classify(&Npm, path, &[]) {
        Ok(Route::File(file)) => Some(file),
        _ => None,
    }
}

fn release_with(fields: &Value) -> crate::Release {
    let mut package = package(&["1.0.0"], "1.0.0");
    let manifest = package["versions"]["1.0.0"].as_object_mut().unwrap();
    manifest.remove("license");
    manifest.extend(fields.as_object().unwrap().clone());
    offering(&package, &[]).offers.remove(0).release
}

#[test]
fn all_spellings_of_a_scoped_tarball_are_one_file() {
    let plain = file("@acme/demo/-/demo-1.0.0-rc.1.tgz").unwrap();
    assert_eq!(plain.name.as_str(), "@acme/demo");
    assert_eq!(plain.version.as_str(), "1.0.0-rc.1");
    for path in [
        "@acme%2fdemo/-/demo-1.0.0-rc.1.tgz",
        "%40acme%2Fdemo/-/demo-1.0.0-rc.1.tgz",
        "@acme/demo/-/@acme/demo-1.0.0-rc.1.tgz",
        "@acme/demo/download/@acme/demo-1.0.0-rc.1.tgz",
        "artifactory/api/npm/all/@acme/demo/-/@acme/demo-1.0.0-rc.1.tgz",
        "download/@acme/demo/1.0.0-rc.1/0a1b2c",
    ] {
        assert_eq!(file(path).as_ref(), Some(&plain), "{path}");
    }
}

#[test]
fn a_tarball_must_belong_to_its_folder() {
    for path in [
        "demo/-/other-1.0.0.tgz",
        "demo/-/demo-extra-1.0.0.tgz",
        "demo/-/Demo-1.0.0.tgz",
        "demo/-/demo-1.0.0.zip",
        "demo/-/@acme/demo-1.0.0.tgz",
        "@acme/demo/-/@other/demo-1.0.0.tgz",
        "@acme/-/demo-1.0.0.tgz",
    ] {
        assert_eq!(file(path), None, "{path}");
    }
}

#[test]
fn publishing_and_signing_in_are_refused() {
    let headers = HeaderMap::new();
    for (method, path) in [
        (Method::PUT, "demo"),
        (Method::PUT, "-/package/demo/dist-tags/next"),
        (Method::DELETE, "demo/-/demo-1.0.0.tgz/-rev/1"),
        (Method::POST, "-/v1/login"),
    ] {
        let request = ClientRequest::new(&method, path, None, &headers).unwrap();
        assert_eq!(Npm.classify(&request).err(), Some(RouteError::ReadOnly));
    }
}

#[test]
fn a_tarball_is_where_the_document_says() {
    let upstream = registry(&package(&["1.0.0"], "1.0.0"));
    let locate = |path| block_on(Npm.locate(&upstream, &file(path).unwrap())).unwrap();

    let source = locate("@acme/demo/-/demo-1.0.0.tgz").unwrap();

    assert_eq!(
        source.url.as_str(),
        format!("{REGISTRY}blobs/1.0.0?signature=1")
    );
    assert_eq!(locate("@acme/demo/-/demo-2.0.0.tgz"), None);
}

#[test]
fn a_tarball_is_found_under_the_name_that_the_registry_gives_it() {
    let tarballs = [
        ("1.0.0-beta", "demo-1.0.0beta.tgz"),
        ("1.1.0", "old%20name.tgz"),
        ("1.2.0", "1.2.0/package.tgz"),
        ("1.3.0", "1.3.0/package.tgz"),
        ("1.4.0", "demo-1.3.0.tgz"),
    ];
    let mut package = package(&tarballs.map(|(version, _)| version), "1.3.0");
    for (version, link) in tarballs {
        package["versions"][version]["dist"]["tarball"] = json!(link);
    }
    let name = name("@acme/demo");
    let listing = block_on(registry(&package).listing(&name))
        .unwrap()
        .unwrap();

    for (file_name, version) in [
        ("demo-1.0.0beta.tgz", Some("1.0.0-beta")),
        ("old name.tgz", Some("1.1.0")),
        ("demo-v1.1.0.tgz", Some("1.1.0")),
        ("demo-1.3.0.tgz", Some("1.3.0")),
        ("package.tgz", None),
        ("other-1.1.0.tgz", None),
    ] {
        let usual = version.and_then(|it| file(&format!("@acme/demo/-/demo-{it}.tgz")));
        assert_eq!(
            Npm.find_file(&name, file_name, &listing),
            usual,
            "{file_name}"
        );
    }
}

#[test]
fn a_name_that_is_also_a_word_of_the_protocol_is_still_a_package() {
    for (path, package) in [
        ("download/1.0.0", "download"),
        ("@acme/download/latest", "@acme/download"),
        ("-/package/download/dist-tags", "download"),
        ("-/package/@acme%2fdownload/dist-tags", "@acme/download"),
        ("-/0.0.1", "-"),
        (
            "gw/npm/all/-/npm/v1/attestations/@acme%2fdemo@1.0.0",
            "@acme/demo",
        ),
    ] {
        let route = classify(&Npm, path, &[]);
        assert!(
            matches!(route, Ok(Route::Package(it, _)) if it == name(package)),
            "{path}"
        );
    }
}

#[test]
fn licences_are_read_in_every_form_that_npm_has_had() {
    for (fields, expected) in [
        (json!({"license": "(MIT OR ISC)"}), Some("(MIT OR ISC)")),
        (json!({"license": {"type": "MIT"}}), Some("MIT")),
        (
            json!({"licenses": [{"type": "MIT"}, "ISC"]}),
            Some("MIT OR ISC"),
        ),
        (json!({"license": "", "licenses": "ISC"}), Some("ISC")),
        (json!({"license": 7}), None),
        (json!({}), None),
    ] {
        let license = release_with(&fields).facts.license;
        assert_eq!(license, Fact::Known(expected.map(Into::into)), "{fields}");
    }
}

#[test]
fn reads_dates_scripts_deprecation_provenance_and_digests() {
    let plain = release_with(&json!({"deprecated": "", "scripts": {"test": "x"}})).facts;
    assert_eq!(
        plain.published_at,
        Fact::Known("2024-01-01T00:00:00Z".parse().unwrap())
    );
    assert_eq!(plain.deprecation, Fact::Known(None));
    assert_eq!(plain.install_scripts, Fact::Known(false));
    assert_eq!(plain.provenance, Fact::Known(false));

    let marked = release_with(&json!({
        "deprecated": "use other",
        "scripts": {"postinstall": "x"},
        "dist": {
            "tarball": "demo.tgz",
            "shasum": "0".repeat(40),
            "integrity": format!("sha1-{}= sha512-{}==", "A".repeat(27), "A".repeat(86)),
            "attestations": {"provenance": {"predicateType": "slsa"}},
        },
    }));
    assert_eq!(
        marked.facts.deprecation,
        Fact::Known(Some("use other".into()))
    );
    assert_eq!(marked.facts.install_scripts, Fact::Known(true));
    assert_eq!(marked.facts.provenance, Fact::Known(true));
    let digest = marked.files[0].digest.as_ref().unwrap();
    assert_eq!(digest.algorithm, DigestAlgorithm::Sha512);

    let native = release_with(&json!({"gypfile": true})).facts;
    assert_eq!(native.install_scripts, Fact::Known(true));
}

#[test]
fn publishers_are_read_as_accounts_and_as_workflows() {
    let workflow = json!({"name": "GitHub Actions", "trustedPublisher": {"id": "github"}});
    let manifests = [
        json!({"_npmUser": {"name": "owner"}, "maintainers": ["Deputy <deputy@example.com>"]}),
        json!({"_npmUser": {"name": "deputy"}, "repository": "acme/demo"}),
        json!({"_npmUser": workflow, "repository": {"url": "git@github.com:acme/demo.git"}}),
        json!({"_npmUser": workflow, "repository": "outsider/demo"}),
    ];
    let mut package = json!({"versions": {}});
    for (major, mut manifest) in manifests.into_iter().enumerate() {
        manifest["dist"] = json!({"tarball": "demo.tgz"});
        package["versions"][format!("{major}.0.0")] = manifest;
    }
    let name = PackageName::parse(Ecosystem::Npm, "demo").unwrap();
    let registry = FakeUpstream::new(&Npm, "https://registry.example/");
    let registry = registry.with("demo", "application/json", package.to_string());
    let listing = block_on(registry.listing(&name)).unwrap().unwrap();
    let newcomers = listing.releases().iter().map(|release| {
        let newcomer = release.facts.newcomer.known().unwrap();
        newcomer.as_ref().map(|it| it.name.as_str())
    });
    let outsider = Some("a workflow in github.com/outsider/demo");
    assert!(newcomers.eq([None, None, None, outsider]));
}

#[test]
fn an_error_page_is_not_an_empty_package_but_an_unpublished_one_is() {
    let read = |package| block_on(registry(&package).listing(&name("@acme/demo")));
    assert!(read(json!({"error": "try later"})).is_err());
    let unpublished = read(json!({"time": {"unpublished": {}}})).unwrap().unwrap();
    assert!(unpublished.releases().is_empty());
}

#[test]
fn every_link_leads_to_the_gateway() {
    let mut package = package(&["1.0.0"], "1.0.0");
    package["versions"]["1.0.0"]["dist"]["attestations"] = json!({"url": REGISTRY});
    package["versions"]["not a version"] = json!({"dist": {"tarball": REGISTRY}});
    let catalogue = offering(&package, &[]);

    let document = full(&catalogue, "");

    assert!(!document.to_string().contains("registry.example"));
    assert_eq!(document["readme"], "Hello");
    assert_eq!(
        document["versions"]["1.0.0"]["dist"],
        json!({
            "tarball": format!("{GATEWAY}@acme/demo/-/demo-1.0.0.tgz"),
            "attestations": {"url": format!("{GATEWAY}-/npm/v1/attestations/@acme%2Fdemo@1.0.0")},
        })
    );
}

#[test]
fn the_abbreviated_document_keeps_what_installers_need() {
    let mut package = package(&["1.0.0"], "1.0.0");
    package["versions"]["1.0.0"]["scripts"] = json!({"install": "make"});

    let document = get(&offering(&package, &[]), "@acme/demo", ABBREVIATED, "").unwrap();

    assert_eq!(
        keys(&document),
        ["versions", "dist-tags", "name", "modified"]
    );
    assert_eq!(
        keys(&document["versions"]["1.0.0"]),
        ["name", "version", "dist", "hasInstallScript"]
    );
}

#[test]
fn a_steered_version_is_deprecated_and_latest_moves_down_to_a_stable_one() {
    let package = package(&["1.0.0", "1.1.0-rc.1", "1.1.0", "2.0.0"], "1.1.0");
    let catalogue = offering(&package, &[steered("1.1.0")]);

    let document = full(&catalogue, "");

    assert_eq!(document["dist-tags"], json!({"latest": "1.0.0"}));
    assert_eq!(
        document["versions"]["1.1.0"]["deprecated"],
        "blocked by no-bad"
    );
    let get = |path| get(&catalogue, path, JSON, "");
    assert_eq!(get("@acme/demo/latest").unwrap()["version"], "1.0.0");
    assert_eq!(get("@acme/demo/1.1.0").unwrap()["version"], "1.1.0");
    assert_eq!(get("@acme/demo/3.0.0"), None);
    assert_eq!(
        get("-/package/@acme%2fdemo/dist-tags").unwrap(),
        document["dist-tags"]
    );
}

#[test]
fn latest_stays_on_a_blocked_version_when_nothing_below_is_allowed() {
    let package = package(&["1.0.0", "2.0.0-rc.1"], "1.0.0");
    let document = full(&offering(&package, &[steered("1.0.0")]), "");
    assert_eq!(document["dist-tags"]["latest"], "1.0.0");
}

#[test]
fn a_hidden_version_leaves_no_trace_and_a_listed_one_no_mark() {
    let mut package = package(&["1.0.0", "1.1.0"], "1.1.0");
    package["dist-tags"]["next"] = json!("1.1.0");

    let hidden = offering(&package, &[("1.1.0", Standing::Hidden("no".into()))]);
    assert!(!full(&hidden, "").to_string().contains("1.1.0"));
    assert_eq!(get(&hidden, "@acme/demo/1.1.0", JSON, ""), None);

    let listed = offering(&package, &[("1.1.0", Standing::Listed("no".into()))]);
    assert_eq!(full(&listed, ""), full(&offering(&package, &[]), ""));
}

#[test]
fn only_a_version_that_would_trap_a_range_is_set_aside() {
    let versions = ["1.0.0", "1.0.1", "1.0.2", "1.1.0", "2.0.0", "2.1.0"];
    let blocked = ["1.0.1", "1.1.0", "2.1.0"].map(steered);
    let mut package = package(&versions, "2.1.0");
    let all_but_the_trap = ["1.0.0", "1.0.1", "1.0.2", "2.0.0", "2.1.0"];
    let catalogue = offering(&package, &blocked);

    assert_eq!(keys(&full(&catalogue, "npm/11")["versions"]), versions);
    assert_eq!(
        keys(&full(&catalogue, "Bun/1.5.0")["versions"]),
        all_but_the_trap
    );
    let yarn = full(&catalogue, YARN);
    let key = yarn["dist-tags"]["1.1.0"].as_str().unwrap();
    assert!(key.starts_with("0.0.0-"));
    assert_eq!(yarn["versions"][key]["version"], "1.1.0");

    for version in ["1.0.0", "1.0.2"] {
        package["versions"][version]["deprecated"] = json!("move to 2");
    }
    let npm = full(&offering(&package, &blocked), "npm/11");
    assert_eq!(keys(&npm["versions"]), all_but_the_trap);
    assert_eq!(keys(&npm["policyRestrictions"]["versions"]), ["1.1.0"]);
}

#[test]
fn sources_merge_and_the_first_supplies_a_shared_version() {
    let mut second = package(&["1.0.0", "2.0.0"], "2.0.0");
    second["versions"]["1.0.0"]["license"] = json!("ISC");
    let sources = vec![registry(&package(&["1.0.0"], "1.0.0")), registry(&second)];

    let document = full(&catalogue(&name("@acme/demo"), sources, &[]), "");

    assert_eq!(keys(&document["versions"]), ["1.0.0", "2.0.0"]);
    assert_eq!(keys(&document["time"]), ["modified", "1.0.0", "2.0.0"]);
    assert_eq!(document["versions"]["1.0.0"]["license"], "MIT");
    assert_eq!(document["dist-tags"]["latest"], "2.0.0");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_link_that_we_write_names_the_same_release(
        text in "(@[a-z0-9.-]{1,4}/)?[a-zA-Z0-9._-][a-z0-9._~!'()*-]{0,8}",
        version in "[0-9]\\.[0-9]\\.[0-9](-[a-z0-9-]{1,4})?(\\+[a-z0-9]{1,3})?",
    ) {
        let Ok(name) = PackageName::parse(Ecosystem::Npm, &text) else { return Ok(()) };
        let version = Version::parse(Ecosystem::Npm, &version).unwrap();
        let link = path::tarball_url(&GATEWAY.parse().unwrap(), &name, &version);

        let release = crate::Release::new(version.clone(), Facts::default(), Vec::new());
        let file = match classify(&Npm, link.as_str().strip_prefix(GATEWAY).unwrap(), &[]) {
            Ok(Route::File(file)) => file,
            Ok(Route::Listed(name, file_name)) => {
                Npm.find_file(&name, &file_name, &Listing::new(vec![release])).unwrap()
            }
            _ => panic!("{link} is no tarball"),
        };

        prop_assert_eq!(file.file_name, path::tarball_name(&name, &version));
        prop_assert_eq!((file.name, file.version.as_str()), (name, version.as_str()));
    }

    /// Plays each client's choice from `^major` on a random package.
    #[test]
    fn a_caret_range_finds_an_allowed_version_if_there_is_one(
        releases in prop::collection::btree_map((1..4, 0..3, 0..3), any::<(bool, bool)>(), 1..12),
        major in 1..4,
        user_agent in prop::sample::select(vec!["npm/11", "pnpm/10", "Bun/1.5.0", YARN]),
    ) {
        let mut numbers = String::new();
        for (major, minor, patch) in releases.keys() {
            write!(numbers, "{major}.{minor}.{patch} ").unwrap();
        }
        let numbers: Vec<_> = numbers.split_whitespace().collect();
        let mut package = package(&numbers, numbers.last().unwrap());
        let mut blocked = Vec::new();
        for (number, (is_blocked, is_deprecated)) in numbers.iter().zip(releases.values()) {
            package["versions"][number]["deprecated"] = json!(is_deprecated);
            blocked.extend(is_blocked.then(|| steered(number)));
        }
        let in_range = |number: &&str| number.starts_with(&format!("{major}."));
        let is_allowed = |number: &str| blocked.iter().all(|(other, _)| *other != number);

        let document = full(&offering(&package, &blocked), user_agent);

        let listed = keys(&document["versions"]).into_iter().map(String::as_str).filter(in_range);
        let choice = if user_agent == "npm/11" {
            listed.max_by_key(|number| document["versions"][number]["deprecated"] == false)
        } else {
            document["dist-tags"]["latest"].as_str().filter(in_range).or(listed.max())
        };
        let has_allowed = numbers.iter().copied().filter(in_range).any(is_allowed);
        prop_assert_eq!(choice.is_some_and(is_allowed), has_allowed);
    }
}

#[test]
fn a_registry_that_ignores_case_gives_a_package_no_second_name() {
    let package = package(&["1.0.0"], "1.0.0").to_string();
    let upstream = FakeUpstream::new(&Npm, REGISTRY).with("@acme%2FDemo", JSON, package);
    let error = block_on(upstream.listing(&name("@acme/Demo"))).unwrap_err();
    assert!(
        error.to_string().contains("describes @acme/demo"),
        "{error}"
    );
}

#[test]
fn a_hyphen_is_a_package_too() {
    assert_eq!(file("-/-/--0.0.1.tgz").unwrap().name.as_str(), "-");
}
