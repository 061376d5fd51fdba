use bytes::Bytes;
use chrono::{DateTime, Utc};
use futures::executor::block_on;
use gateway_model::{Ecosystem, Fact, FactKind, Facts, FileRole, PackageName, Version};
use http::{HeaderMap, Method};
use proptest::prelude::*;

use super::{Maven, checksum::Checksum, metadata::Metadata};
use crate::{
    Catalogue, ClientRequest, Document, PackageFile, PackageView, Protocol, Reply, Route,
    RouteError, Standing, Upstream, UpstreamError,
    testing::{FakeUpstream, catalogue, classify, recorded_responses, seeded},
};

const BASE: &str = "https://registry.example/maven/";
const DEMO: &str = "com.acme:demo";

fn name(text: &str) -> PackageName {
    PackageName::parse(Ecosystem::Maven, text).unwrap()
}

fn time(text: &str) -> DateTime<Utc> {
    text.parse().unwrap()
}

/// A repository with these files below `com/acme/`.
fn repository(files: &[(&str, &str)]) -> FakeUpstream {
    let add = |upstream: FakeUpstream, (path, body): &(&str, &str)| {
        upstream.with(&format!("com/acme/{path}"), "", (*body).to_owned())
    };
    files.iter().fold(FakeUpstream::new(&Maven, BASE), add)
}

fn document(path: &str, body: Bytes) -> Document {
    Document {
        url: format!("{BASE}{path}").parse().unwrap(),
        content_type: String::new(),
        last_modified: None,
        body,
    }
}

fn file(path: &str) -> PackageFile {
    match classify(&Maven, &format!("com/acme/{path}"), &[]) {
        Ok(Route::File(file)) => file,
        _ => panic!("{path} is not a file"),
    }
}

fn view(path: &str) -> Box<dyn PackageView> {
    match classify(&Maven, path, &[]) {
        Ok(Route::Package(_, view)) => view,
        _ => panic!("{path} is not metadata"),
    }
}

fn render(path: &str, catalogue: &Catalogue) -> Reply {
    block_on(view(path).render(catalogue)).unwrap().unwrap()
}

fn read(reply: Reply) -> Metadata {
    Metadata::read(&document("", reply.body)).unwrap()
}

fn fact(upstream: &FakeUpstream, artifact: &str, version: &str, kind: FactKind) -> Facts {
    let version = Version::parse(Ecosystem::Maven, version).unwrap();
    block_on(Maven.read_fact(upstream, upstream, &name(artifact), &version, kind)).unwrap()
}

/// The last of `versions` is tagged both `latest` and `release`.
fn listing(versions: &[&str]) -> String {
    let (last, items) = (
        versions.last().unwrap(),
        versions.join("</version><version>"),
    );
    format!(
        "<metadata><versioning><latest>{last}</latest><release>{last}</release>\
         <versions><version>{items}</version></versions></versioning></metadata>"
    )
}

fn pom(parent: Option<&str>, rest: &str) -> String {
    let parent = parent.map(|artifact| {
        let group = "<groupId>com.acme</groupId>";
        format!("<parent>{group}<artifactId>{artifact}</artifactId><version>1</version></parent>")
    });
    format!("<project>{}{rest}</project>", parent.unwrap_or_default())
}

const SNAPSHOT_METADATA: &str = "<metadata><versioning><snapshot>\
    <timestamp>20240102.030405</timestamp><buildNumber>7</buildNumber></snapshot>\
    <lastUpdated>20240102030405</lastUpdated></versioning></metadata>";

