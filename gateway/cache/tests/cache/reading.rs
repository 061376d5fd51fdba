use std::{
    fs,
    os::unix::fs::FileExt,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use futures::StreamExt;
use gateway_cache::{Borrower, Content, Extent};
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
        replica.tidy();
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
    let outcomes: Vec<bool> = chunks.map(|chunk| chunk.is_ok()).collect().await;
    assert_eq!(outcomes, [true, false]);
    assert!(!replica.serves(&file));
}

#[tokio::test]
async fn a_read_outlives_the_removal_of_its_file() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, LARGE).await;
    let started = replica.lookup(&file).unwrap().read(0..u64::MAX).await;
    replica.cache.purge(&PurgeScope::All);
    replica.tidy();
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
        let mut storing = replica.begin(&file, None).unwrap();
        storing.write(bytes.into()).await;
        storing.commit(replica.now()).await;
        validators.push(replica.lookup(&file).unwrap().validator());
    }
    assert_eq!(validators[0], validators[1]);
    assert_ne!(validators[0], validators[2]);
}

/// Reads what it is lent, and counts it.
#[derive(Default)]
struct Copier(AtomicUsize);

impl Borrower for Copier {
    fn stand_in(&self, Extent { file, range }: Extent) -> Bytes {
        let mut chunk = vec![0; usize::try_from(range.end - range.start).unwrap()];
        file.read_exact_at(&mut chunk, range.start).unwrap();
        self.0.fetch_add(chunk.len(), Relaxed);
        chunk.into()
    }
}

#[tokio::test]
async fn a_large_file_is_lent_only_once_it_has_been_found_intact() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, LARGE).await;
    let lent = async |start: usize| {
        let (copier, mut hit) = (Arc::new(Copier::default()), replica.lookup(&file).unwrap());
        hit.lend_to(copier.clone());
        let read = collect(hit.read(start as u64..u64::MAX).await.unwrap()).await;
        assert!(read.unwrap() == content(LARGE)[start..]);
        copier.0.load(Relaxed)
    };
    assert_eq!(lent(0).await, 0);
    for start in [0, 1] {
        // Some file systems cannot say what is in the page cache, and lend nothing.
        assert!([0, LARGE - start].contains(&lent(start).await));
    }
}
