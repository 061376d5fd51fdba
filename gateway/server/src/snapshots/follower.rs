use std::future::pending;

use gateway_store::{Generations, Topic};
use tokio::sync::watch;

/// Learns of one topic's changes. A slow follower holds up no other, and misses only generations
/// that have been superseded.
pub struct Follower {
    topic: Topic,
    polls: watch::Receiver<Generations>,
    seen: Option<i64>,
}

impl Follower {
    pub(super) fn new(topic: Topic, mut polls: watch::Receiver<Generations>) -> Self {
        polls.mark_changed();
        Self {
            topic,
            polls,
            seen: None,
        }
    }

    /// The topic's generation: at once the first time, then when it has changed. Cancel-safe.
    pub async fn changed(&mut self) -> i64 {
        while self.polls.changed().await.is_ok() {
            let generation = self.polls.borrow_and_update().of(self.topic);
            if self.seen.replace(generation) != Some(generation) {
                return generation;
            }
        }
        pending().await
    }

    /// After a failed reload: [`Self::changed`] returns when the database next answers a poll.
    pub fn retry(&mut self) {
        self.seen = None;
    }
}