#[test]
fn files_have_their_role_and_their_place_in_the_cache() {
    use FileRole::{Content, GraphDescriptor};
    for (path, role, immutable) in [
        ("demo/1.0/demo-1.0.jar", Content, true),
        ("demo/1.0/demo-1.0.aar.asc.sha512", Content, true),
        ("demo/1.0/demo-1.0-linux-x86_64.jar.sha1", Content, true),
        ("demo/1.0/demo-1.0-jdk1.8.war", Content, true),
        ("demo/1.0/demo-1.0-dist.tar.gz", Content, false),
        ("demo/1.0/demo-1.0.7z", Content, false),
        ("demo/1.0/demo-1.0.pom", GraphDescriptor, true),
        ("demo/1.0/demo-1.0.pom.asc", GraphDescriptor, true),
        ("demo/1.0/demo-1.0.module.md5", GraphDescriptor, true),
        ("demo/1.0/demo-1.0.jar.pom", Content, true),
        ("demo/1.0/demo-1.0-all.pom", Content, true),
        ("demo/1-SNAPSHOT/demo-1-SNAPSHOT.jar", Content, false),
        (
            "demo/1-SNAPSHOT/demo-1-20240102.030405-7-tests.jar",
            Content,
            false,
        ),
        (
            "demo/1-SNAPSHOT/demo-1-20240102.030405-7.pom",
            GraphDescriptor,
            false,
        ),
        ("sbt-demo_2.12_1.0/1.0/sbt-demo-1.0.jar", Content, true),
        (
            "demo/main-SNAPSHOT/demo-main-1a2b3c4d5e-1.module",
            GraphDescriptor,
            false,
        ),
        (
            "demo/-SNAPSHOT/demo--v1-2-g7bc33ff-9.pom",
            GraphDescriptor,
            false,
        ),
        ("demo/1.0/other-1.0.jar", Content, true),
        ("demo/1.0/.pom", Content, true),
    ] {
        let file = file(path);
        assert_eq!((file.role, file.immutable), (role, immutable), "{path}");
        let (artifact, rest) = path.split_once('/').unwrap();
        assert_eq!(file.name, name(&format!("com.acme:{artifact}")));
        assert_eq!(format!("{}/{}", file.version, file.file_name), rest);
    }
}

#[test]
fn a_file_that_is_named_like_another_version_needs_the_word_of_the_metadata() {
    let module = r#"{"variants": [{}, {"files": [{"url": "demo-1.0.0.jar"}]}]}"#;
    let snapshot = "<metadata><versioning><snapshotVersions><snapshotVersion>\
        <value>1a2b3c-1</value></snapshotVersion></snapshotVersions></versioning></metadata>";
    let upstream = repository(&[
        ("demo/1.0/demo-1.0.module", module),
        ("demo/1-SNAPSHOT/maven-metadata.xml", snapshot),
    ]);
    let locate = |path| block_on(Maven.locate(&upstream, &file(path)));
    for path in [
        "demo/1.0/demo-1.0.0.jar",
        "demo/1.0/demo-1.0.0.jar.sha1",
        "demo/1-SNAPSHOT/demo-1a2b3c-1.jar",
    ] {
        assert!(locate(path).unwrap().is_some(), "{path}");
    }
    for path in [
        "demo/1.0/demo-2.0.jar",
        "demo/1.0/demo-1.0.1.jar",
        "demo/1.0/demo-1.0.1-sources.jar",
        "demo/1.0/demo-1.01.jar",
        "demo/1.0/demo-1.0",
        "demo/1.0/demo-1.0.jar.",
        "demo/1-SNAPSHOT/demo-1.jar",
        "demo/1-SNAPSHOT/demo-2-20240102.030405-7.jar",
    ] {
        assert!(
            matches!(locate(path), Err(UpstreamError::BadRequest(_))),
            "{path}"
        );
    }
}

#[test]
fn an_old_sbt_plugin_has_a_date_and_a_licence() {
    let uploaded = time("2020-05-06T07:08:09Z");
    let licensed = pom(
        None,
        "<licenses><license><name>MIT</name></license></licenses>",
    );
    let source = repository(&[]).with_document(Document {
        last_modified: Some(uploaded),
        ..document(
            "com/acme/sbt-demo_2.12_1.0/1/sbt-demo-1.pom",
            licensed.into(),
        )
    });
    let read = |kind| fact(&source, "com.acme:sbt-demo_2.12_1.0", "1", kind);
    assert_eq!(
        read(FactKind::PublishTime).published_at,
        Fact::Known(uploaded)
    );
    assert_eq!(
        read(FactKind::License).license,
        Fact::Known(Some("MIT".into()))
    );
}

