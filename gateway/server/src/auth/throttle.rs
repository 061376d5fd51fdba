//! Slows the guessing of passwords.
//!
//! Only failures count, so a script may sign in as often as it likes. No count is kept for an
//! account alone, or anybody could lock its owner out.

use std::{
    net::{IpAddr, Ipv6Addr},
    time::{Duration, Instant},
};

use moka::sync::Cache;
use sha2::{Digest, Sha256};

use crate::Problem;

const WINDOW: Duration = Duration::from_mins(5);
const FAILURES_PER_ACCOUNT_AND_CLIENT: u32 = 10;
const FAILURES_PER_CLIENT: u32 = 100;
const MAX_COUNTERS: u64 = 100_000;

pub struct Throttle {
    counts: Cache<Key, Count>,
}

/// Who is trying which account.
pub struct Attempt([(Key, u32); 2]);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    client: IpAddr,
    /// A digest, since the address that was typed may be of any length.
    account: Option<[u8; 32]>,
}

#[derive(Clone, Copy)]
struct Count {
    failures: u32,
    until: Instant,
}

/// The address that per-client limits count by. For IPv6 that is the /64, since one machine can use
/// all of it.
pub fn rate_limit_address(client: IpAddr) -> IpAddr {
    match client {
        IpAddr::V4(_) => client,
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
    }
}

impl Attempt {
    pub fn new(client: IpAddr, email: &str) -> Self {
        let client = rate_limit_address(client);
        let account = Sha256::digest(email.trim().to_lowercase()).into();
        let key = |account| Key { client, account };
        Self([
            (key(Some(account)), FAILURES_PER_ACCOUNT_AND_CLIENT),
            (key(None), FAILURES_PER_CLIENT),
        ])
    }
}

impl Default for Throttle {
    fn default() -> Self {
        let counts = Cache::builder()
            .max_capacity(MAX_COUNTERS)
            .time_to_live(WINDOW);
        Self {
            counts: counts.build(),
        }
    }
}

impl Throttle {
    pub fn admit(&self, attempt: &Attempt, now: Instant) -> Result<(), Problem> {
        let locked_until = attempt.0.iter().filter_map(|(key, limit)| {
            let count = self.counts.get(key)?;
            (count.failures >= *limit && now < count.until).then_some(count.until)
        });
        locked_until.max().map_or(Ok(()), |until| {
            let message = "Too many sign-ins from this address have failed. Try again later.";
            Err(Problem::rate_limited(message, until - now))
        })
    }

    pub fn count_failure(&self, attempt: &Attempt, now: Instant) {
        for (key, _) in attempt.0 {
            self.counts.entry(key).and_upsert_with(|entry| {
                match entry.map(moka::Entry::into_value) {
                    Some(count) if now < count.until => Count {
                        failures: count.failures.saturating_add(1),
                        ..count
                    },
                    _ => Count {
                        failures: 1,
                        until: now + WINDOW,
                    },
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(client: &str, email: &str) -> Attempt {
        Attempt::new(client.parse().unwrap(), email)
    }

    #[test]
    fn failures_lock_one_account_for_one_client_until_the_window_ends() {
        let (throttle, now) = (Throttle::default(), Instant::now());
        let guess = attempt("2001:db8::1", "a@example.com");
        for _ in 0..FAILURES_PER_ACCOUNT_AND_CLIENT {
            assert!(throttle.admit(&guess, now).is_ok());
            throttle.count_failure(&guess, now);
        }
        let admits = |client, email| throttle.admit(&attempt(client, email), now).is_ok();
        assert!(!admits("2001:db8::2", " A@Example.com"));
        assert!(admits("2001:db8::1", "b@example.com"));
        assert!(admits("2001:db8:0:1::1", "a@example.com"));
        assert!(throttle.admit(&guess, now + WINDOW).is_ok());
    }

    #[test]
    fn trying_many_accounts_locks_the_client() {
        let (throttle, now) = (Throttle::default(), Instant::now());
        for account in 0..FAILURES_PER_CLIENT {
            throttle.count_failure(&attempt("192.0.2.1", &account.to_string()), now);
        }
        assert!(throttle.admit(&attempt("192.0.2.1", "new"), now).is_err());
        assert!(throttle.admit(&attempt("192.0.2.2", "new"), now).is_ok());
    }
}
