//! `gradle.lockfile`, and the files for one configuration each that came before Gradle 7.

use gateway_model::Ecosystem::Maven;

use crate::{
    entries::{Entries, Source},
    error::{Broken, Result},
    text::Text,
};

pub fn read(text: &Text, entries: &mut Entries) -> Result {
    for (number, line) in text.lines() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') || line.starts_with("empty=") {
            continue;
        }
        let coordinates = line.split('=').next().unwrap_or_default().trim_end();
        let (name, version) = coordinates
            .rsplit_once(':')
            .filter(|(name, version)| name.matches(':').count() == 1 && !version.is_empty())
            .ok_or_else(|| Broken::at(number, "expected group:artifact:version=configurations"))?;
        entries.add(Maven, name, number, Source::registry(version, None))?;
    }
    Ok(())
}
