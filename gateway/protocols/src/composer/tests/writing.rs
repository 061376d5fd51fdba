use super::*;
use crate::{Refusal, Standing, testing::catalogue};

const TAGS: &str = "p2/acme/demo.json";
const REASON: &str = "blocked by policy 'strict': it is <bad>";

#[test]
fn leaving_out_a_minified_entry_does_not_change_its_successors() {
    let first = with(
        entry("3.0.0", '3'),
        &json!({"license": ["MIT"], "bin": ["a"]}),
    );
    let differences = json!([
        first,
        {"version": "2.0.0", "require": {"php": ">=8"}, "bin": "__unset"},
        {"version": "1.0.0"},
    ]);
    let file = json!({"minified": "composer/2.0", "packages": {"acme/demo": differences}});
    let root = json!({"metadata-url": "%package%.json"});
    for hidden in ["3.0.0", "2.0.0"] {
        let upstream = site(&[
            ("packages.json", root.clone()),
            ("acme/demo.json", file.clone()),
        ]);
        let standings = [(hidden, Standing::Hidden(REASON.into()))];

        let (served, entries) = render(TAGS, &catalogue(&demo(), vec![upstream], &standings));

        assert!(!served.to_string().contains(hidden), "{served}");
        assert_eq!(entries[1]["version"], "1.0.0");
        assert_eq!(entries[1]["license"], json!(["MIT"]));
        assert_eq!(entries[1]["require"], json!({"php": ">=8"}));
        assert_eq!(entries[1].get("bin"), None);
        assert_eq!(served["packages"]["acme/demo"][1].get("license"), None);
    }
}

#[test]
fn nothing_in_an_entry_leads_past_the_gateway() {
    let mut tag = entry("1.0.0", '1');
    tag["dist"]["mirrors"] = json!([{"url": "https://code.example/%package%", "preferred": true}]);
    tag["notification-url"] = json!("https://registry.example/downloads/");
    let catalogue = catalogue(&demo(), vec![inline(&[tag, entry("dev-a/b", '2')])], &[]);

    for (path, version, digit) in [
        (TAGS, "1.0.0", '1'),
        ("p2/acme/demo~dev.json", "dev-a/b", '2'),
    ] {
        let commit = commit(digit);
        let url = format!("{GATEWAY}dists/acme/demo/{version}/{commit}.zip");
        let dist = json!({"type": "zip", "url": url, "reference": commit, "shasum": ""});
        let expected = json!({"name": "acme/demo", "version": version, "dist": dist});
        assert_eq!(render(path, &catalogue).1, [expected]);
    }
}

#[test]
fn a_single_file_keeps_its_name_and_a_local_path_is_no_download() {
    let dist = |kind, url| json!({"dist": {"type": kind, "url": url}});
    let upstream = inline(&[
        with(entry("3.0.0", '3'), &dist("file", "/files/tool.phar")),
        with(entry("2.0.0", '2'), &dist("tar", "/files/demo.tar.gz")),
        with(entry("1.0.0", '1'), &dist("path", "../demo")),
    ]);
    let (_, entries) = render(TAGS, &catalogue(&demo(), vec![upstream], &[]));
    for (entry, end) in entries.iter().zip(["3.0.0/tool.phar", "2.0.0/archive.tar"]) {
        assert_eq!(
            entry["dist"]["url"],
            format!("{GATEWAY}dists/acme/demo/{end}")
        );
    }
    assert_eq!(entries[2].get("dist"), None);
}

#[test]
fn steered_versions_are_left_out_with_a_line_for_each_policy() {
    let numbers: Vec<_> = (1..=9).map(|major| format!("{major}.0.0")).collect();
    let entries: Vec<_> = numbers.iter().map(|number| entry(number, '1')).collect();
    let steered = |number| (number, Standing::Steered(REASON.into()));
    let mut standings: Vec<_> = numbers[2..]
        .iter()
        .map(String::as_str)
        .map(steered)
        .collect();
    standings.push((
        "2.0.0",
        Standing::Steered("blocked by policy 'other': why".into()),
    ));

    let (served, entries) = render(
        TAGS,
        &catalogue(&demo(), vec![inline(&entries)], &standings),
    );

    assert_eq!(versions(&entries), ["1.0.0"]);
    assert_eq!(
        served["warning"],
        "acme/demo 9.0.0 is blocked by policy 'strict': it is \\<bad> \
         (also 8.0.0, 7.0.0, 6.0.0, 5.0.0 and 2 more)\n\
         acme/demo 2.0.0 is blocked by policy 'other': why"
    );
}

#[test]
fn a_blocked_version_is_listed_only_where_its_download_would_be_refused() {
    let source_only = |version| with(entry(version, '1'), &json!({"dist": null}));
    let upstream = inline(&[
        entry("4.0.0", '4'),
        with(entry("3.0.0", '3'), &json!({"type": "metapackage"})),
        source_only("2.0.0"),
        source_only("1.0.0"),
    ]);
    let standings = ["4.0.0", "3.0.0", "2.0.0"].map(|it| (it, Standing::Listed(REASON.into())));

    let (_, entries) = render(TAGS, &catalogue(&demo(), vec![upstream], &standings));

    assert_eq!(versions(&entries), ["4.0.0", "1.0.0"]);
    assert_eq!(entries[1]["source"], entry("", '1')["source"]);
}

#[test]
fn each_version_comes_from_the_first_remote_that_has_it() {
    let first = inline(&[entry("1.0.0", '1')]);
    let second = inline(&[entry("2.0.0", '2'), entry("v1.0", '3')]);
    let (_, entries) = render(TAGS, &catalogue(&demo(), vec![first, second], &[]));
    assert_eq!(versions(&entries), ["2.0.0", "1.0.0"]);
}

#[test]
fn a_refusal_is_a_warning_unless_it_is_an_absence() {
    for (status, warning) in [(403, json!("No. See why")), (404, Value::Null)] {
        let refusal = Refusal {
            error: "No".to_owned(),
            title: String::new(),
            status,
            detail: "No. See why".to_owned(),
            code: "code",
            policy_name: None,
            reasons: Vec::new(),
            check_url: None,
        };
        let reply = Composer.explain(&refusal, "");
        let body: Value = serde_json::from_slice(&reply.body).unwrap();
        assert_eq!(reply.headers["content-type"], "application/json");
        assert_eq!((&body["error"], &body["warning"]), (&json!("No"), &warning));
    }
}