#[test]
fn what_clients_merely_try_is_absent() {
    for path in [
        "",
        ".meta/prefixes.txt",
        "archetype-catalog.xml",
        "com/acme/demo/",
        "com/acme/demo/1.0/demo-[RELEASE].jar",
        "com/acme/demo/1.0/maven-metadata.xml",
        "com.acme/demo/1.0/demo-1.0.jar",
    ] {
        assert_eq!(
            classify(&Maven, path, &[]).err(),
            Some(RouteError::Unknown),
            "{path}"
        );
    }
}

#[test]
fn deploying_is_refused() {
    let headers = HeaderMap::new();
    let request = ClientRequest::new(&Method::PUT, "a/b/1/b-1.jar", None, &headers).unwrap();
    assert_eq!(Maven.classify(&request).err(), Some(RouteError::ReadOnly));
}

#[test]
fn a_published_digest_is_read_in_each_of_its_forms() {
    let sha1 = Checksum::Sha1.of(b"jar");
    let digest = |published: &str| {
        let digest = Maven.read_checksum(published.as_bytes());
        digest.map(|digest| hex::encode(digest.bytes))
    };
    for published in [
        format!("\u{feff}{}\r\n", sha1.to_uppercase()),
        format!("{sha1}  /home/build/demo-1.jar"),
        format!("SHA1(demo-1.jar)= {sha1}"),
    ] {
        assert_eq!(digest(&published).as_ref(), Some(&sha1), "{published}");
    }
    assert_eq!(digest("<html>"), None);
}

#[test]
fn metadata_is_merged_and_steered_with_its_tags_repaired() {
    let rendered = |blocked: &[&str]| {
        let sources = [["1.10", "2.0-rc1", "1.11"], ["1.10", "3-SNAPSHOT", "1.9"]]
            .map(|versions| repository(&[("demo/maven-metadata.xml", &listing(&versions))]));
        let steered = |version| (version, Standing::Steered("blocked".into()));
        let standings: Vec<_> = blocked.iter().copied().map(steered).collect();
        let catalogue = catalogue(&name(DEMO), sources.into(), &standings);
        let metadata = read(render("com/acme/demo/maven-metadata.xml", &catalogue));
        format!(
            "{:?} {:?} {:?}",
            metadata.latest, metadata.release, metadata.versions
        )
        .replace("maven:", "")
    };
    let all = "Some(1.11) Some(1.11) [1.9, 1.10, 1.11, 2.0-rc1, 3-SNAPSHOT]";
    assert_eq!(rendered(&[]), all);
    let steered = "Some(1.10) Some(1.10) [1.9, 1.10, 2.0-rc1, 3-SNAPSHOT]";
    assert_eq!(rendered(&["1.11"]), steered);
    let snapshot_only = rendered(&["1.9", "1.10", "1.11", "2.0-rc1"]);
    assert_eq!(snapshot_only, "Some(3-SNAPSHOT) None [3-SNAPSHOT]");
}

#[test]
fn checksums_are_those_of_what_we_serve() {
    let source = repository(&[("demo/maven-metadata.xml", &listing(&["1", "2"]))]);
    let catalogue = catalogue(
        &name(DEMO),
        vec![source],
        &[("2", Standing::Hidden("".into()))],
    );
    let path = "com/acme/demo/maven-metadata.xml";
    let xml = render(path, &catalogue);
    assert_eq!(xml.headers["x-checksum-sha1"], Checksum::Sha1.of(&xml.body));
    for (extension, length) in [("md5", 32), ("sha1", 40), ("sha256", 64), ("sha512", 128)] {
        let checksum_path = format!("{path}.{extension}");
        let served = render(&checksum_path, &catalogue).body;
        assert_eq!(
            served,
            Checksum::split(&checksum_path).1.unwrap().of(&xml.body)
        );
        assert_eq!(served.len(), length);
        assert_ne!(view(&checksum_path).cache_key(), view(path).cache_key());
    }
}

