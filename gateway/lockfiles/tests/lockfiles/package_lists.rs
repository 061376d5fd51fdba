//! Lists of bad packages, in the shapes in which they get published. Every name is made up.

use std::collections::BTreeSet;

use gateway_lockfiles::package_list::{self, MAX_ENTRIES, Options, PackageList};
use gateway_model::Ecosystem::{self, Go, Maven, Npm, Pypi};
use proptest::prelude::*;

/// What each of `SHAPES` lists.
const EXPECTED: [&str; 3] = [
    "npm @acme/widget 1.0.1",
    "npm @acme/widget 1.0.2",
    "npm left_over 2.0.0-rc.1",
];

#[rustfmt::skip]
const SHAPES: &[&str] = &[
    "@acme/widget@1.0.1\n@acme/widget@1.0.2\n\n# and one more\nleft_over@2.0.0-rc.1\n",
    "* @acme/widget@1.0.1, @1.0.2\n* left_over 2.0.0-rc.1",
    "1. `@acme/widget` (1.0.1 and 1.0.2)\n2. **left\\_over** – 2.0.0-rc.1 (2M weekly downloads)",
    "@acme/widget:1.0.1\nnpm:@acme/widget:1.0.2\nleft_over: version 2.0.0-rc.1.",
    "@acme/widget@1.0.1, @acme/widget@1.0.2 and left_over@2.0.0-rc.1",
    "@acme/widget,1.0.1,1.0.2\nnpm,left_over,2.0.0-rc.1",
    "Package,Version\n@acme/widget,= 1.0.1 || = 1.0.2\nleft_over,= 2.0.0-rc.1",
    "package_name,package_versions,sources\n@acme/widget,\"1.0.1, 1.0.2\",\"a, b\"\nleft_over,2.0.0-rc.1,a",
    "name,versions,source\n@acme/widget,1.0.1,1.0.2,a\nleft_over, \"2.0.0-rc.1\", a",
    "sep=;\nThe worm of spring;;\n;;\nPACKAGE NAME;Fixed version;Affected versions\n\
     @acme/widget;1.0.3;\"1.0.1\n1.0.2\"\nleft_over;2.0.0;2.0.0-rc.1",
    "Ecosystem,Namespace,Name,Version,Published\nnpm,@acme,widget,1.0.1,2030-01-02\n\
     npm,acme,widget,1.0.2,2030-01-02\nNPM,,left_over,2.0.0-rc.1,2030-01-02",
    "type,indicator,context\nnpm package,@acme/widget@1.0.1,seen\nnpm package,@acme/widget@1.0.2,seen\n\
     npm package,left_over@2.0.0-rc.1,seen",
    "Package;Affected versions (updated)\n@acme/widget;1.0.1, 1.0.2\nleft_over;2.0.0-rc.1",
    "Package;Unpatched versions;Patched versions\n@acme/widget;1.0.1, 1.0.2;1.0.3\nleft_over;2.0.0-rc.1;2.0.0",
    "Package,Downloads\n@acme/widget@1.0.1, 1.0.2,300\nleft_over@2.0.0-rc.1,12",
    "#\tPackage\tVersion(s)\n1\t@acme/widget\t1.0.1 1.0.2\n2\tleft_over\t2.0.0-rc.1",
    "Package        Versions       Safe version\n@acme/widget   1.0.1, 1.0.2   1.0.3\nleft_over      2.0.0-rc.1     2.0.0",
    "## Affected\n\n| Row | Package | Malicious versions | Latest |\n|--:|---|:-:|---|\n\
     | 1 | [@acme/widget](https://example.org/w) | [1.0.1],[1.0.2] | 1.0.3 |\n| 2 | `left_over` | 2.0.0-rc.1 | 2.0.0 |",
    "Package | Versions\n--- | ---\n@acme/widget | 1.0.1<br>1.0.2\nleft_over | 2.0.0-rc.1",
    "```\npkg:npm/%40acme/widget@1.0.1\npkg:npm/@acme/widget@1.0.2?arch=any\npkg:npm/left_over@2.0.0-rc.1\n```",
    r#"["@acme/widget@1.0.1", "@acme/widget@1.0.2", "left_over@2.0.0-rc.1"]"#,
    "```json\n{\"packages\": {\"@acme/widget\": {\"versions\": [\"1.0.1\", \"1.0.2\"]},\n\
     \"left_over\": {\"versions\": [\"2.0.0-rc.1\"], \"severity\": \"high\"}}}\n```",
    r#"[{"package": {"name": "@acme/widget", "ecosystem": "npm"}, "version": "1.0.1"},
        {"purl": "pkg:npm/%40acme/widget@1.0.2"}, {"packageName": "left_over", "affectedVersions": ["2.0.0-rc.1"]}]"#,
    r#"{"@acme/widget": ["1.0.1", "1.0.2"], "left_over": "2.0.0-rc.1"}"#,
    r#"{"version": "3.0.0", "packages": [{"name": "@acme/widget", "versions": ["1.0.1", "1.0.2"]},
        {"name": "left_over", "version": "2.0.0-rc.1", "downloads": 12}]}"#,
    r#"{"id": "MAL-0000-1", "affected": [{"package": {"ecosystem": "npm", "name": "@acme/widget"}, "versions": ["1.0.1", "1.0.2"]}]}
       {"vulns": [{"id": "MAL-0000-2", "affected": [{"package": {"ecosystem": "npm", "name": "left_over"},
        "ranges": [{"type": "SEMVER", "events": [{"introduced": "2.0.0-rc.1"}, {"last_affected": "2.0.0-rc.1"}]}]}]}]}"#,
];

