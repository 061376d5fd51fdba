use std::{
    io::{Cursor, Write},
    sync::Arc,
};

use async_trait::async_trait;
use bytes::Bytes;
use futures::executor::block_on;
use gateway_model::{Ecosystem, Fact, FactKind, Facts, FileRole, PackageName, Version};
use proptest::prelude::*;
use url::Url;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{Go, gomod::Notices, path};
use crate::{
    Catalogue, PackageFile, Protocol, Refusal, Repository, Route, RouteError, Standing, Upstream,
    UpstreamError,
    testing::{FakeUpstream, catalogue, classify, recorded_responses, seeded},
};

const PROXY: &str = "https://registry.example/go/";
const MODULE: &str = "example.com/Acme/demo";
const ESCAPED: &str = "example.com/!acme/demo";

fn name() -> PackageName {
    PackageName::parse(Ecosystem::Go, MODULE).unwrap()
}

fn version(text: &str) -> Version {
    Version::parse(Ecosystem::Go, text).unwrap()
}

/// A proxy with these files of [`MODULE`].
fn proxy(files: &[(&str, &str)]) -> FakeUpstream {
    let add = |proxy: FakeUpstream, (path, body): &(&str, &str)| {
        proxy.with(&format!("{ESCAPED}/{path}"), "", (*body).to_owned())
    };
    files.iter().fold(FakeUpstream::new(&Go, PROXY), add)
}

fn file(path: &str) -> PackageFile {
    match classify(&Go, path, &[]) {
        Ok(Route::File(file)) => file,
        _ => panic!("{path} is not a file"),
    }
}

fn render(resource: &str, catalogue: &Catalogue) -> String {
    let Ok(Route::Package(_, view)) = classify(&Go, &format!("{ESCAPED}/{resource}"), &[]) else {
        panic!("{resource} is not metadata");
    };
    let reply = block_on(view.render(catalogue)).unwrap().unwrap();
    String::from_utf8(reply.body.into()).unwrap()
}

fn fact(proxy: &FakeUpstream, of: &str, kind: FactKind) -> Facts {
    block_on(Go.read_fact(proxy, proxy, &name(), &version(of), kind)).unwrap()
}

fn steered(version: &str) -> (&str, Standing) {
    (version, Standing::Steered("blocked".into()))
}

#[test]
fn capitals_are_unescaped_for_policy_and_escaped_again_for_the_proxy() {
    let file = file("example.com/%21acme/demo/@v/v1.0.0-!r!c1.zip");
    assert_eq!((&file.name, file.version.as_str()), (&name(), "v1.0.0-RC1"));
    let source = block_on(Go.locate(&proxy(&[]), &file)).unwrap().unwrap();
    let expected = format!("{PROXY}{ESCAPED}/@v/v1.0.0-!r!c1.zip");
    assert_eq!(source.url.as_str(), expected);
}

#[test]
fn only_the_mod_file_is_a_graph_descriptor() {
    for (extension, role) in [
        ("mod", FileRole::GraphDescriptor),
        ("info", FileRole::Content),
        ("zip", FileRole::Content),
    ] {
        let file = file(&format!("{ESCAPED}/@v/v1.0.0.{extension}"));
        assert_eq!((file.role, file.immutable), (role, true));
    }
}

#[test]
fn an_info_whose_answer_can_move_is_not_a_file() {
    for (path, is_file) in [
        ("a.example/m/@v/main.info", false),
        ("a.example/m/@v/v1.2.info", false),
        ("a.example/m/@v/0cbf4ffdb4e7.info", false),
        ("a.example/m/@v/v1.2.3+build.info", false),
        ("a.example/m/@v/v2.0.0.info", false),
        ("a.example/m/@v/v2.0.0+incompatible.info", true),
        ("a.example/m/v2/@v/v2.0.0.info", true),
        ("gopkg.in/yaml.v3/@v/v3.0.1.info", true),
        (
            "a.example/m/@v/v0.0.0-20240101120000-abcdef123456.info",
            true,
        ),
    ] {
        let route = classify(&Go, path, &[]).unwrap();
        assert_eq!(matches!(route, Route::File(_)), is_file, "{path}");
    }
}

