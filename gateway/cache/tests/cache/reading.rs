use std::fs;

use futures::{StreamExt, future::join_all};
use gateway_cache::Content;
use gateway_model::PurgeScope;

use crate::support::{File, LARGE, ROOMY, Replica, collect, content};

#[tokio::test]
async fn any_range_of_any_size_of_file_reads_back() {
    const CHUNK: usize = 64 << 10;
    const SMALL: usize = 256 << 10;
    let replica = Replica::new(ROOMY);
    for length in [0, 1, 5000, CHUNK, SMALL, SMALL + 1, 2 * SMALL, LARGE] {
        let (file, whole) = (File::numbered(length), content(length));
        replica.store(&file, length).await;
        let edges = [0, 1, CHUNK - 1, CHUNK, length / 2, length].map(|edge| edge.min(length));
        for (start, end) in edges
            .iter()
            .flat_map(|&start| edges.map(|end| (start, end)))
        {
            let part = replica.read(&file, start as u64..end as u64).await.unwrap();
            assert!(
                part == whole[start.min(end)..end],
                "{start}..{end} of {length}"
            );
        }
    }
}

#[tokio::test]
async fn a_file_that_was_deleted_or_cut_short_leaves_the_cache() {
    for (length, delete) in [(100, true), (100, false), (LARGE, true), (LARGE, false)] {
        let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
        replica.store(&file, length).await;
        let path = &replica.stored_paths()[0];
        if delete {
            fs::remove_file(path).unwrap();
        } else {
            fs::write(path, content(length - 1)).unwrap();
        }
        assert!(replica.lookup(&file).unwrap().read(0..0).await.is_err());
        assert!(!replica.serves(&file));
        replica.maintain();
        assert!(replica.stored_paths().is_empty());
        assert_eq!(replica.cache.usage().stored.bytes, 0);
    }
}

#[tokio::test]
async fn a_damaged_file_of_the_right_length_is_never_read_to_its_end() {
    for length in [100, LARGE] {
        let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
        replica.store(&file, length).await;
        fs::write(&replica.stored_paths()[0], vec![0; length]).unwrap();
        assert!(replica.read_all(&file).await.is_err());
        assert!(!replica.serves(&file));
    }
}

#[tokio::test]
async fn no_part_of_a_damaged_file_is_read() {
    for length in [100, LARGE] {
        let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
        replica.store(&file, length).await;
        fs::write(&replica.stored_paths()[0], vec![0; length]).unwrap();
        assert!(replica.lookup(&file).unwrap().read(5..50).await.is_err());
        assert!(!replica.serves(&file));
    }
}

#[tokio::test]
async fn a_file_cut_short_in_mid_read_ends_in_an_error() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, LARGE).await;
    let started = replica.lookup(&file).unwrap().read(0..u64::MAX).await;
    let Ok(Content::Chunks(chunks)) = started else {
        panic!("a large file comes in chunks");
    };
    fs::write(&replica.stored_paths()[0], "").unwrap();
    let outcomes: Vec<bool> = chunks
        .into_stream()
        .map(|chunk| chunk.is_ok())
        .collect()
        .await;
    assert_eq!(outcomes, [true, false]);
    assert!(!replica.serves(&file));
}

#[tokio::test]
async fn a_read_outlives_the_removal_of_its_file() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, LARGE).await;
    let started = replica.lookup(&file).unwrap().read(0..u64::MAX).await;
    replica.cache.purge(&PurgeScope::All);
    replica.maintain();
    assert!(replica.stored_paths().is_empty());
    assert_eq!(collect(started.unwrap()).await.unwrap(), content(LARGE));
}

#[tokio::test]
async fn a_small_file_is_served_from_memory_after_its_second_hit() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, 5000).await;
    for _ in 0..2 {
        replica.read_all(&file).await.unwrap();
    }
    fs::remove_file(&replica.stored_paths()[0]).unwrap();
    assert_eq!(replica.read_all(&file).await.unwrap(), content(5000));
}

#[tokio::test]
async fn replicas_agree_on_a_validator_exactly_when_their_bytes_agree() {
    let mut validators = Vec::new();
    for bytes in ["one", "one", "two"] {
        let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
        let storing = replica.begin(&file, None).unwrap();
        storing.commit(vec![bytes.into()], replica.now()).await;
        validators.push(replica.lookup(&file).unwrap().validator());
    }
    assert_eq!(validators[0], validators[1]);
    assert_ne!(validators[0], validators[2]);
}

#[tokio::test]
async fn a_large_file_gives_extents_only_after_it_has_been_verified() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, LARGE).await;
    let bytes_in_extents = async |start: usize| {
        let started = replica.lookup(&file).unwrap().read(start as u64..u64::MAX);
        let Ok(Content::Chunks(mut chunks)) = started.await else {
            panic!("a large file comes in chunks");
        };
        let (mut read, mut in_extents) = (Vec::new(), 0);
        while chunks.remaining() > 0 {
            if let Some(extent) = chunks.next_extent() {
                let bytes = extent.read().await.unwrap();
                in_extents += bytes.len();
                read.push(bytes);
            } else {
                read.extend(chunks.next_chunk().await.unwrap());
            }
        }
        assert!(read.concat() == content(LARGE)[start..]);
        in_extents
    };
    assert_eq!(bytes_in_extents(0).await, 0);
    for start in [0, 1] {
        // Some file systems cannot say what is in the page cache, and give no extents.
        assert!([0, LARGE - start].contains(&bytes_in_extents(start).await));
    }
}

#[tokio::test]
async fn concurrent_range_reads_verify_a_file_once() {
    for is_damaged in [false, true] {
        let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
        replica.store(&file, LARGE).await;
        if is_damaged {
            fs::write(&replica.stored_paths()[0], vec![0; LARGE]).unwrap();
        }
        let hits: Vec<_> = (0..50).map(|_| replica.lookup(&file).unwrap()).collect();
        let reads = hits.into_iter().enumerate().map(async |(start, hit)| {
            let part = collect(hit.read(start as u64..100).await.ok()?).await;
            Some(part.unwrap() == content(100)[start..])
        });
        let expected = (!is_damaged).then_some(true);
        assert_eq!(join_all(reads).await, [expected; 50]);
        assert_eq!(replica.cache.usage().verifications, 1);
        assert_eq!(replica.serves(&file), !is_damaged);
    }
}

#[tokio::test]
async fn a_range_read_after_a_whole_read_verifies_nothing() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, LARGE).await;
    replica.read_all(&file).await.unwrap();
    assert_eq!(replica.read(&file, 0..10).await.unwrap(), content(10));
    assert_eq!(replica.cache.usage().verifications, 1);
}

#[tokio::test]
async fn reading_a_hit_into_memory_verifies_it_every_time() {
    for length in [100, LARGE] {
        let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
        replica.store(&file, length).await;
        let read = async || replica.lookup(&file).unwrap().read_all().await;
        assert_eq!(read().await.unwrap(), content(length));
        fs::write(&replica.stored_paths()[0], vec![0; length]).unwrap();
        assert!(read().await.is_err());
        assert!(!replica.serves(&file));
    }
}
