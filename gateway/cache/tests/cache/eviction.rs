use std::{fs, time::Duration};

use gateway_cache::{EvictionReason, Limits};

use crate::support::{File, ROOMY, Replica, content};

fn of_size(bytes: u64) -> Limits {
    Limits {
        max_bytes: Some(bytes),
        ..ROOMY
    }
}

fn of_files(max_files: u64) -> Limits {
    Limits { max_files, ..ROOMY }
}

#[tokio::test]
async fn limits_rule_4_eviction_starts_at_95_percent_and_stops_at_90() {
    for (limits, reason) in [
        (of_size(1000), EvictionReason::Size),
        (of_files(100), EvictionReason::Files),
    ] {
        let replica = Replica::new(limits);
        replica.store_numbered(0..94, 10).await;
        replica.maintain();
        assert_eq!(replica.stored_paths().len(), 94);

        assert_eq!(replica.served_numbers(0..2), [0, 1]);
        replica.store_numbered(94..95, 10).await;
        replica.maintain();
        assert_eq!(replica.stored_paths().len(), 90);
        assert_eq!(replica.served_numbers(0..8), [0, 1, 7]);
        assert_eq!(replica.cache.usage().evicted(reason), 5);
    }
}

#[tokio::test]
async fn limits_rule_4_expired_files_go_before_least_recently_used_ones() {
    let replica = Replica::new(Limits {
        max_age: Some(Duration::from_mins(2)),
        ..of_files(20)
    });
    replica.store_numbered(0..1, 10).await;
    replica.wait(Duration::from_mins(1));
    replica.store_numbered(1..19, 10).await;
    assert!(replica.serves(&File::numbered(0)));
    replica.wait(Duration::from_mins(1));
    replica.maintain();
    assert_eq!(replica.served_numbers(0..19), (1..19).collect::<Vec<_>>());
}

#[tokio::test]
async fn limits_rule_2_a_lower_limit_removes_least_recently_used_files_at_once() {
    for lower in [of_size(40), of_files(4)] {
        let replica = Replica::new(ROOMY);
        replica.store_numbered(0..10, 10).await;
        assert!(replica.serves(&File::numbered(2)));
        replica.cache.set_limits(lower);
        replica.maintain();
        assert_eq!(replica.served_numbers(0..10), [2, 8, 9]);
    }
}

#[tokio::test]
async fn a_fill_makes_its_own_room_so_the_size_is_never_passed() {
    let replica = Replica::new(of_size(1000));
    for number in 0..10 {
        replica.store(&File::numbered(number), 300).await;
        assert!(replica.stored_paths().len() <= 3);
    }
    assert_eq!(replica.served_numbers(0..10), [7, 8, 9]);
}

#[tokio::test]
async fn limits_rule_1_a_size_beyond_the_disk_is_marked_as_limited_by_it() {
    assert!(!Replica::new(ROOMY).cache.usage().limited_by_disk);
    let usage = Replica::new(of_size(1 << 60)).cache.usage();
    assert!(usage.limited_by_disk && usage.capacity < 1 << 60);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_usage_matches_the_disk_after_fills_reads_and_eviction_have_raced() {
    let replica = Replica::new(of_size(1_000_000));
    let clients = (0..8).map(|client| {
        let cache = replica.cache.clone();
        tokio::spawn(async move {
            for step in 0..100 {
                let number = (client * 7 + step * 13) % 40;
                let (file, bytes) = (File::numbered(number), content(number * 2500));
                let now = chrono::Utc::now();
                if let Some(hit) = cache.lookup(file.key().id(), now) {
                    if let Ok(read) = hit.read(0..u64::MAX).await {
                        assert!(crate::support::collect(read).await.unwrap() == bytes);
                    }
                } else if let Ok(fill) = cache.begin_fill(&file.key(), None, now) {
                    fill.commit(vec![bytes], now).await;
                }
                if step % 10 == client {
                    tokio::task::block_in_place(|| cache.maintain(now));
                }
            }
        })
    });
    futures::future::try_join_all(clients).await.unwrap();

    replica.maintain();
    let (stored, paths) = (replica.cache.usage().stored, replica.stored_paths());
    let length = |path| fs::metadata(path).unwrap().len();
    assert_eq!(stored.files, paths.len() as u64);
    assert_eq!(stored.bytes, paths.iter().map(length).sum::<u64>());
    assert!((1..950_000).contains(&stored.bytes));
    assert!(replica.partial_paths().is_empty());
}

#[tokio::test]
async fn asking_whether_a_file_is_stored_does_not_count_as_a_use() {
    let replica = Replica::new(ROOMY);
    replica.store_numbered(0..2, 10).await;
    let contains = |number| replica.cache.contains(&File::numbered(number).key());
    assert_eq!([2, 1, 0].map(contains), [false, true, true]);
    replica.cache.set_limits(of_files(2));
    replica.maintain();
    assert_eq!([0, 1].map(contains), [false, true]);
}