#[test]
fn a_plugin_prefix_belongs_to_the_first_source_that_has_it() {
    let source = |plugins: &[(&str, &str)]| {
        let items = plugins.iter().map(|(prefix, artifact)| {
            format!("<plugin><prefix>{prefix}</prefix><artifactId>{artifact}</artifactId></plugin>")
        });
        let xml = format!(
            "<metadata><plugins>{}</plugins></metadata>",
            items.collect::<Vec<_>>().concat()
        );
        std::sync::Arc::new(repository(&[("maven-metadata.xml", &xml)]))
            as std::sync::Arc<dyn Upstream>
    };
    let sources = [
        source(&[("a", "ours")]),
        source(&[("a", "theirs"), ("b", "b&amp;c")]),
    ];
    assert_eq!(block_on(sources[0].listing(&name("com:acme"))), Ok(None));
    let reply = block_on(view("com/acme/maven-metadata.xml").render_unlisted(&sources));
    let metadata = read(reply.unwrap().unwrap());
    let artifacts: Vec<_> = metadata
        .plugins
        .iter()
        .map(|plugin| &plugin.artifact)
        .collect();
    assert_eq!(artifacts, ["ours", "b&c"]);
}

#[test]
fn a_snapshot_is_read_through_its_current_build() {
    let licensed = pom(
        None,
        "<licenses><license><name>MIT</name></license></licenses>",
    );
    let source = repository(&[
        ("demo/maven-metadata.xml", &listing(&["1-SNAPSHOT"])),
        ("demo/1-SNAPSHOT/maven-metadata.xml", SNAPSHOT_METADATA),
        ("demo/1-SNAPSHOT/demo-1-20240102.030405-7.pom", &licensed),
    ]);
    let license = fact(&source, DEMO, "1-SNAPSHOT", FactKind::License).license;
    assert_eq!(license, Fact::Known(Some("MIT".into())));
    let published = fact(&source, DEMO, "1-SNAPSHOT", FactKind::PublishTime).published_at;
    assert_eq!(published, Fact::Known(time("2024-01-02T03:04:05Z")));

    let releases = repository(&[("demo/maven-metadata.xml", &listing(&["0.9"]))]);
    let catalogue = catalogue(&name(DEMO), vec![releases, source], &[]);
    let reply = render("com/acme/demo/1-SNAPSHOT/maven-metadata.xml", &catalogue);
    assert_eq!(reply.body, SNAPSHOT_METADATA);
}

#[test]
fn the_publish_time_is_the_servers_and_never_guessed() {
    let uploaded = time("2024-05-06T07:08:09Z");
    let dated = Document {
        last_modified: Some(uploaded),
        ..document("com/acme/demo/1/demo-1.pom", Bytes::new())
    };
    let page = "<a href=\"2/\">2/</a>  06-Jun-2024 10:11  -\n<a href=\"3/\">3/</a>  -  -";
    let source = repository(&[("demo/", page)]).with_document(dated);
    let published = |version| fact(&source, DEMO, version, FactKind::PublishTime).published_at;
    assert_eq!(published("1"), Fact::Known(uploaded));
    assert_eq!(published("2"), Fact::Known(time("2024-06-06T10:11:00Z")));
    assert!(matches!(published("3"), Fact::Unavailable(_)));
}

