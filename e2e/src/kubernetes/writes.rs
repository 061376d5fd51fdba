//! What the operator's pod writes, as the API server and PostgreSQL see it.

use std::ops::Sub;

use serde_json::json;

use super::{Namespace, sum_of_series};

/// Running totals. Subtract an earlier reading from a later one.
#[derive(Debug, Clone, Copy)]
pub struct Writes {
    /// Requests that would change anything in its namespace or the cluster's scope, but the Lease.
    pub kubernetes: u64,
    pub lease: u64,
    /// Committed transactions, even those that changed nothing.
    pub commits: u64,
    /// Statements of transactions that had changed something.
    pub database: u64,
}

impl Sub for Writes {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            kubernetes: self.kubernetes - earlier.kubernetes,
            lease: self.lease - earlier.lease,
            commits: self.commits - earlier.commits,
            database: self.database - earlier.database,
        }
    }
}

/// The API server counts requests by flow schema, so the operator's writes get two of their own.
pub(super) async fn start_counting(namespace: &Namespace) {
    let name = &namespace.name;
    let schemas = [("lease", "leases", 700), ("other", "*", 701)];
    let schemas = schemas.map(|(suffix, resource, precedence)| {
        let account = json!({"namespace": name, "name": "packages-operator"});
        json!({
            "apiVersion": "flowcontrol.apiserver.k8s.io/v1",
            "kind": "FlowSchema",
            "metadata": {"name": format!("{name}-{suffix}"), "labels": {"app.kubernetes.io/instance": name}},
            "spec": {
                "matchingPrecedence": precedence,
                "priorityLevelConfiguration": {"name": "workload-low"},
                "rules": [{
                    "subjects": [{"kind": "ServiceAccount", "serviceAccount": account}],
                    "resourceRules": [{
                        "verbs": ["create", "update", "patch", "delete", "deletecollection"],
                        "apiGroups": ["*"], "resources": [resource],
                        "namespaces": [name], "clusterScope": true,
                    }],
                }],
            },
        })
    });
    namespace.apply(schemas).await;
}

pub(super) async fn read(namespace: &Namespace, postgres_pod: &str) -> Writes {
    let page = namespace.kubectl(&["get", "--raw", "/metrics"]).await;
    let requests = |suffix: &str| {
        let name = &namespace.name;
        let series = format!(
            r#"apiserver_flowcontrol_dispatched_requests_total{{flow_schema="{name}-{suffix}""#
        );
        sum_of_series(&page, |line| line.starts_with(&series))
    };
    let log = namespace.kubectl(&["logs", postgres_pod]).await;
    let statements = |select: fn(&str) -> bool| {
        let own = log
            .lines()
            .filter_map(|line| line.strip_prefix("package-gateway-operator "));
        own.map(|line| u64::from(select(line))).sum()
    };
    Writes {
        kubernetes: requests("other"),
        lease: requests("lease"),
        commits: statements(|line| line.ends_with("COMMIT")),
        database: statements(|line| !line.starts_with("0 ")),
    }
}
