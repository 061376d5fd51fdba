//! A registry that misbehaves in every ecosystem at once. `upstreams` has each fault's own answer.

use std::{sync::LazyLock, time::Duration};

use bytes::Bytes;
use gateway_e2e::{Gateway, Reply, Request, fixtures::ECOSYSTEMS, gzip};
use serde_json::json;

use super::fleet::Fleet;

static BOMB: LazyLock<Bytes> = LazyLock::new(|| gzip(&vec![b' '; 2 << 20]).into());

struct Fault {
    sabotage: fn(&Request, Reply) -> Reply,
    /// What the log says of it.
    cause: &'static str,
}

fn is_file(request: &Request) -> bool {
    request.header("accept-encoding") == Some("identity")
}

/// Go proxies and NuGet feeds publish none; their clients check hashes or signatures themselves.
fn has_digest(request: &Request) -> bool {
    !request.path.starts_with("/go/") && !request.path.starts_with("/nuget/")
}

const FAULTS: [Fault; 8] = [
    Fault {
        sabotage: |_, _| Reply::status(429).header("retry-after", "30"),
        cause: "answered 429",
    },
    Fault {
        sabotage: |request, _| Reply::redirect(&request.target),
        cause: "redirected more than 10 times",
    },
    Fault {
        sabotage: |request, reply| {
            if is_file(request) {
                reply
            } else {
                Reply::generated(1 << 40).chunked()
            }
        },
        cause: "METADATA_MAX_MB",
    },
    Fault {
        sabotage: |request, reply| {
            if is_file(request) {
                reply
            } else {
                Reply::ok(BOMB.clone()).header("content-encoding", "gzip")
            }
        },
        cause: "METADATA_MAX_MB",
    },
    Fault {
        sabotage: |request, reply| {
            if is_file(request) && has_digest(request) {
                Reply::ok(reply.bytes().iter().map(|byte| !byte).collect::<Bytes>())
            } else {
                reply
            }
        },
        cause: "digest is not the one that it published",
    },
    Fault {
        sabotage: |_, reply| reply.chunked().cut_after(20),
        cause: "broke off",
    },
    Fault {
        sabotage: |request, reply| {
            if is_file(request) {
                reply.drip(1000, Duration::from_millis(5))
            } else {
                reply.drip(1, Duration::from_millis(50))
            }
        },
        cause: "took over 4s",
    },
    Fault {
        sabotage: |_, reply| reply.hang(),
        cause: "did not answer within 1s",
    },
];

/// An edit of a remote ends its pause and forgets its metadata, so the next fault is met at once.
async fn renew_remotes(gateway: &Gateway, number: usize) {
    let change = json!({"blockedVersions": (["hide", "steer"][number % 2])});
    for ecosystem in ECOSYSTEMS {
        let id = gateway.repository_id(ecosystem, "default").await;
        gateway.update("repositories", &id, change.clone()).await;
    }
}

#[tokio::test]
async fn whatever_it_does_cached_files_are_served_and_no_wrong_byte_is() {
    let impatient = Gateway::builder().env("UPSTREAM_TIMEOUT", "1s");
    let fleet = Fleet::start(impatient.env("METADATA_MAX_MB", "1")).await;
    let streaming = &fleet.streaming;
    streaming.traffic.may_fail();

    for (number, Fault { sabotage, cause }) in FAULTS.into_iter().enumerate() {
        let logged = streaming.gateway.log().len();
        fleet.upstream.sabotage(sabotage);
        renew_remotes(&streaming.gateway, number).await;
        fleet.round().await;
        assert!(streaming.gateway.log()[logged..].contains(cause), "{cause}");
        streaming.expect_green_probes().await;
    }
    fleet.upstream.come_back();
    fleet.finish().await;
}
