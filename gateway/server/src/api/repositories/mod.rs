//! Repositories, the names reserved in them, and how clients are pointed at them.

mod agent_routes;
mod changes;
mod collisions;
mod connection_test;
mod health;
mod namespaces;
mod records;
mod setup;

use super::routes::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .merge(records::routes())
        .merge(connection_test::routes())
        .merge(health::routes())
        .merge(namespaces::routes())
        .merge(collisions::routes())
        .merge(setup::routes())
        .merge(agent_routes::routes())
}
