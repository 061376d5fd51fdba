//! What a project, a build, a team or the company was served, and what is known against it now.

mod cyclonedx;
mod export;
mod item;
mod licenses;
mod list;
mod releases;
mod sbom;
mod spdx;
mod table;

use super::routes::Routes;

pub fn routes() -> Routes {
    Routes::new().merge(list::routes()).merge(export::routes())
}