#[test]
fn the_licence_is_the_nearest_declared_one() {
    let licenses = "<licenses><license><name>${terms}</name></license>\
        <license><name>Eclipse Public License 2.0</name></license></licenses>";
    let root = "<properties><terms>The MIT License</terms></properties>\
        <licenses><license><name>GPL</name></license></licenses>";
    let source = repository(&[
        ("child/1/child-1.pom", &pom(Some("middle"), "<licenses/>")),
        ("middle/1/middle-1.pom", &pom(Some("root"), licenses)),
        ("root/1/root-1.pom", &pom(None, root)),
        ("bare/1/bare-1.pom", &pom(None, "")),
        ("orphan/1/orphan-1.pom", &pom(Some("gone"), "")),
        ("cycle/1/cycle-1.pom", &pom(Some("cycle"), "")),
    ]);
    let license = |of| fact(&source, &format!("com.acme:{of}"), "1", FactKind::License).license;
    assert_eq!(license("child"), Fact::Known(Some("MIT OR EPL-2.0".into())));
    assert_eq!(license("bare"), Fact::Known(None));
    assert!(matches!(license("orphan"), Fact::Unavailable(why) if why.contains("com.acme:gone")));
    assert!(matches!(license("cycle"), Fact::Unavailable(why) if why.contains("parent")));
}

#[test]
#[ignore = "reads PUBLIC_DATA"]
fn every_recorded_response_is_read() {
    let responses = recorded_responses("maven/maven2");
    let upstream = || {
        responses
            .iter()
            .fold(repository(&[]), |upstream, (path, body)| {
                upstream.with(path.trim_end_matches("index.html"), "", body.clone())
            })
    };
    for (path, body) in &responses {
        if path.ends_with("guava/index.html") {
            let facts = fact(
                &upstream(),
                "com.google.guava:guava",
                "10.0",
                FactKind::PublishTime,
            );
            assert_eq!(
                facts.published_at,
                Fact::Known(time("2011-09-28T16:04:00Z"))
            );
            continue;
        }
        match classify(&Maven, path, &[]).unwrap() {
            Route::Package(name, _) => {
                let served = read(render(path, &catalogue(&name, vec![upstream()], &[])));
                let listed = str::from_utf8(body).unwrap().matches("<version>").count();
                assert_eq!(served.versions.len(), listed, "{path}");
                assert_eq!(
                    served,
                    Metadata::read(&document(path, body.clone())).unwrap()
                );
            }
            Route::File(file) => {
                let (name, version) = (file.name.as_str(), file.version.as_str());
                let license = fact(&upstream(), name, version, FactKind::License).license;
                let expected = match name {
                    "org.mockito:mockito-core" => Fact::Known(Some("MIT".into())),
                    "com.google.guava:guava" => Fact::unavailable(
                        "remote fake has no POM for com.google.guava:guava-parent:23.3-jre",
                    ),
                    _ => Fact::Known(Some("Apache-2.0".into())),
                };
                assert_eq!(license, expected, "{path}");
            }
            Route::Service(_) | Route::Listed(..) => panic!("{path} names no artifact"),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn a_file_is_fetched_from_exactly_the_path_that_was_judged(
        path in r"((g|g|g\.h|\.\.|g:h)/){1,2}(a|a|a\.b)/(1|1\.0|1-SNAPSHOT)/(a|a|a\.b|b)-(1|1\.0|1-SNAPSHOT|1-20240102\.030405-7)(-x|\.1|%2f)?\.(jar|pom|jar\.sha1|)",
    ) {
        if let Ok(Route::File(file)) = classify(&Maven, &path, &[])
            && let Ok(Some(source)) = block_on(Maven.locate(&repository(&[]), &file))
        {
            prop_assert_eq!(source.url.as_str(), format!("{BASE}{path}"));
            let (group, artifact) = file.name.as_str().split_once(':').unwrap();
            let release = file.version.as_str().trim_end_matches("SNAPSHOT");
            let folder = format!("{}/{artifact}/{}", group.replace('.', "/"), file.version);
            let judged = format!("{folder}/{artifact}-{release}");
            prop_assert!(path.starts_with(&judged));
        }
    }

    #[test]
    fn any_licence_name_gives_an_expression(
        name in r"(GPL|v2|BSD|and|MIT|later|classpath|[ ./(é0-3]|x){1,8}",
    ) {
        let expression = super::license::expression(&[(name, String::new())]).unwrap();
        prop_assert!(spdx::Expression::parse(&expression).is_ok(), "{}", expression);
    }
}
