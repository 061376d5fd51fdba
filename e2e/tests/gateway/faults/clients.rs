use gateway_e2e::{Gateway, Tarball, eventually};

use super::{
    fleet::{Fleet, Replica},
    socket::Socket,
};

const OF_EACH_KIND: usize = 16;

/// Clients that stop in a request's headers, in its body, and in the answer.
async fn stall(gateway: &Gateway, file: &Tarball) -> Vec<Socket> {
    let (client, download) = (
        &gateway.downloader,
        format!("GET {}", file.path_in("default")),
    );
    let half_a_body = "Content-Length: 100\r\n\r\n{";
    let mut stalled = Vec::new();
    for _ in 0..OF_EACH_KIND {
        stalled.push(Socket::begin(client, &download, "Accept: */").await);
        stalled.push(Socket::begin(client, "POST /api/package-check", half_a_body).await);
        let mut reader = Socket::begin(client, &download, "\r\n").await;
        assert_eq!(reader.status().await, 200);
        stalled.push(reader);
    }
    stalled
}

async fn stall_and_vanish(replica: &Replica, file: &Tarball) {
    let mut stalled = Vec::new();
    let stalling = async {
        stalled = stall(&replica.gateway, file).await;
        replica.traffic.round().await;
    };
    replica.within_memory(128, stalling).await;
    let open = async || {
        replica
            .gateway
            .metric("gateway_http_open_connections")
            .await
    };
    assert!(open().await > Some(15.0));

    drop(stalled);
    eventually("their connections to close", async || {
        open().await < Some(8.0)
    })
    .await;
    let whole = replica.gateway.downloader.get(&file.path_in("default"));
    assert!(whole.await.expect(200).body == file.bytes());
}

#[tokio::test]
async fn those_that_stall_or_vanish_cost_little_and_hold_up_nobody() {
    let fleet = Fleet::start(Gateway::builder()).await;
    let file = Tarball::publish(&fleet.upstream, "huge", 32 << 20);
    stall_and_vanish(&fleet.streaming, &file).await;

    // First while the file is being stored, and then from the cache.
    stall_and_vanish(&fleet.caching, &file).await;
    let download = || {
        fleet
            .caching
            .gateway
            .downloader
            .get(&file.path_in("default"))
    };
    let is_stored = async || download().await.header("x-gateway-cache") == Some("HIT");
    eventually("the file to be stored", is_stored).await;
    stall_and_vanish(&fleet.caching, &file).await;
    fleet.finish().await;
}
