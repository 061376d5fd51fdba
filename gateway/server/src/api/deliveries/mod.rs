//! Where events are sent.

mod stream_destinations;
mod webhooks;

use super::routes::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .merge(webhooks::routes())
        .merge(stream_destinations::routes())
}