fn read(ecosystem: impl Into<Option<Ecosystem>>, text: impl AsRef<[u8]>) -> PackageList {
    let options = Options {
        ecosystem: ecosystem.into(),
        all_versions: false,
    };
    package_list::read(text.as_ref(), options).unwrap()
}

fn entries(list: &PackageList) -> Vec<String> {
    let entries = list.entries.iter();
    let lines = entries.map(|it| format!("{} {} {}", it.name.ecosystem(), it.name, it.versions));
    lines.collect()
}

#[test]
fn every_shape_reads_alike_however_it_was_saved() {
    for shape in SHAPES {
        let utf16 = format!("\u{feff}{shape}");
        let utf16: Vec<_> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows = format!("\u{feff}{}\r\n", shape.replace('\n', "\r\n"));
        for saved in [shape.as_bytes(), windows.as_bytes(), &utf16] {
            let list = read(Npm, saved);
            assert_eq!(entries(&list), EXPECTED, "{shape}\n{list:?}");
            assert_eq!(list.rejected, [], "{shape}");
        }
    }
}

#[test]
fn each_ecosystem_keeps_its_own_spelling() {
    let list = read(
        None,
        "## PyPI packages\nAcme_Tool==1.0rc1\nMaven:\norg.acme:core:1.0.Final\n\
         pkg:golang/example.org/Acme/kit@v1.2.3\npkg:maven/org.acme/api@2.0\ncargo: acme_kit 0.1.0\n\
         composer acme/kit dev-main\npkg:gem/acme@1.2\nnuget|Acme.Core|1.2.3.4\npkg:docker/acme@1",
    );
    let expected = [
        "pypi acme-tool 1.0rc1",
        "maven org.acme:core 1.0.Final",
        "go example.org/Acme/kit v1.2.3",
        "maven org.acme:api 2.0",
        "cargo acme_kit 0.1.0",
        "composer acme/kit dev-main",
        "rubygems acme 1.2",
        "nuget acme.core 1.2.3.4",
    ];
    assert_eq!(entries(&list), expected, "{list:?}");
    assert_eq!(list.rejected.len(), 1);
    assert!(list.rejected[0].reason.contains("\"docker\" is not"));
}

