//! Composer's archives. They lie on code hosts, under addresses that do not name their package, so
//! the agent has to have seen each in a lockfile or in metadata.

mod archives;
mod learnt;
mod processes;
mod project;
mod requests;

pub use self::requests::is_from_composer;
pub(super) use self::{
    archives::Archives,
    learnt::Learnt,
    processes::{names_composer, running},
    project::ComposerProject,
    requests::{asks_for_archive, reports_downloads},
};
