//! The operator's connections to a gateway's database.

use gateway_model::Secret;
use gateway_store::{KeyRing, Store, StoreError, database_options};

use crate::OPERATOR;

pub fn connect_lazily(
    url: &Secret,
    ca_bundle: Option<&str>,
    keys: KeyRing,
) -> Result<Store, StoreError> {
    let mut options = database_options(url.expose(), ca_bundle.map(str::as_bytes))?;
    if options.get_application_name().is_none() {
        options = options.application_name(OPERATOR);
    }
    Ok(Store::connect_lazily(options, keys))
}
