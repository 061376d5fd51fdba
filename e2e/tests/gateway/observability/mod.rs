//! What an operator can learn of a slow build.

mod remotes;
mod traces;
