//! A module for each format. Each has `read`, which adds the file's entries.

pub mod bundler;
pub mod cargo;
pub mod composer;
pub mod cyclonedx;
pub mod go;
pub mod gradle;
pub mod npm;
pub mod npm_specifier;
pub mod nuget;
pub mod pnpm;
pub mod poetry;
pub mod requirements;
pub mod uv;
pub mod yarn;
mod yarn_berry;
