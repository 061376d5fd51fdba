//! Documents and replies that are too large for memory go through the disk, and wait their turn.

use std::io;

use flate2::read::GzDecoder;
use gateway_e2e::{gzip, large_npm_document};

use crate::harness::*;

const LENGTH: usize = 1_200_000;
const ABBREVIATED: &str = "application/vnd.npm.install-v1+json";

/// Expects every version, each with a link to the gateway.
#[track_caller]
fn assert_whole(answer: Answer, versions: usize) {
    let document = answer.expect(200).json();
    let listed = document["versions"].as_object().unwrap();
    assert_eq!(listed.len(), versions);
    let mut links = listed.values().map(|it| &it["dist"]["tarball"]);
    assert!(links.all(|it| {
        it.as_str()
            .unwrap()
            .starts_with("https://packages.example/")
    }));
}

#[tokio::test]
async fn they_wait_for_memory_while_small_ones_pass_and_each_is_fetched_once() {
    let options = Options {
        work_bytes: 1 << 20,
        ..Options::CACHE.with_short_ttl()
    };
    each_of(&["npm"], options, async |scene| {
        let small = scene.fixture.release("small", "1.0.0");
        let main = scene.public("main", &[&small]);
        let (document, versions) = large_npm_document(LENGTH);
        let packed = Reply::ok(gzip(document.as_bytes())).header("content-encoding", "gzip");
        main.upstream().put("/npm/packed", packed);
        main.upstream()
            .put("/npm/plain", Reply::ok(document).chunked());

        let pipeline = scene.gateway.pipeline();
        let memory = pipeline.upstreams().work_memory();
        let other_work = memory.reserve(1 << 20).await;
        let large = join_all(["packed", "plain"].map(|name| main.metadata(name).into_future()));
        let meanwhile = async {
            eventually("both to wait", async || memory.waiting() == 2).await;
            main.metadata(&small.name).await.expect(200);
            let_expire().await;
            drop(other_work);
        };
        for answer in tokio::join!(large, meanwhile).0 {
            assert_whole(answer, versions);
        }

        let fetches = ["/npm/packed", "/npm/plain"].map(|path| main.upstream().hits(path));
        assert_eq!(fetches, [1, 1]);
        assert_eq!(memory.used(), 0);
        assert!(scene.gateway.memory_of(&["documents", "replies"]) < LENGTH as u64 / 2);
    })
    .await;
}

#[tokio::test]
async fn all_forms_come_from_one_fetch_and_the_copy_outlasts_a_restart() {
    each_of(&["npm"], Options::CACHE, async |scene| {
        let main = scene.public("main", &[]);
        let (document, versions) = large_npm_document(LENGTH);
        main.upstream().put("/npm/large", Reply::ok(document));

        let plain = main.metadata("large").await;
        let (text, tag) = (plain.text(), plain.header("etag").unwrap().to_owned());
        let length = text.len().to_string();
        assert_eq!(plain.header("content-length"), Some(length.as_str()));
        assert_whole(plain, versions);
        let packed = main.metadata("large").header("accept-encoding", "gzip");
        let unpacked = io::read_to_string(GzDecoder::new(&packed.await.body[..]));
        assert!(unpacked.unwrap() == text);
        let abbreviated = main.metadata("large").header("accept", ABBREVIATED);
        assert_whole(abbreviated.await, versions);
        assert_eq!(main.upstream().hits("/npm/large"), 1);

        scene.gateway.restart().await;
        main.upstream().fail_with(Reply::status(503));
        let again = main.metadata("large").header("if-none-match", &tag);
        again.await.expect(304);
    })
    .await;
}

#[tokio::test]
async fn without_a_disk_they_are_served_from_memory_and_a_cut_one_is_not_served() {
    each_of(&["npm"], Options::CACHE, async |scene| {
        let small = scene.fixture.release("small", "1.0.0");
        let main = scene.public("main", &[&small]);
        let (document, versions) = large_npm_document(LENGTH);
        let cut = Reply::ok(document[..LENGTH - 9000].to_owned());
        main.upstream().put("/npm/cut", cut);
        main.upstream().put("/npm/large", Reply::ok(document));

        let refusal = main.metadata("cut").await.expect(502).text();
        assert!(refusal.contains("cannot be read"), "{refusal}");

        scene.gateway.break_folder("metadata");
        scene.gateway.break_folder("transfers");
        assert_whole(main.metadata("large").await, versions);
    })
    .await;
}
