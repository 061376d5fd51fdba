use gateway_model::{Fact, Facts};

use super::*;
use crate::testing::{catalogue, recorded_responses};

fn listed(upstream: &FakeUpstream) -> Vec<String> {
    let listing = read(upstream).unwrap().unwrap();
    let releases = listing.releases().iter();
    releases.map(|it| it.version.as_str().to_owned()).collect()
}

fn locate(upstream: &FakeUpstream, path: &str) -> Result<Option<String>, UpstreamError> {
    let source = block_on(Composer.locate(upstream, &file(&format!("dists/acme/demo/{path}"))))?;
    Ok(source.map(|source| source.url.into()))
}

fn facts(fields: &Value) -> Facts {
    let listing = read(&inline(&[with(entry("1.0.0", '1'), fields)]));
    listing.unwrap().unwrap().releases()[0].facts.clone()
}

#[test]
fn a_version_that_is_no_version_goes_by_its_normal_form() {
    let odd = with(
        entry("1.0-next.3", 'a'),
        &json!({"version_normalized": "1.0.0.0-alpha3"}),
    );
    let listing = read(&inline(&[odd, entry("master", 'b')]))
        .unwrap()
        .unwrap();
    let versions = listing.releases().iter().map(|it| it.version.canonical());
    assert_eq!(versions.collect::<Vec<_>>(), ["dev-master", "1-alpha3"]);
}

#[test]
fn every_layout_gives_the_same_listing() {
    let (tag, branch) = (entry("1.0.0", '1'), entry("dev-main", '2'));
    let keyed = json!({"packages": {"Acme/Demo": {"1.0.0": tag, "dev-main": branch}}});
    let providers = json!({"providers": {"acme/demo": {"sha256": "b"}}});
    let files = [
        (
            "p2/acme/demo.json",
            json!({"packages": {"acme/demo": [tag]}}),
        ),
        (
            "p2/acme/demo~dev.json",
            json!({"packages": {"acme/demo": [branch]}}),
        ),
        (
            "outer.json",
            json!({"includes": {"outer.json": {}, "all$a.json": {}}}),
        ),
        ("all$a.json", keyed.clone()),
        ("p/latest$a.json", providers),
        ("p/acme/demo$b.json", keyed.clone()),
        ("p/acme/demo.json", keyed.clone()),
    ];
    for root in [
        json!({"packages": [], "metadata-url": "/php/p2/%package%.json"}),
        json!({"metadata-url": "p2/%package%.json", "available-packages": ["ACME/demo"]}),
        json!({"metadata-url": format!("{BASE}p2/%package%.json"), "available-package-patterns": ["acme/d*"]}),
        keyed.clone(),
        with(
            keyed.clone(),
            &json!({"metadata-url": "/elsewhere/%package%.json"}),
        ),
        json!({"packages": [], "includes": {"outer.json": {"sha1": "a"}}}),
        json!({"providers-lazy-url": "/php/p/%package%.json"}),
        json!({
            "providers-url": "/php/p/%package%$%hash%.json",
            "provider-includes": {"p/latest$%hash%.json": {"sha256": "a"}},
        }),
    ] {
        let upstream = site(&files).with("packages.json", JSON, root.to_string());
        assert_eq!(listed(&upstream), ["dev-main", "1.0.0"], "{root}");
        let other = block_on(Composer.read_listing(&upstream, &name("acme/other")));
        assert_eq!(other, Ok(None), "{root}");
    }
}

#[test]
fn a_name_that_the_remote_does_not_list_is_not_asked_for() {
    let root = json!({"metadata-url": "p2/%package%.json", "available-packages": ["acme/other"]});
    let upstream = site(&[("packages.json", root)]);
    assert_eq!(read(&upstream), Ok(None));
    assert_eq!(upstream.asked.lock().unwrap().len(), 1);
}

