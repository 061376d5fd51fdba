use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use gateway_model::{Repository, RepositorySpec, UpstreamAuth, Visibility};
use gateway_protocols::Protocol;
use http::HeaderValue;
use tokio::sync::Semaphore;
use url::Url;
use uuid::Uuid;

use crate::{body::LARGE_AT_ONCE, transport::Transport, upstreams::Shared};

/// One registry, at one address.
pub struct Remote {
    id: Uuid,
    key: Arc<str>,
    base: Url,
    spec: RepositorySpec,
    pub(crate) protocol: &'static dyn Protocol,
    pub(crate) transport: Transport,
    /// Apart from the files' turns, so that slow downloads hold up no resolver.
    pub(crate) metadata_turns: Semaphore,
    /// For reading large documents. Its own, so that a slow registry holds up no other.
    pub(crate) large_turns: Semaphore,
    pub(crate) file_turns: Arc<Semaphore>,
    /// Tells it apart, in the caches, from what the same repository was before an edit.
    pub(crate) serial: u64,
    pub(crate) shared: Arc<Shared>,
}

impl Remote {
    pub(crate) fn new(
        shared: Arc<Shared>,
        Repository { id, spec, .. }: &Repository,
        base: Url,
        protocol: &'static dyn Protocol,
    ) -> Self {
        let key: Arc<str> = spec.key.as_str().into();
        let authorization = spec
            .auth
            .as_ref()
            .and_then(|auth| authorization(auth, protocol));
        let clients = shared.clients(spec);
        let limits = &shared.limits;
        Self {
            id: *id,
            transport: Transport::new(
                Arc::clone(&key),
                &base,
                authorization,
                clients,
                limits.timeout,
            ),
            key,
            base,
            spec: spec.clone(),
            protocol,
            metadata_turns: Semaphore::new(limits.concurrency),
            large_turns: Semaphore::new(LARGE_AT_ONCE),
            file_turns: Arc::new(Semaphore::new(limits.concurrency)),
            serial: shared.next_serial(),
            shared,
        }
    }

    pub fn id(&self) -> Uuid {
        self.id
    }

    pub fn key(&self) -> &Arc<str> {
        &self.key
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    pub fn visibility(&self) -> Visibility {
        self.spec.visibility
    }

    pub(crate) fn is_made_from(&self, spec: &RepositorySpec) -> bool {
        self.spec == *spec
    }
}

fn authorization(auth: &UpstreamAuth, protocol: &dyn Protocol) -> Option<HeaderValue> {
    let text = match auth {
        UpstreamAuth::Token { token } => protocol.authorization(token.expose().trim()),
        UpstreamAuth::Basic { username, password } => {
            format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{username}:{}", password.expose()))
            )
        }
    };
    let mut value = HeaderValue::from_bytes(text.as_bytes()).ok()?;
    value.set_sensitive(true);
    Some(value)
}
