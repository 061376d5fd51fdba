//! Today's gateway against what earlier releases left in `e2e/releases`, and what ships beside it.

mod dashboard;
mod openapi;
mod state;

use std::{
    fs,
    path::{Path, PathBuf},
};

use gateway_e2e::releases;
use serde::de::DeserializeOwned;

fn every_release() -> Vec<PathBuf> {
    let folders = fs::read_dir(releases::folder()).unwrap();
    let folders: Vec<_> = folders.map(|it| it.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders
}

fn read_json<T: DeserializeOwned>(file: &Path) -> T {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}
