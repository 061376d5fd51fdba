//! The filters of the ledger and the Audit Log, from a request's query.

use axum::extract::FromRequestParts;
use gateway_store::EventFilter;
use http::request::Parts;
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::{IntoParams, openapi::path::ParameterIn};

use crate::{
    Problem,
    api::{deserialize::from_pairs, extract::query_pairs},
};

/// The filter, and a route's further parameters. Any other parameter is refused.
pub struct LedgerQuery<T = NoMore>(pub EventFilter, pub T);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoMore {}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for LedgerQuery<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let filters = EventFilter::into_params(|| Some(ParameterIn::Query));
        let is_filter = |(name, _): &(String, String)| filters.iter().any(|it| it.name == *name);
        let (mut own, further): (Vec<_>, _) = query_pairs(parts)?.into_iter().partition(is_filter);
        let metadata = own.extract_if(.., |(name, _)| name == "metadata");
        let metadata = metadata.map(|(_, pair)| pair).collect();
        let filter = EventFilter {
            metadata,
            ..from_pairs(own)?
        };
        Ok(Self(filter, from_pairs(further)?))
    }
}