#[test]
fn a_broken_remote_is_not_an_empty_one() {
    let root = ("packages.json", json!({"metadata-url": "%package%.json"}));
    let file = |body| vec![root.clone(), ("acme/demo.json", body)];
    for files in [
        vec![],
        vec![("packages.json", json!({"error": "sign in"}))],
        vec![("packages.json", json!({"includes": {"gone.json": {}}}))],
        file(json!({"error": "sign in"})),
        file(json!({"packages": {"acme/demo": [1]}})),
        file(json!({"minified": "composer/3.0", "packages": {"acme/demo": []}})),
    ] {
        assert!(read(&site(&files)).is_err(), "{files:?}");
    }
}

#[test]
fn a_broken_file_of_branches_fails_only_branches() {
    let tags = json!({"packages": {"acme/demo": [entry("1.0.0", '1')]}});
    let upstream = site(&[
        ("packages.json", json!({"metadata-url": "%package%.json"})),
        ("acme/demo.json", tags),
        ("acme/demo~dev.json", json!("oops")),
    ]);
    assert_eq!(listed(&upstream), ["1.0.0"]);
    assert!(locate(&upstream, "dev-main/a.zip").is_err());
}

#[test]
fn entries_of_other_packages_and_unreadable_versions_are_passed_over() {
    let stranger = with(entry("2.0.0", '2'), &json!({"name": "acme/other"}));
    let entries = [stranger, entry("one or so", '3'), entry("1.0.0", '1')];
    assert_eq!(listed(&inline(&entries)), ["1.0.0"]);
}

#[test]
fn dates_are_read_in_every_form_and_the_registry_s_own_comes_first() {
    let expected = Fact::Known("2024-05-06T00:00:00Z".parse().unwrap());
    for fields in [
        json!({"time": "2024-05-06T02:00:00+02:00"}),
        json!({"time": "2024-05-06 00:00:00"}),
        json!({"time": "2024-05-06"}),
        json!({"time": "2001-01-01", "published-time": "2024-05-06T00:00:00+00:00"}),
    ] {
        assert_eq!(facts(&fields).published_at, expected, "{fields}");
    }
    let undated = facts(&json!({"time": "soon"})).published_at;
    assert_eq!(undated, Fact::NotGiven);
}

#[test]
fn licences_abandonment_and_plugins_are_facts() {
    let text = |text: &str| Fact::Known(Some(text.into()));
    let plain = facts(&json!({"license": [], "abandoned": false, "type": "library"}));
    assert_eq!(plain.license, Fact::Known(None));
    assert_eq!(plain.deprecation, Fact::Known(None));
    assert_eq!(plain.install_scripts, Fact::Known(false));

    let plugin = facts(&json!({
        "license": ["MIT", "(ISC and Zlib)"], "abandoned": "acme/new", "type": "composer-plugin",
    }));
    assert_eq!(plugin.license, text("MIT OR (ISC AND Zlib)"));
    assert_eq!(plugin.deprecation, text("abandoned in favour of acme/new"));
    assert_eq!(plugin.install_scripts, Fact::Known(true));

    let old = facts(&json!({"license": "MIT", "abandoned": true}));
    assert_eq!(
        (old.license, old.deprecation),
        (text("MIT"), text("abandoned"))
    );
}

#[test]
fn a_commit_to_a_branch_is_not_the_newest_release() {
    let upstream = inline(&[
        with(entry("1.0.0", '1'), &json!({"time": "2020-01-01"})),
        with(entry("2.x-dev", '2'), &json!({"time": "2024-01-01"})),
    ]);
    let listing = read(&upstream).unwrap().unwrap();
    assert_eq!(listing.newest().unwrap().version.as_str(), "1.0.0");
}