#[test]
fn paths_that_name_nothing_are_refused() {
    for path in [
        "a.example/Acme/@v/list",
        "a.example/!/@v/list",
        "a.example/m/@v/main.zip",
        "a.example/m/@v/1.0.0.zip",
        "a.example/m/@v/v1.0.zip",
        "a.example/m/@v/v01.0.0.mod",
        "a.example/m/@v/v1.0.0+build.zip",
    ] {
        let error = classify(&Go, path, &[]).err();
        assert!(matches!(error, Some(RouteError::Malformed(_))), "{path}");
    }
    for path in [
        "a.example/m",
        "a.example/m/@v/",
        "a.example/m/@v/v1.0.0.tar",
        "a.example/m/@v/v1.0.0.mod/@v/v2.0.0.zip",
        "sumdb/sum.example/a.example/m/@v/v1.0.0.zip",
        "sumdb/sum.example/tile/8/0/a.zip",
        "sumdb/sum.example/lookup/a.example/m@main",
    ] {
        let error = classify(&Go, path, &[]).err();
        assert_eq!(error, Some(RouteError::Unknown), "{path}");
    }
}

#[test]
fn the_list_is_merged_sorted_and_steered() {
    let sources = vec![
        proxy(&[(
            "@v/list",
            "v1.10.0\r\nv1.2.0 2020-01-01T00:00:00Z\r\n\r\nv1.2.0\r\nmain",
        )]),
        proxy(&[(
            "@v/list",
            "v1.11.0\nv1.9.0\nv0.0.0-20240101120000-abcdef123456\n",
        )]),
    ];
    let catalogue = catalogue(&name(), sources, &[steered("v1.11.0")]);
    assert_eq!(render("@v/list", &catalogue), "v1.2.0\nv1.9.0\nv1.10.0\n");
}

#[test]
fn a_web_page_is_not_an_empty_list() {
    assert!(block_on(proxy(&[("@v/list", "<html>")]).listing(&name())).is_err());
}

