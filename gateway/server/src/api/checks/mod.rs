//! Asking what the gateway would serve, without downloading it.

mod lockfile;
mod package;

use super::routes::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .merge(package::routes())
        .merge(lockfile::routes())
}
