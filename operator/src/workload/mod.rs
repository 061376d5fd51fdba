//! The objects that a `PackageGateway` becomes. Building them takes no client.
//!
//! They are written as JSON, in which `null` stands for a field that is left out.

mod autoscaler;
mod deployment;
mod network;
mod routes;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use k8s_openapi::api::{
    apps::v1::Deployment, autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service,
    networking::v1::Ingress, policy::v1::PodDisruptionBudget,
};
use kube::{
    CustomResourceExt, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
use serde_json::{Value, json};

pub use self::{
    network::{public_url, service_url},
    routes::{drop_timeouts, drop_timeouts_if_refused},
};
use crate::{
    OPERATOR,
    crd::{PackageGateway, PackageGatewaySpec},
    credentials::Credentials,
};

/// Each is named after its gateway.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Service,
    Deployment,
    DisruptionBudget,
    Autoscaler,
    Ingress,
    HttpRoute,
}

impl Part {
    pub const ALL: [Self; 6] = [
        Self::Service,
        Self::Deployment,
        Self::DisruptionBudget,
        Self::Autoscaler,
        Self::Ingress,
        Self::HttpRoute,
    ];

    pub fn resource(self) -> ApiResource {
        match self {
            Self::Service => ApiResource::erase::<Service>(&()),
            Self::Deployment => ApiResource::erase::<Deployment>(&()),
            Self::DisruptionBudget => ApiResource::erase::<PodDisruptionBudget>(&()),
            Self::Autoscaler => ApiResource::erase::<HorizontalPodAutoscaler>(&()),
            Self::Ingress => ApiResource::erase::<Ingress>(&()),
            Self::HttpRoute => ApiResource::from_gvk(&GroupVersionKind::gvk(
                "gateway.networking.k8s.io",
                "v1",
                "HTTPRoute",
            )),
        }
    }
}

/// A gateway, with all that it refers to looked up.
pub struct Workload<'a> {
    pub gateway: &'a DynamicObject,
    pub spec: &'a PackageGatewaySpec,
    pub image: String,
    pub credentials: Credentials,
    /// Changes whenever a pod would start with different Secrets, and so rolls the pods.
    pub inputs_digest: String,
    pub cache_bytes: Option<u64>,
    /// Whether the cluster gives pods their user and groups, and refuses others, as OpenShift does.
    pub has_assigned_ids: bool,
}

impl Workload<'_> {
    /// `None` for a part that the gateway does without.
    pub fn build(&self, part: Part) -> Option<Value> {
        let name = self.gateway.name_any();
        let (annotations, spec) = match part {
            Part::Deployment => (None, deployment::spec(self)),
            Part::DisruptionBudget => (None, deployment::disruption_budget(&name)),
            Part::Autoscaler => {
                let autoscaling = self.spec.autoscaling.as_ref()?;
                (None, autoscaler::spec(&name, autoscaling))
            }
            Part::Service => (
                self.spec.service.annotations.clone(),
                network::service(&name, self.spec),
            ),
            Part::Ingress => {
                let ingress = self.spec.ingress.as_ref()?;
                (
                    Some(routes::ingress_annotations(ingress)),
                    routes::ingress(&name, ingress, self.spec),
                )
            }
            Part::HttpRoute => {
                let route = self.spec.http_route.as_ref()?;
                (
                    route.annotations.clone(),
                    routes::http_route(&name, route, self.spec),
                )
            }
        };
        let resource = part.resource();
        let mut object = json!({
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": {
                "name": name,
                "labels": labels(&name),
                "annotations": annotations,
                "ownerReferences": [self.gateway.controller_owner_ref(&PackageGateway::api_resource())],
            },
            "spec": spec,
        });
        drop_nulls(&mut object);
        Some(object)
    }
}

fn selector(gateway: &str) -> BTreeMap<String, String> {
    let pairs = [
        ("name", "package-gateway"),
        ("instance", gateway),
        ("component", "gateway"),
    ];
    pairs
        .map(|(label, value)| (format!("app.kubernetes.io/{label}"), value.to_owned()))
        .into()
}

pub fn selector_text(gateway: &str) -> String {
    let pairs = selector(gateway)
        .into_iter()
        .map(|(label, value)| format!("{label}={value}"));
    pairs.collect::<Vec<_>>().join(",")
}

pub fn labels(gateway: &str) -> BTreeMap<String, String> {
    let mut labels = selector(gateway);
    labels.insert("app.kubernetes.io/managed-by".into(), OPERATOR.into());
    labels
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
