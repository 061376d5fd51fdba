use std::time::Duration;

use gateway_cache::{EvictionReason, Limits};
use gateway_model::CacheSettings;

use crate::support::{DAY, File, ROOMY, Replica};

fn expiring(max_age_days: Option<u32>, max_idle_days: Option<u32>) -> Limits {
    Limits::from(&CacheSettings {
        enabled: Some(true),
        max_size_gb: Some(0.01),
        max_age_days,
        max_idle_days,
        ..CacheSettings::default()
    })
}

#[tokio::test]
async fn limits_rule_3_an_expired_file_is_never_served_and_is_stored_again() {
    let (replica, file) = (Replica::new(expiring(None, None)), File::numbered(0));
    replica.store(&file, 10).await;
    for _ in 0..29 {
        replica.wait(DAY);
        assert!(replica.serves(&file));
    }
    replica.wait(DAY);
    assert!(!replica.serves(&file));

    replica.store(&file, 20).await;
    replica.maintain();
    assert_eq!(replica.lookup(&file).unwrap().length(), 20);
    assert_eq!(replica.stored_paths().len(), 1);
    assert_eq!(replica.cache.usage().evicted(EvictionReason::Age), 1);
}

#[tokio::test]
async fn an_unused_file_expires_after_7_days() {
    let replica = Replica::new(expiring(None, None));
    replica.store_numbered(0..2, 10).await;
    replica.wait(6 * DAY);
    assert_eq!(replica.served_numbers(0..1), [0]);
    replica.wait(DAY);
    assert_eq!(replica.served_numbers(0..2), [0]);
    replica.maintain();
    assert_eq!(replica.cache.usage().evicted(EvictionReason::Idle), 1);
}

#[tokio::test]
async fn zero_days_means_never() {
    let replica = Replica::new(expiring(Some(0), Some(0)));
    replica.store_numbered(0..1, 10).await;
    replica.wait(10_000 * DAY);
    replica.maintain();
    assert_eq!(replica.served_numbers(0..1), [0]);
}

#[tokio::test]
async fn limits_rule_2_a_shorter_expiry_applies_from_the_next_download() {
    let (replica, file) = (Replica::new(ROOMY), File::numbered(0));
    replica.store(&file, 10).await;
    replica.wait(2 * DAY);
    assert!(replica.serves(&file));
    replica.cache.set_limits(expiring(Some(1), None));
    assert!(!replica.serves(&file));
}

#[tokio::test]
async fn limits_rule_4_expired_files_are_removed_every_10_minutes_even_when_off() {
    let limits = Limits {
        max_age: Some(Duration::from_mins(1)),
        ..ROOMY
    };
    let replica = Replica::new(limits);
    replica.store_numbered(0..3, 10).await;
    replica.cache.set_limits(Limits {
        enabled: false,
        ..limits
    });
    replica.wait(Duration::from_mins(9));
    replica.maintain();
    assert_eq!(replica.stored_paths().len(), 3);
    replica.wait(Duration::from_mins(1));
    replica.maintain();
    assert!(replica.stored_paths().is_empty());
    assert_eq!(replica.cache.usage().evicted(EvictionReason::Age), 3);
}

#[tokio::test]
async fn last_uses_survive_a_restart() {
    let replica = Replica::new(expiring(None, None));
    replica.store_numbered(0..2, 10).await;
    replica.wait(6 * DAY);
    assert!(replica.serves(&File::numbered(1)));
    replica.maintain();

    let replica = replica.restart();
    replica.wait(2 * DAY);
    assert_eq!(replica.served_numbers(0..2), [1]);
}
