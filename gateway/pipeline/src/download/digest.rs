//! The digest of a file that is being sent, for its ledger entry.

use std::{sync::Arc, time::Duration};

use gateway_cache::FileId;
use gateway_model::{LedgerEntry, Sha256};
use tokio::{sync::oneshot, time::timeout};

use crate::{context::Services, ports::Lacks};

/// After this, the entry is recorded without the digest.
const LONGEST_WAIT: Duration = Duration::from_mins(1);

/// An entry is written before the first byte is sent, and the digest may be known only later.
#[derive(Default)]
pub(super) enum SentDigest {
    #[default]
    None,
    Known(Sha256),
    /// A cached file that this process has not hashed yet.
    OfCopy(FileId),
    OfTransfer(oneshot::Receiver<Sha256>),
}

impl SentDigest {
    /// Puts it into `entry` if it is known now. Returns whether there is anything to wait for.
    pub fn fill(&self, entry: &mut LedgerEntry) -> bool {
        if let Self::Known(sha256) = self {
            entry.sha256 = Some(*sha256);
        }
        matches!(self, Self::OfCopy(_) | Self::OfTransfer(_))
    }

    pub async fn wait(self, services: &Services) -> Option<Sha256> {
        match self {
            Self::None => None,
            Self::Known(sha256) => Some(sha256),
            Self::OfCopy(id) => services.files.copies.sha256(id).await,
            Self::OfTransfer(receiver) => timeout(LONGEST_WAIT, receiver).await.ok()?.ok(),
        }
    }

    pub fn record(self, services: &Arc<Services>, mut entry: LedgerEntry) {
        if !self.fill(&mut entry) {
            return services.ledger.record(entry);
        }
        let (shared, provisional) = (Arc::clone(services), entry.clone());
        let completing = async move {
            entry.sha256 = self.wait(&shared).await;
            entry
        };
        services
            .ledger
            .record_later(provisional, Lacks::Digest, Box::pin(completing));
    }
}
