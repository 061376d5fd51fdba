//! Other tests prove little unless the harness fails in the ways that they ask it to.

use gateway_e2e::{Caller, Database, Postgres, Redis, Reply, Upstream};
use tokio::net::TcpStream;

fn caller_of(upstream: &Upstream) -> Caller {
    let url = upstream.url("");
    let (scheme, _) = url.split_once(':').unwrap();
    Caller::anonymous(scheme, upstream.authority().parse().unwrap())
}

#[tokio::test]
async fn the_upstream_checks_credentials_and_records_paths_as_sent() {
    let upstream = Upstream::start();
    upstream.put("/a/b", "text");
    upstream.require_authorization("Bearer secret");
    let caller = caller_of(&upstream);

    caller.get("/a/b").await.expect(401);
    let caller = caller.with_token("secret");
    assert_eq!(caller.get("/a%2fb").await.expect(200).text(), "text");
    caller.get_verbatim("/c/..\\../a/b").await.expect(404);

    assert_eq!(upstream.hits("/a/b"), 2);
    assert_eq!(upstream.requests()[2].target, "/c/..\\../a/b");
}

#[tokio::test]
async fn the_upstream_stalls_cuts_and_goes_down() {
    let upstream = Upstream::start_https();
    let file = Reply::generated(1_000_000);
    upstream.put("/stalls", file.clone().stall_after(10));
    upstream.put("/cut", file.clone().cut_after(10));
    let caller = caller_of(&upstream);

    let mut stalled = caller.get("/stalls").stream().await.unwrap();
    assert_eq!(stalled.chunk().await.unwrap().unwrap().len(), 10);
    upstream.resume();
    assert_eq!(stalled.bytes().await.unwrap(), file.bytes().slice(10..));
    assert!(
        caller
            .get("/cut")
            .stream()
            .await
            .unwrap()
            .bytes()
            .await
            .is_err()
    );

    upstream.go_down().await;
    assert!(
        caller
            .get("/stalls")
            .attempt()
            .await
            .unwrap_err()
            .is_connect()
    );
    upstream.come_back();
    caller.get("/stalls").await.expect(200);
}

#[tokio::test]
async fn databases_are_separate_and_survive_a_restart() {
    let mut postgres = Postgres::start().await;
    let own = postgres.create_database().await;
    own.sql("CREATE TABLE kept AS SELECT 7").await;
    postgres.restart().await;

    assert_eq!(own.sql("TABLE kept").await, "7");
    assert_eq!(
        Database::create()
            .await
            .sql("SELECT to_regclass('kept')")
            .await,
        ""
    );
}

#[tokio::test]
async fn redis_stops_and_comes_back_on_its_port() {
    let mut redis = Redis::start().await;
    let address = redis.url().replace("redis://", "");

    redis.stop().await;
    assert!(TcpStream::connect(&address).await.is_err());
    redis.restart().await;
    assert!(TcpStream::connect(&address).await.is_ok());
}