#[test]
fn latest_is_the_best_allowed_version_up_to_the_proxys_own() {
    let latest = |blocked: &[&str]| {
        let source = proxy(&[
            ("@v/list", "v1.0.0\nv1.1.0-rc.1\nv1.1.0\nv1.2.0\n"),
            ("@latest", r#"{"Version":"v1.1.0","Origin":{"URL":"x"}}"#),
            (
                "@v/v1.0.0.info",
                r#"{"Version":"v1.0.0","Time":"2020-01-01T01:00:00+01:00"}"#,
            ),
        ]);
        let standings: Vec<_> = blocked.iter().copied().map(steered).collect();
        render("@latest", &catalogue(&name(), vec![source], &standings))
    };
    assert_eq!(latest(&[]), r#"{"Version":"v1.1.0"}"#);
    let older = r#"{"Version":"v1.0.0","Time":"2020-01-01T00:00:00Z"}"#;
    assert_eq!(latest(&["v1.1.0"]), older);
    let all = ["v1.0.0", "v1.1.0-rc.1", "v1.1.0", "v1.2.0"];
    assert_eq!(latest(&all), r#"{"Version":"v1.1.0"}"#);
}

#[test]
fn an_untagged_module_has_its_latest_commit_and_its_branches() {
    let info = r#"{"Version":"v0.0.0-20240101120000-abcdef123456","Time":"2024-01-01T12:00:00Z"}"#;
    let source = proxy(&[
        ("@v/list", ""),
        ("@latest", info),
        ("@v/!h!e!a!d.info", info),
    ]);
    let catalogue = catalogue(&name(), vec![source], &[]);
    assert_eq!(catalogue.offers.len(), 1);
    assert_eq!(render("@v/list", &catalogue), "");
    assert_eq!(render("@latest", &catalogue), info);
    assert_eq!(render("@v/!h!e!a!d.info", &catalogue), info);
}

#[test]
fn a_probe_finds_only_versions_that_the_proxy_has() {
    let source = proxy(&[
        ("@v/list", "v1.0.0"),
        ("@v/v1.1.0.info", r#"{"Version":"v1.1.0"}"#),
    ]);
    let exists = |path: &str| block_on(Go.exists(&source, &file(&format!("{ESCAPED}/{path}"))));
    assert_eq!(exists("@v/v1.0.0.info"), Ok(true));
    assert_eq!(exists("@v/v1.1.0.info"), Ok(true));
    assert_eq!(exists("sub/@v/v1.0.0.info"), Ok(false));
}

#[test]
fn a_time_of_zero_is_no_time() {
    let info = r#"{"Version":"v1.0.0","Time":"0001-01-01T00:00:00Z"}"#;
    let facts = fact(
        &proxy(&[("@v/v1.0.0.info", info)]),
        "v1.0.0",
        FactKind::PublishTime,
    );
    assert_eq!(facts.published_at, Fact::NotGiven);
}

#[test]
fn retractions_come_from_the_latest_release() {
    let source = proxy(&[
        (
            "@v/list",
            "v1.0.0\nv1.1.0\nv1.2.0-rc.1\nv2.0.0+incompatible",
        ),
        ("@v/v1.1.0.mod", "module m\nretract v1.0.0 // Leaks."),
    ]);
    let deprecation = |of| fact(&source, of, FactKind::Deprecation).deprecation;
    assert_eq!(
        deprecation("v1.0.0"),
        Fact::Known(Some("retracted: Leaks.".into()))
    );
    assert_eq!(deprecation("v1.1.0"), Fact::Known(None));
}

#[test]
fn the_licence_is_that_of_the_files_at_the_root() {
    const GPL: &str = "GNU General Public License, Version 3, 29 June 2007";
    let license = |files: &[(&str, &str)]| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, text) in files {
            let path = format!("{MODULE}@v1.0.0/{path}");
            zip.start_file(path, SimpleFileOptions::default()).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        let zip = zip.finish().unwrap().into_inner();
        let source = proxy(&[]).with(&format!("{ESCAPED}/@v/v1.0.0.zip"), "", zip);
        fact(&source, "v1.0.0", FactKind::License).license
    };
    let others = [("license.go", GPL), ("testdata/LICENSE", GPL)];
    assert_eq!(license(&others), Fact::Known(None));
    let found = license(&[("Licence.md", "Apache License, Version 2.0"), others[0]]);
    assert_eq!(found, Fact::Known(Some("Apache-2.0".into())));
}

#[test]
fn go_gets_a_short_text_and_others_the_json() {
    let refusal = Refusal {
        error: format!("blocked by policy \"a\u{7}b\": {}", "é".repeat(900)),
        title: "Forbidden".into(),
        status: 403,
        detail: String::new(),
        code: "blocked",
        policy_name: None,
        reasons: Vec::new(),
        check_url: Some("https://gateway.example/check".into()),
    };
    let reply = Go.explain(&refusal, "Go-http-client/1.1");
    let text = str::from_utf8(&reply.body).unwrap();
    assert_eq!(reply.headers["content-type"], "text/plain; charset=utf-8");
    assert!(text.starts_with("blocked by policy \"a b\"") && text.len() < 640);
    assert!(text.ends_with("…\nhttps://gateway.example/check\n"));
    assert_eq!(Go.explain(&refusal, "curl/8"), refusal.to_json());
}

/// A repository in which [`MODULE`] is reserved.
struct Members(Vec<Arc<FakeUpstream>>);

#[async_trait]
impl Repository for Members {
    fn address(&self) -> &Url {
        self.0[0].base()
    }

    fn upstreams(&self) -> Vec<Arc<dyn Upstream>> {
        self.0.iter().map(|member| member.clone() as _).collect()
    }

    fn is_reserved(&self, asked: &PackageName) -> bool {
        *asked == name()
    }

    async fn catalogue(&self, _: &PackageName) -> Result<Option<Catalogue>, UpstreamError> {
        Ok(None)
    }
}

impl Members {
    fn ask(&self, path: &str) -> Option<Bytes> {
        let Ok(Route::Service(service)) = classify(&Go, path, &[]) else {
            panic!("{path} is not a service");
        };
        let reply = block_on(service.answer(self, Bytes::new())).unwrap();
        reply.map(|reply| reply.body)
    }
}

#[test]
fn the_checksum_database_is_relayed_except_for_reserved_names() {
    let relay = proxy(&[])
        .with("sumdb/sum.example/supported", "", "")
        .with("sumdb/sum.example/lookup/a.example/!m@v1.0.0", "", "record")
        .with("sumdb/sum.example/tile/8/0/x001/002.p/3", "", "tile");
    let members = Members(vec![Arc::new(proxy(&[]).internal()), Arc::new(relay)]);

    let reserved = format!("sumdb/sum.example/lookup/{ESCAPED}@v1.0.0");
    assert_eq!(members.ask(&reserved), None);
    assert!(
        members
            .0
            .iter()
            .all(|member| member.asked.lock().unwrap().is_empty())
    );

    let ask = |path| members.ask(&format!("sumdb/sum.example/{path}")).unwrap();
    assert_eq!(ask("supported"), "");
    assert_eq!(ask("lookup/a.example/!m@v1.0.0"), "record");
    assert_eq!(ask("tile/8/0/x001/002.p/3"), "tile");
    assert_eq!(members.ask("sumdb/other.example/supported"), None);
}

#[test]
fn the_public_proxy_stands_for_the_public_database() {
    let public = FakeUpstream::new(&Go, super::PUBLIC_PROXY);
    let members = Members(vec![Arc::new(public.with(
        "https://sum.golang.org/latest",
        "",
        "tree",
    ))]);
    assert_eq!(members.ask("sumdb/sum.golang.org/latest").unwrap(), "tree");
    assert_eq!(members.ask("sumdb/sum.example/supported"), None);
}

#[test]
#[ignore = "reads PUBLIC_DATA"]
fn every_recorded_response_is_read() {
    let responses = recorded_responses("go");
    let add =
        |proxy: FakeUpstream, (path, body): &(String, Bytes)| proxy.with(path, "", body.clone());
    let upstream = &responses.iter().fold(proxy(&[]), add);
    for (path, body) in &responses {
        let text = str::from_utf8(body).unwrap();
        let (Route::Package(name, _) | Route::File(PackageFile { name, .. })) =
            &classify(&Go, path, &[]).unwrap()
        else {
            panic!("{path} names no module");
        };
        let module = super::Module { upstream, name };
        let file_name = path.rsplit('/').next().unwrap();
        let info = match file_name.rsplit_once('.') {
            Some((_, "mod")) => {
                let source = block_on(Go.locate(upstream, &file(path))).unwrap().unwrap();
                assert_eq!(source.url.as_str(), format!("{PROXY}{path}"));
                assert_eq!(Notices::read(text), Notices::default(), "{path}");
                let marked = Notices::read(&format!("{text}\nretract v0.0.1"));
                assert!(marked.about(&version("v0.0.1")).is_some(), "{path}");
                continue;
            }
            None if file_name == "list" => {
                let listing = block_on(upstream.listing(name)).unwrap().unwrap();
                let expected = text.lines().count().max(1);
                assert_eq!(listing.releases().len(), expected, "{path}");
                continue;
            }
            Some((revision, _)) => block_on(module.info(revision)),
            None => block_on(module.latest()),
        };
        let written = serde_json::to_string(&info.unwrap().unwrap()).unwrap();
        assert!(written.contains("Time"), "{path}");
        assert!(text.starts_with(written.trim_end_matches('}')), "{path}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn a_file_is_fetched_from_exactly_the_path_that_was_judged(
        path in r"a\.b(/(m|!m|M|v2|!|\.\.|@v|%21m)){0,2}/@v/v?[012]\.[01](\.0){0,2}(-!?[aA]|\+incompatible|\+b|/m)?\.(zip|mod|info)",
    ) {
        if let Ok(Route::File(file)) = classify(&Go, &path, &[]) {
            let source = block_on(Go.locate(&proxy(&[]), &file)).unwrap().unwrap();
            prop_assert_eq!(source.url.as_str(), format!("{PROXY}{}", path.replace("%21", "!")));
            let judged = path::escape(&format!("{PROXY}{}/@v/{}.", file.name, file.version));
            prop_assert!(source.url.as_str().starts_with(&judged));
        }
    }

    #[test]
    fn case_encoding_loses_nothing(text in "[a-cA-C./é]{0,12}") {
        prop_assert_eq!(path::unescape(&path::escape(&text)), Ok(text));
    }

    #[test]
    fn a_mod_file_that_never_retracts_or_deprecates_warns_of_nothing(
        text in r"(module|require|//|[()\[\],é ]|\n|v1\.0\.0|Deprecated){0,20}",
    ) {
        prop_assert_eq!(Notices::read(&text).about(&version("v1.0.0")), None);
    }
}