#[test]
fn ranges_are_read_where_they_can_mean_one_thing() {
    for (line, expected) in [
        ("a@*", "*"),
        ("a (all versions)", "*"),
        ("a >= 1.0.0, < 1.2.0", ">=1.0.0 <1.2.0"),
        ("a ≤ 1.2.0", "<=1.2.0"),
        ("a >=0", "*"),
        ("a@1.0.0 - 1.0.5", ">=1.0.0 <=1.0.5"),
        ("a 1.0.0–1.0.5", ">=1.0.0 <=1.0.5"),
        ("a 1.0.0 through 1.0.5", ">=1.0.0 <=1.0.5"),
    ] {
        let list = read(Npm, line);
        assert_eq!(entries(&list), [format!("npm a {expected}")], "{line}");
        assert_eq!(list.rejected, [], "{line}");
    }
    assert_eq!(entries(&read(Npm, "npm 1.0.0")), ["npm npm 1.0.0"]);
}

#[test]
fn what_is_in_doubt_is_rejected_with_the_cause() {
    for (ecosystem, line, cause) in [
        (None, "a@1.0.0", "does not say its ecosystem"),
        (Some(Npm), "a", "has no version"),
        (Some(Npm), "pkg:npm/a", "has no version"),
        (Some(Npm), "a@latest", "not a package's name followed by"),
        (Some(Npm), "a@4.17", "not a whole version"),
        (Some(Pypi), "a 2.x", "wildcards"),
        (Some(Npm), "a@^1.0.0", "^ and ~"),
        (Some(Npm), "a@1.0.0+", "not one version"),
        (Some(Npm), "a >1.0.0 <2.0.0", "> is not supported"),
        (Some(Npm), "a 2.0.0 - 1.0.0", "ends before it starts"),
        (Some(Npm), "a@9.0.3-9.0.6", "one version or a range"),
        (
            Some(Npm),
            "a all versions before 2.0.0",
            "list the versions",
        ),
        (Some(Maven), "g:a [1.0,2.0]", "interval"),
        (Some(Npm), "a [1.0.0,2.0.0)", "interval"),
        (Some(Npm), "a@1.0.0 (safe)", "not bad"),
        (Some(Npm), "a==1.0.0", "PyPI"),
        (Some(Npm), "Version 1.2.3 is bad", "does not start with"),
        (Some(Pypi), "Worm 2.0 hits packages", "a sentence"),
        (
            Some(Npm),
            r#"{"a": {"version": "1.0.0"}}"#,
            "not taken for a package",
        ),
        (Some(Pypi), "updated 24.11.2030", "looks like a date"),
        (Some(Npm), "@acme/*@1.0.0", "pattern"),
        (Some(Go), "a b c", "not a package's name followed by"),
        (Some(Npm), "| a | 1.0.0 | 1.0.1 |", "several columns"),
        (
            Some(Npm),
            "Name,Version,Other version\na,1.0.0,1.0.1",
            "several columns",
        ),
        (
            Some(Npm),
            "Name,Version,Type\na,1.0.0,Docker image",
            "not an ecosystem",
        ),
        (Some(Npm), "Name,Version\n,1.0.0", "cell is empty"),
        (
            None,
            r#"{"withdrawn": "2030-01-01", "affected": [{}]}"#,
            "withdrawn",
        ),
    ] {
        let list = read(ecosystem, line);
        assert_eq!(list.entries, [], "{line}");
        assert!(list.rejected[0].reason.contains(cause), "{line}: {list:?}");
    }
}

#[test]
fn a_line_that_is_read_in_part_says_what_was_left() {
    let text = "a 1.0.0, 1.x\nb 1.0.0 (fixed in 1.0.1)\nc 1.0.0 and later\na@v1.0.0\n\
                see https://user:secret@example.org/list";
    let list = read(Npm, text);
    assert_eq!(
        entries(&list),
        ["npm a 1.0.0", "npm b 1.0.0", "npm c 1.0.0"]
    );
    let lines: Vec<_> = list.rejected.iter().map(|it| it.line).collect();
    assert_eq!(lines, [1, 2, 3, 5]);
    assert_eq!(list.ignored[0].reason, "a v1.0.0 is on line 1 already");
    assert!(!format!("{list:?}").contains("secret"));
}

