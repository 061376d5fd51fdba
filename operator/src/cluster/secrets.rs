use std::collections::HashMap;

use gateway_model::Secret;
use k8s_openapi::ByteString;
use kube::ResourceExt;
use serde::Deserialize;

use super::Object;
use crate::{
    crd::KeyRef,
    error::{Reason, ReconcileError},
};

/// The Secrets of a gateway's namespace at one moment.
#[derive(Default)]
pub struct Secrets(HashMap<String, Object>);

impl Secrets {
    pub fn new(secrets: Vec<Object>) -> Self {
        Self(
            secrets
                .into_iter()
                .map(|secret| (secret.name_any(), secret))
                .collect(),
        )
    }

    /// Exactly what a pod would find in its environment.
    pub fn verbatim(&self, name: &str, key: &str) -> Result<Option<String>, ReconcileError> {
        let secret = (self.0.get(name))
            .ok_or_else(|| Reason::MissingSecret.because(format!("there is no Secret {name}")))?;
        let Some(encoded) = secret.data["data"].get(key) else {
            return Ok(None);
        };
        let bytes = ByteString::deserialize(encoded).ok();
        let text = bytes.and_then(|bytes| String::from_utf8(bytes.0).ok());
        text.map(Some).ok_or_else(|| {
            Reason::Invalid.because(format!("{key} in the Secret {name} is not text"))
        })
    }

    /// Without the line break that `--from-file` and `echo` leave at the end.
    pub fn optional(&self, name: &str, key: &str) -> Result<Option<Secret>, ReconcileError> {
        let text = self.verbatim(name, key)?;
        Ok(text.map(|text| Secret::new(text.trim_end_matches(['\r', '\n']))))
    }

    pub fn required(&self, KeyRef { name, key }: &KeyRef) -> Result<Secret, ReconcileError> {
        self.optional(name, key)?.ok_or_else(|| {
            Reason::MissingSecret.because(format!("the Secret {name} has no key {key}"))
        })
    }
}
