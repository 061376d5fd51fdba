//! The repository that a client asked, as a protocol's service sees it.

use std::sync::Arc;

use async_trait::async_trait;
use gateway_model::PackageName;
use gateway_protocols::{Catalogue, Repository, Upstream, UpstreamError};
use url::Url;

use crate::{
    context::Context,
    resolve::{self, Search},
    steer,
};

pub(super) struct ServiceView(pub Context);

#[async_trait]
impl Repository for ServiceView {
    fn address(&self) -> &Url {
        &self.0.endpoint.address
    }

    fn upstreams(&self) -> Vec<Arc<dyn Upstream>> {
        let members = self.0.endpoint.members.iter();
        members.map(|member| self.0.upstream(member)).collect()
    }

    fn is_reserved(&self, name: &PackageName) -> bool {
        self.0.is_reserved(name)
    }

    async fn catalogue(&self, name: &PackageName) -> Result<Option<Catalogue>, UpstreamError> {
        Ok(match resolve::search(&self.0, name).await? {
            Search::Found(holders) => Some(steer::catalogue(&self.0, name, &holders).await),
            Search::Absent | Search::Reserved(_) => None,
        })
    }
}
