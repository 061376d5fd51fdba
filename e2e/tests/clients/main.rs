//! Real package managers against the gateway, with a module for each ecosystem.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod cargo;
mod composer;
mod go;
mod maven;
mod npm;
mod nuget;
mod pypi;
mod rollout;
mod rubygems;
