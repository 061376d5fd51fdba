//! Objects for unit tests, from short YAML.

use crate::{cluster::Object, crd::PackageGatewaySpec};

pub fn object(yaml: &str) -> Object {
    serde_yaml::from_str(yaml).unwrap()
}

/// `name` is `namespace/name`, and serves as the uid too.
pub fn named(name: &str, spec: &str) -> Object {
    let (namespace, short) = name.split_once('/').unwrap();
    object(&format!(
        "{{metadata: {{namespace: {namespace}, name: {short}, uid: {name}, generation: 1}}, spec: {spec}}}"
    ))
}

pub fn gateway_spec(yaml: &str) -> PackageGatewaySpec {
    serde_yaml::from_str(yaml).unwrap()
}
