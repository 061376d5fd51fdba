//! Threads for parsing and writing metadata. A document can take a second of CPU, which no
//! download should wait behind.

use std::{io, panic::resume_unwind, sync::Arc};

use tokio::{
    runtime::{Builder, Handle, Runtime},
    task::JoinError,
};
use tracing::Instrument;

use crate::work_memory::as_job;

#[derive(Debug, Clone)]
pub struct Workers {
    handle: Handle,
    owned: Option<Arc<Owned>>,
}

/// A runtime that may be dropped from within another.
#[derive(Debug)]
struct Owned(Option<Runtime>);

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl Workers {
    pub(crate) fn start() -> io::Result<Self> {
        let runtime = Builder::new_multi_thread()
            .thread_name("metadata")
            .enable_all()
            .build()?;
        let handle = runtime.handle().clone();
        Ok(Self {
            handle,
            owned: Some(Arc::new(Owned(Some(runtime)))),
        })
    }

    /// The runtime of the caller.
    pub(crate) fn current() -> Self {
        Self {
            handle: Handle::current(),
            owned: None,
        }
    }

    /// Starts `work` at once, as a job, and runs it to its end even if the caller stops waiting.
    pub fn run<F>(&self, work: F) -> impl Future<Output = F::Output> + Send + use<F>
    where
        F: Future<Output: Send + 'static> + Send + 'static,
    {
        let job = as_job(work.in_current_span(), self.owned.is_some());
        let task = self.handle.spawn(job);
        async move {
            match task.await.map_err(JoinError::try_into_panic) {
                Ok(outcome) => return outcome,
                Err(Ok(panic)) => resume_unwind(panic),
                Err(Err(_)) => {}
            }
            // Only a runtime that is shutting down cancels its tasks.
            std::future::pending().await
        }
    }

    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.handle.spawn(work);
    }
}
