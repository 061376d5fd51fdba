use kube::api::DynamicObject;
use serde::de::DeserializeOwned;

use crate::error::{Reason, ReconcileError};

/// `namespace/name`
pub fn qualified_name(object: &DynamicObject) -> String {
    let namespace = object.metadata.namespace.as_deref().unwrap_or_default();
    let name = object.metadata.name.as_deref().unwrap_or_default();
    format!("{namespace}/{name}")
}

pub fn is_deleted(object: &DynamicObject) -> bool {
    object.metadata.deletion_timestamp.is_some()
}

pub fn spec_of<S: DeserializeOwned>(object: &DynamicObject) -> Result<S, ReconcileError> {
    serde_path_to_error::deserialize(&object.data["spec"])
        .map_err(|error| Reason::Invalid.because(error))
}

/// A status that cannot be read is as good as none: it is about to be replaced.
pub fn status_of<S: DeserializeOwned + Default>(object: &DynamicObject) -> S {
    S::deserialize(&object.data["status"]).unwrap_or_default()
}
