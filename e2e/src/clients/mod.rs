//! Runs real package managers against a gateway.

pub mod matrix;
mod project;

pub use matrix::{PackageClient, Want};
pub use project::{Invocation, Outcome, Project};

use crate::{Fixture, Gateway, fixtures::entry_point};

/// A gateway repository, in the pieces that clients are configured with.
#[derive(Debug, Clone)]
pub struct Registry {
    /// The address that a client is given, such as `http://127.0.0.1:8080/pypi/default/simple/`.
    pub url: String,
    pub token: String,
}

impl Registry {
    pub fn new(gateway: &Gateway, fixture: &dyn Fixture, repository: &str) -> Self {
        let path = fixture.path_in(repository, entry_point(fixture.ecosystem()));
        Self {
            url: gateway.url(&path),
            token: gateway.downloader.token().to_owned(),
        }
    }

    /// `127.0.0.1:8080`
    pub fn authority(&self) -> &str {
        self.url.split('/').nth(2).expect("an absolute URL")
    }

    /// The address with the token as the password of the user `token`.
    pub fn url_with_credentials(&self) -> String {
        self.url
            .replacen("://", &format!("://token:{}@", self.token), 1)
    }
}
