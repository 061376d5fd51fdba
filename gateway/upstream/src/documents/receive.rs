//! Receiving a document within limits of size and time. A large one goes to disk as it arrives.

use std::{
    io::{self, Read, Write},
    sync::Arc,
};

use reqwest::Response;
use tokio::{sync::SemaphorePermit, task::spawn_blocking, time::timeout};

use crate::{
    body::{Answer, Head, LARGE, SMALL, Sent},
    fault::{Failure, Fault},
    last_good::{Draft, LastGood},
    remote::Remote,
};

pub(super) struct Received<'r> {
    pub answer: Answer,
    /// The file that holds the body, if one does.
    pub draft: Option<Draft>,
    /// For a large body that the disk did not take.
    _permit: Option<SemaphorePermit<'r>>,
}

/// The body so far: the draft, followed by what is pending.
struct Arrival {
    head: Head,
    draft: Option<Draft>,
    pending: Vec<u8>,
    has_disk_failed: bool,
}

pub(super) async fn receive(remote: &Remote, response: Response) -> Result<Received<'_>, Failure> {
    let deadline = remote.shared.limits.deadline();
    let received = timeout(deadline, read(remote, response)).await;
    received.map_err(|_| remote.transport.failure(Fault::SlowDocument(deadline)))?
}

async fn read(remote: &Remote, mut response: Response) -> Result<Received<'_>, Failure> {
    let limit = remote.shared.limits.document_bytes;
    let too_large = || remote.transport.failure(Fault::TooLarge(limit));
    if response.content_length() > Some(limit) {
        return Err(too_large());
    }
    let mut arrival = Arrival {
        head: Head::of(&response),
        draft: None,
        pending: Vec::new(),
        has_disk_failed: false,
    };
    let (mut length, mut permit) = (0, None);
    while let Some(chunk) = remote.transport.chunk(&mut response).await? {
        length += chunk.len() as u64;
        if length > limit {
            return Err(too_large());
        }
        if arrival.pending.len() > LARGE && permit.is_none() {
            permit = remote.large_permits.acquire().await.ok();
        }
        arrival.pending.extend_from_slice(&chunk);
        drop(chunk);
        if arrival.pending.len() > SMALL && !arrival.has_disk_failed {
            arrival = arrival.written(remote).await?;
        }
    }
    if arrival.draft.is_some() {
        arrival = arrival.written(remote).await?;
    }
    let body = match &arrival.draft {
        Some(draft) => draft.body(),
        None => Sent::Memory(arrival.pending.into_boxed_slice().into()),
    };
    let head = arrival.head;
    Ok(Received {
        answer: Answer { head, body },
        draft: arrival.draft,
        _permit: permit,
    })
}

impl Arrival {
    async fn written(mut self, remote: &Remote) -> Result<Self, Failure> {
        let shared = Arc::clone(&remote.shared);
        let write = spawn_blocking(move || {
            if let Err(error) = self.write_pending(&shared.last_good) {
                tracing::warn!(%error, "could not write a document to disk; reading it into memory");
                self.go_on_in_memory()?;
            }
            io::Result::Ok(self)
        });
        let written = write.await.unwrap_or_else(|panic| Err(panic.into()));
        written.map_err(|error| remote.transport.failure(Fault::Disk(error)))
    }

    fn write_pending(&mut self, copies: &LastGood) -> io::Result<()> {
        let draft = match self.draft.take() {
            Some(draft) => draft,
            None => copies.draft(self.head.clone())?,
        };
        self.draft.insert(draft).write_all(&self.pending)?;
        self.pending.clear();
        Ok(())
    }

    fn go_on_in_memory(&mut self) -> io::Result<()> {
        self.has_disk_failed = true;
        if let Some(draft) = self.draft.take() {
            let mut whole = Vec::new();
            draft.body().reader().read_to_end(&mut whole)?;
            whole.append(&mut self.pending);
            self.pending = whole;
        }
        Ok(())
    }
}
