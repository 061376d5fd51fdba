//! Reconciles Kubernetes manifests into Package Gateway.
