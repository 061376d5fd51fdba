use super::*;

const SEMVER2: &str = "registration-gz-semver2";

fn demo(feed: FakeUpstream, standings: &[(&str, Standing)]) -> Catalogue {
    testing::catalogue(&name("demo"), vec![feed], standings)
}

fn versions(leaves: &[Value]) -> Vec<&str> {
    leaves
        .iter()
        .map(|leaf| leaf["catalogEntry"]["version"].as_str().unwrap())
        .collect()
}

#[test]
fn a_steered_version_is_left_out_only_where_it_would_win_a_float() {
    let all = [
        "0.9.0", "1.0.0", "1.1.0", "1.1.1", "1.2.0", "2.0.0-rc", "2.0.0", "2.1.0-rc",
    ];
    for (blocked, stays) in [
        ("0.9.0", true),
        ("1.0.0", true),
        ("1.1.0", true),
        ("1.1.1", false),
        ("1.2.0", false),
        ("2.0.0-rc", true),
        ("2.0.0", false),
        ("2.1.0-rc", false),
    ] {
        let catalogue = demo(feed_of(&all), &[(blocked, steered())]);
        let reply = render(&catalogue, "v3/flatcontainer/demo/index.json").unwrap();

        let expected: Vec<_> = all
            .into_iter()
            .filter(|&other| stays || other != blocked)
            .collect();
        assert_eq!(body(&reply), json!({"versions": expected}), "{blocked}");
        let warning = reply
            .headers
            .get(WARNING)
            .map(|text| text.to_str().unwrap().to_owned());
        assert_eq!(
            warning,
            (!stays).then(|| format!("demo {blocked} is not offered: policy no-demo"))
        );
    }
}

#[test]
fn each_standing_has_its_place_in_the_registration() {
    let standings = [
        ("2.0.0", Standing::Listed("shown".into())),
        ("3.0.0", steered()),
        ("4.0.0", Standing::Hidden("gone".into())),
    ];
    let catalogue = demo(feed_of(&["1.0.0", "2.0.0", "3.0.0", "4.0.0"]), &standings);

    let leaves = leaves(&catalogue, SEMVER2);
    assert_eq!(versions(&leaves), ["1.0.0", "2.0.0", "3.0.0"]);
    for (leaf, listed) in leaves.iter().zip([true, true, false]) {
        assert_eq!(leaf["catalogEntry"]["listed"], listed);
        let alone = body(&render(&catalogue, leaf["@id"].as_str().unwrap()).unwrap());
        assert_eq!(alone["listed"], listed);
        assert_eq!(alone["packageContent"], leaf["packageContent"]);
    }
    assert_eq!(
        leaves[2]["catalogEntry"]["deprecation"]["message"],
        "policy no-demo"
    );
    assert_eq!(render(&catalogue, "v3/registration/demo/4.0.0.json"), None);

    let list = render(&catalogue, "v3/flatcontainer/demo/index.json").unwrap();
    assert_eq!(body(&list), json!({"versions": ["1.0.0", "2.0.0"]}));
    let completed = render(&catalogue, "v3/autocomplete?id=Demo").unwrap();
    assert_eq!(body(&completed), json!({"data": ["1.0.0", "2.0.0"]}));
}

#[test]
fn each_hive_has_its_own_encoding_and_versions() {
    let mut entries = entries(&["1.0.0-rc", "2.0.0-rc.1", "3.0.0+sha", "4.0.0"]);
    let dependency = json!({"id": "Other", "range": "[1.0.0-rc.1, )"});
    entries[3]["dependencyGroups"] = json!([{"dependencies": [dependency]}]);
    let catalogue = demo(with_package(empty_feed(), "demo", &entries), &[]);

    for (hive, gzipped, count) in [
        ("registration", false, 1),
        ("registration-gz", true, 1),
        (SEMVER2, true, 4),
    ] {
        let index = render(&catalogue, &format!("v3/{hive}/demo/index.json")).unwrap();
        assert_eq!(
            index.headers.contains_key("content-encoding"),
            gzipped,
            "{hive}"
        );
        assert_eq!(leaves(&catalogue, hive).len(), count, "{hive}");
    }
}

#[test]
fn no_link_leads_to_a_host_of_the_feed() {
    let entry = json!({
        "@id": "https://registry.example/catalog/1",
        "version": "1.0.0+sha",
        "iconUrl": "https://blobs.example/flat/demo/1.0.0/icon",
        "projectUrl": "https://project.example/",
        "downloadUrl": "https://blobs.example/elsewhere",
        "deprecation": {"alternatePackage": {"@id": "https://registry.example/#a", "id": "New"}},
        "dependencyGroups": [{
            "targetFramework": "net8.0",
            "dependencies": [{"id": "Other", "registration": "https://registry.example/other"}],
        }],
    });
    let registration = registration(&[entry]).to_string().replace('/', "\\/");
    let feed = feed_of(&["1.0.0"]).with("meta/demo/index.json", JSON, registration);

    let leaf = leaves(&demo(feed, &[]), SEMVER2).remove(0);
    let text = leaf.to_string();
    assert!(
        !text.contains("registry.example") && !text.contains("blobs.example"),
        "{text}"
    );
    assert_eq!(
        leaf["packageContent"],
        format!("{GATEWAY}v3/flatcontainer/demo/1.0.0/demo.1.0.0.nupkg")
    );
    let entry = &leaf["catalogEntry"];
    assert_eq!(entry["projectUrl"], "https://project.example/");
    assert_eq!(
        entry["deprecation"]["alternatePackage"],
        json!({"id": "New"})
    );
    assert_eq!(
        entry["dependencyGroups"][0]["dependencies"][0]["registration"],
        format!("{GATEWAY}v3/{SEMVER2}/other/index.json")
    );
}

#[test]
fn many_versions_are_paged() {
    let all: Vec<_> = (0..130).map(|patch| format!("1.0.{patch}")).collect();
    let all: Vec<_> = all.iter().map(String::as_str).collect();
    let catalogue = demo(feed_of(&all), &[]);

    let index = body(&render(&catalogue, "v3/registration/demo/index.json").unwrap());
    assert_eq!(index["count"], 3);
    assert_eq!(index["items"][0].get("items"), None);
    assert_eq!(versions(&leaves(&catalogue, "registration")), all);
}

#[test]
fn a_version_is_described_by_the_first_source_that_has_it() {
    let source = |title: &str, versions: [&str; 2]| {
        let entries = versions.map(|version| json!({"version": version, "title": title}));
        with_package(empty_feed(), "demo", &entries)
    };
    let flat_only = feed_with(&[("PackageBaseAddress/3.0.0", "flat")]);
    let flat_only = with_json(
        flat_only,
        "flat/demo/index.json",
        &json!({"versions": ["3.0", "4.0"]}),
    );
    let sources = vec![
        source("a", ["2.0.0", "3.0.0"]),
        source("b", ["1.0.0", "2.0"]),
        flat_only,
    ];

    let leaves = leaves(&testing::catalogue(&name("demo"), sources, &[]), SEMVER2);
    let titles: Value = leaves
        .iter()
        .map(|leaf| leaf["catalogEntry"]["title"].clone())
        .collect();
    assert_eq!(titles, json!(["b", "a", "a", null]));
}
