//! Keeps the snapshots current. Polling and loading are two loops, so that a long load is never
//! taken for a database that does not answer.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use gateway_model::{Rulebook, UnreadableRecords};
use gateway_store::{Generations, Store, Topic};
use tokio::{
    task::spawn_blocking,
    time::{Instant, timeout},
};

use super::{Compiled, POLL_INTERVAL, Poll, Snapshots};

/// Ends a load whose connection was cut off without a reset.
const LOAD_TIMEOUT: Duration = Duration::from_secs(30);

impl Poll {
    pub(super) async fn read(store: &Store) -> anyhow::Result<Self> {
        let asked_at = Instant::now();
        Ok(Self {
            generations: store.generations().await?,
            asked_at,
            answered_at: Instant::now(),
        })
    }
}

impl Compiled {
    pub(super) async fn load(store: &Store, earlier: Option<&Self>) -> anyhow::Result<Self> {
        let earlier = earlier.map(|it| (&it.revision, it.rulebook.configuration()));
        let loaded = store.configuration_after(earlier).await;
        let (revision, configuration) = loaded.context("could not load the configuration")?;
        let rulebook = spawn_blocking(|| Rulebook::compile(configuration)).await?;
        Ok(Self {
            revision,
            rulebook: Arc::new(rulebook),
        })
    }
}

impl Snapshots {
    pub(super) async fn keep_polling(&self) {
        let mut failing = false;
        loop {
            let _ = timeout(POLL_INTERVAL, self.woken.notified()).await;
            let outcome = self.poll().await;
            self.metrics.observe(self);
            match &outcome {
                Ok(()) if failing => tracing::info!("following the database again"),
                Err(error) if !failing => tracing::error!(
                    error = format!("{error:#}"),
                    "cannot follow the database; deciding from the last snapshot"
                ),
                _ => {}
            }
            failing = outcome.is_err();
        }
    }

    pub(super) async fn keep_loading(&self) {
        let (mut polls, mut failing) = (self.polls.subscribe(), false);
        while polls.changed().await.is_ok() {
            let outcome = self.load_changed().await;
            match &outcome {
                Ok(()) if failing => tracing::info!("loading changes again"),
                Err(error) if !failing => tracing::error!(
                    error = format!("{error:#}"),
                    "cannot load a change; deciding from the last snapshot"
                ),
                _ => {}
            }
            failing = outcome.is_err();
        }
    }

    pub(super) async fn poll(&self) -> anyhow::Result<()> {
        let poll = Poll::read(&self.store).await?;
        self.polls.send_if_modified(|latest| {
            // A poll that was asked for later may have been answered first.
            let is_newer = poll.asked_at >= latest.asked_at;
            if is_newer {
                self.progress.note_poll(&poll.generations);
                *latest = poll;
            }
            is_newer
        });
        Ok(())
    }

    /// Catches up with the latest poll. A topic that fails does not hold up the other.
    pub(super) async fn load_changed(&self) -> anyhow::Result<()> {
        let _loading = self.loading.lock().await;
        let poll = self.polls.borrow().clone();
        let polled = &poll.generations;
        // Not `>`: a database restored from a backup counts from further back.
        let revocations = self.load(Topic::REVOCATIONS, polled, async {
            if polled.of(Topic::REVOCATIONS) != self.revocations.load().generation {
                let revocations = self.store.revocations().await?;
                self.revocations.store(Arc::new(revocations));
            }
            Ok(())
        });
        let configuration = self.load(Topic::CONFIGURATION, polled, async {
            if polled.of(Topic::CONFIGURATION) != self.configuration_generation() {
                let earlier = self.configuration.load_full();
                let compiled = Compiled::load(&self.store, Some(&earlier)).await?;
                self.configuration.store(Arc::new(compiled));
                self.report_unreadable(&earlier.rulebook.configuration().unreadable);
            }
            Ok(())
        });
        let (revocations, configuration) = tokio::join!(revocations, configuration);
        let outcome = revocations.and(configuration);
        if outcome.is_ok() {
            self.confirmed_at.store(Arc::new(poll.asked_at));
        }
        self.metrics.observe(self);
        outcome
    }

    async fn load(
        &self,
        topic: Topic,
        polled: &Generations,
        loading: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let outcome = timeout(LOAD_TIMEOUT, Box::pin(loading)).await;
        let outcome = outcome.context("the database did not answer").flatten();
        match outcome {
            Ok(()) => self.progress.note_load(topic, polled),
            Err(_) => self.progress.note_failure(topic),
        }
        outcome
    }

    /// Counts the unreadable records, and logs those that are not among `reported`.
    pub(super) fn report_unreadable(&self, reported: &UnreadableRecords) {
        let rulebook = self.configuration();
        let unreadable = &rulebook.configuration().unreadable;
        self.metrics.count_unreadable(unreadable);
        for ((kind, records), (_, reported)) in unreadable.by_kind().iter().zip(reported.by_kind())
        {
            for record in records.iter().filter(|it| !reported.contains(it)) {
                let (id, name, cause) = (record.id, &record.label, &record.cause);
                tracing::error!(kind, %id, name, cause, "a record is unreadable, and fails closed");
            }
        }
    }
}
