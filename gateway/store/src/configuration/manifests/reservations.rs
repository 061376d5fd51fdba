//! The reserved namespaces that Repository manifests declare.

use std::collections::{HashMap, HashSet};

use gateway_model::{Ecosystem, Invalid, NamePattern, Namespace, NamespaceSpec};

use super::{Declaration, Reconciler};
use crate::{Result, configuration::record::Kind};

pub(super) fn validate(ecosystem: Ecosystem, patterns: &[String]) -> Result<(), Invalid> {
    for (position, pattern) in patterns.iter().enumerate() {
        NamePattern::parse(ecosystem, pattern)
            .map_err(|error| Invalid::new(format!("reservedNamespaces[{position}]"), error))?;
    }
    Ok(())
}

impl Reconciler<'_> {
    /// So that they stay in force even if the renamed manifest is refused.
    pub(super) async fn hand_over_reservations(
        &mut self,
        owner: Option<&str>,
        heir: &str,
    ) -> Result<()> {
        sqlx::query("UPDATE namespaces SET managed_by = $2 WHERE managed_by = $1")
            .bind(owner)
            .bind(heir)
            .execute(self.change.sql())
            .await?;
        Ok(())
    }

    /// A pattern that is reserved already stays with whoever has it, and passes to the next
    /// manifest that declares it in the same transaction in which it is given up.
    pub(super) async fn reservations(&mut self) -> Result<()> {
        let mut declared = Vec::new();
        for manifest in &self.set.manifests {
            if let Declaration::Repository { spec, reserved } = &manifest.declares
                && !self.outcome.refusals.contains_key(&manifest.name)
            {
                let reservation = |pattern: &String| NamespaceSpec {
                    ecosystem: spec.ecosystem,
                    pattern: pattern.clone(),
                };
                declared.push((
                    manifest.name.as_str(),
                    reserved.iter().map(reservation).collect::<Vec<_>>(),
                ));
            }
        }
        let by_manifest: HashMap<_, _> = declared
            .iter()
            .map(|(name, specs)| (*name, specs))
            .collect();
        let mut taken = HashSet::new();
        for row in self.change.all::<Namespace>().await? {
            let is_given_up = |owner: &&str| match by_manifest.get(owner) {
                Some(specs) => !specs.contains(&row.spec),
                None => !self.present.contains(owner),
            };
            match row.managed_by.as_deref().filter(is_given_up) {
                Some(owner) => self.acting_as(owner).delete::<Namespace>(row.id).await?,
                None => drop(taken.insert(Namespace::identity(&row.spec)?)),
            }
        }
        for (manifest, specs) in declared {
            for spec in specs {
                if taken.insert(Namespace::identity(&spec)?) {
                    self.acting_as(manifest).create::<Namespace>(spec).await?;
                }
            }
        }
        Ok(())
    }
}
