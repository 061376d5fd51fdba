//! What every request and background task shares.

use tokio_util::{sync::CancellationToken, task::TaskTracker};
use url::Url;

use crate::{auth::Authenticator, settings::Settings};

pub struct Gateway {
    pub settings: Settings,
    /// Base of every link we write. Ends in `/`.
    pub public_url: Url,
    pub metrics: prometheus::Registry,
    pub auth: Authenticator,
    /// Cancelled when the gateway is told to stop. Requests are still served, but `/readyz` is off.
    pub draining: CancellationToken,
    /// Cancelled once the last request has ended: background tasks finish up and return.
    pub shutdown: CancellationToken,
    /// Tasks that the process waits for after `shutdown`, before it closes the database.
    pub tasks: TaskTracker,
}