#[test]
fn names_alone_block_every_version_only_on_request() {
    let options = Options {
        ecosystem: Some(Npm),
        all_versions: true,
    };
    let list = package_list::read(b"Packages\nnpm-registry\nb@1.0.0\nSome words", options).unwrap();
    assert_eq!(entries(&list), ["npm npm-registry *", "npm b 1.0.0"]);
}

#[test]
fn a_column_of_versions_under_an_unknown_title_does_not_block_every_version() {
    let options = Options {
        ecosystem: Some(Npm),
        all_versions: true,
    };
    let list = package_list::read(b"Package;Release\nwidget;1.0.1", options).unwrap();
    assert_eq!((list.entries.len(), list.rejected.len()), (0, 1));
}

#[test]
fn a_section_ends_at_a_heading_about_something_else() {
    for (heading, expected) in [
        ("## Packages on npm", Some(Npm)),
        ("## npm (second wave)", Some(Npm)),
        ("## Second wave", Some(Pypi)),
        ("## Editor extensions", None),
        ("## The worm reaches RubyGems", None),
    ] {
        let list = read(Npm, format!("## PyPI\ngizmo==0.4\n{heading}\nwidget@1.0.1"));
        let widget = list.entries.get(1).map(|it| it.name.ecosystem());
        assert_eq!(widget, expected, "{heading}");
        assert_eq!(list.entries.len() + list.rejected.len(), 2, "{heading}");
    }
}

#[test]
fn broken_json_and_too_long_a_list_fail_whole() {
    let error = |text: &str| package_list::read(text.as_bytes(), Options::default()).unwrap_err();
    assert_eq!(error("[\n\"pkg:npm/a@1.0.0\",\n}").line, 3);
    let long: Vec<_> = (0..=MAX_ENTRIES)
        .map(|it| format!("npm:a@1.0.{it}"))
        .collect();
    assert!(error(&long.join("\n")).reason.contains("in parts"));
}

fn piece() -> impl Strategy<Value = &'static str> {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "a", "@acme/b", "npm", "pkg:npm/", "Package", "Version", "1.0.0", "2", "all", "*", "@", ":",
        ",", ";", "|", "\t", " ", "  ", "\n", "\n", "-", "–", ">=", "<", "=", "(", ")", "[", "]",
        "](", "`", "'", "#", "é", "and", "fixed", "---",
    ];
    prop::sample::select(PIECES)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn every_line_is_accounted_for(pieces in prop::collection::vec(piece(), 0..300)) {
        let text = format!("x\n{}", pieces.concat());
        let list = read(Npm, &text);
        let skipped = list.rejected.iter().chain(&list.ignored).map(|it| it.line);
        let told: BTreeSet<_> = list.entries.iter().map(|it| it.line).chain(skipped).collect();
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        prop_assert_eq!(told, lines.map(|(number, _)| number).collect());
    }

    #[test]
    fn a_table_gives_back_what_was_put_in(
        rows in prop::collection::btree_map(
            "(@[a-z]{1,5}/)?[a-z0-9][a-z0-9._-]{0,8}-[a-z]",
            prop::collection::btree_set("[0-9]\\.[1-9][0-9]?\\.[0-9](-beta\\.[1-9])?", 1..4),
            1..20,
        ),
        delimiter in prop::sample::select(&[",", ";", "\t", " | "][..]),
        between in prop::sample::select(&[", ", " ", " || ", "; "][..]),
    ) {
        let mut lines = vec![["Versions", "Package"].join(delimiter)];
        let mut expected = Vec::new();
        for (name, versions) in rows {
            let versions = Vec::from_iter(versions);
            lines.push(format!("\"{}\"{delimiter}{name}", versions.join(between)));
            expected.extend(versions.iter().map(|it| format!("npm {name} {it}")));
        }
        prop_assert_eq!(entries(&read(Npm, lines.join("\n"))), expected);
    }
}