#[test]
fn a_branch_serves_its_earlier_commits_but_not_another_version_s() {
    let upstream = inline(&[entry("1.0.0", '1'), entry("dev-main", '2')]);
    let at = |version, digit| locate(&upstream, &format!("{version}/{}.zip", commit(digit)));
    let url = |digit| entry("", digit)["dist"]["url"].as_str().map(str::to_owned);

    assert_eq!(at("v1.0", '1'), Ok(url('1')));
    assert_eq!(at("dev-main", '2'), Ok(url('2')));
    assert_eq!(at("dev-main", '3'), Ok(url('3')));
    assert_eq!(at("1.0.0", '3'), Ok(None));
    assert_eq!(at("dev-other", '3'), Ok(None));
    assert!(matches!(
        at("dev-main", '1'),
        Err(UpstreamError::BadRequest(_))
    ));
    for other_name in ["1111111.zip", "1.0.0.zip", "main.zip"] {
        assert_eq!(
            locate(&upstream, &format!("dev-main/{other_name}")),
            Ok(None)
        );
    }
}

#[test]
fn a_preferred_mirror_is_where_archives_come_from() {
    let tag = with(
        entry("v1.0", '1'),
        &json!({"version_normalized": "1.0.0.0"}),
    );
    let mirrors = json!([
        {"dist-url": "/spare/%package%.zip"},
        {"dist-url": "/dists/%package%/%version%/%reference%.%type%", "preferred": true},
    ]);
    let root = json!({"packages": {"acme/demo": [tag]}, "mirrors": mirrors});
    let file_name = format!("{}.zip", commit('1'));
    assert_eq!(
        locate(
            &site(&[("packages.json", root)]),
            &format!("v1.0/{file_name}")
        ),
        Ok(Some(format!(
            "https://registry.example/dists/acme/demo/1.0.0.0/{file_name}"
        )))
    );
}

#[test]
#[ignore = "reads PUBLIC_DATA"]
fn every_recorded_response_is_read_and_served_whole() {
    let responses = recorded_responses("composer");
    let upstream = || {
        let empty = FakeUpstream::new(&Composer, "https://registry.example/");
        let files = responses.iter().cloned();
        files.fold(empty, |site, (path, body)| site.with(&path, JSON, body))
    };
    for (path, body) in &responses {
        let Ok(Route::Package(name, _)) = classify(&Composer, path, &[]) else {
            let as_metadata = upstream().with("p2/acme/demo.json", JSON, body.clone());
            match path.as_str() {
                "packages.json" => assert_eq!(read(&upstream()), Ok(None)),
                "not-found.txt" => assert!(read(&as_metadata).is_err()),
                _ => panic!("{path} is not read"),
            }
            continue;
        };
        let catalogue = catalogue(&name, vec![upstream()], &[]);
        for offer in &catalogue.offers {
            let Facts {
                published_at,
                license,
                ..
            } = &offer.release.facts;
            assert!(published_at.known().is_some(), "{offer:?}");
            assert!(matches!(license, Fact::Known(Some(_))), "{offer:?}");
        }

        let (served, entries) = render(path, &catalogue);
        let original: Value = serde_json::from_slice(body).unwrap();
        assert_eq!(
            served["security-advisories"],
            original["security-advisories"]
        );
        let differences = original["packages"][name.as_str()].as_array().unwrap();
        assert_eq!(entries.len(), differences.len(), "{path}");
        let mut whole = json!({});
        for difference in differences {
            whole = with(whole, difference);
            let mut expected = whole.clone();
            let fields = expected.as_object_mut().unwrap();
            fields.retain(|key, value| key != "source" && value != "__unset");
            let entry = entries.iter().find(|it| it["version"] == whole["version"]);
            let link = entry.unwrap()["dist"]["url"].as_str().unwrap();
            expected["dist"]["url"] = link.into();
            assert_eq!(entry, Some(&expected));

            let file = file(link.strip_prefix(GATEWAY).unwrap());
            let offer = catalogue.offer(&file.version).unwrap();
            let source = &offer.release.files[0];
            assert_eq!(source.file_name, file.file_name);
            assert_eq!(whole["dist"]["url"], source.url.as_str());
        }
    }
}
