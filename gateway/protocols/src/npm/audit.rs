//! Forwards `npm audit` and its kin, without telling a public registry our internal names.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use gateway_model::{Ecosystem, PackageName, Visibility};
use serde_json::{Map, Value};

use super::JSON;
use crate::{Document, Exchange, Reply, Repository, Service, Upstream, UpstreamError, under};

const LOOKUPS_AT_ONCE: usize = 16;

/// What the name of a project that is audited as a tree is replaced with.
const PROJECT: &str = "project";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Audit {
    /// `{name: [versions]}`
    Bulk,
    /// A dependency tree, as Yarn 1 and pnpm send.
    Tree,
    QuickTree,
}

/// Each name that is kept from a public registry, and a meaningless one to stand in for it.
type Aliases = BTreeMap<String, String>;

impl Audit {
    pub fn at(endpoint: &[&str]) -> Option<Self> {
        [Self::Bulk, Self::Tree, Self::QuickTree]
            .into_iter()
            .find(|audit| audit.endpoint() == endpoint)
    }

    fn endpoint(self) -> &'static [&'static str] {
        match self {
            Self::Bulk => &["advisories", "bulk"],
            Self::Tree => &["audits"],
            Self::QuickTree => &["audits", "quick"],
        }
    }

    /// Takes out what must stay private. A tree keeps its shape, since public packages hang from
    /// internal ones.
    async fn conceal(
        self,
        question: &mut Map<String, Value>,
        repository: &dyn Repository,
    ) -> Result<Aliases, UpstreamError> {
        let mut names = BTreeSet::new();
        if self == Self::Bulk {
            names.extend(question.keys().cloned());
            let aliases = aliases(names, repository).await?;
            question.retain(|name, _| !aliases.contains_key(name));
            return Ok(Aliases::new());
        }
        collect_names(question, &mut names);
        let aliases = aliases(names, repository).await?;
        rename(question, &aliases);
        question.insert("name".to_owned(), PROJECT.into());
        Ok(aliases)
    }

    /// The report of the first remote that makes any. No report is an error, never a clean bill.
    async fn ask(
        self,
        upstreams: &[Arc<dyn Upstream>],
        question: Map<String, Value>,
    ) -> Result<Document, UpstreamError> {
        let question = Bytes::from(Value::Object(question).to_string());
        for upstream in upstreams {
            let path = ["-", "npm", "v1", "security"].iter().chain(self.endpoint());
            let url = under(upstream.base(), path);
            let exchange = Exchange::PostJson(question.clone());
            if let Some(report) = upstream.exchange(url, exchange).await? {
                let fields: Map<String, Value> = report.json()?;
                if fields.get("error").is_some_and(|error| !error.is_array()) {
                    return Err(report.unreadable("it is an error, not a report"));
                }
                return Ok(report);
            }
        }
        let why = "no remote of this repository offers this kind of audit";
        Err(UpstreamError::Failed(why.to_owned()))
    }
}

#[async_trait]
impl Service for Audit {
    fn takes_body(&self) -> bool {
        true
    }

    async fn answer(
        &self,
        repository: &dyn Repository,
        body: Bytes,
    ) -> Result<Option<Reply>, UpstreamError> {
        let mut question = serde_json::from_slice(&body).map_err(|error| {
            UpstreamError::BadRequest(format!("the audit request is not a JSON object: {error}"))
        })?;
        let mut public = repository.upstreams();
        public.retain(|upstream| upstream.visibility() == Visibility::Public);
        if public.is_empty() {
            let report = self.ask(&repository.upstreams(), question).await?;
            return Ok(Some(Reply::new(JSON, report.body)));
        }
        let aliases = self.conceal(&mut question, repository).await?;
        let mut report = self.ask(&public, question).await?.text()?.to_owned();
        for (name, alias) in &aliases {
            let quoted = Value::from(name.as_str()).to_string();
            report = report.replace(alias, &quoted[1..quoted.len() - 1]);
        }
        Ok(Some(Reply::new(JSON, report)))
    }
}

async fn aliases(
    names: BTreeSet<String>,
    repository: &dyn Repository,
) -> Result<Aliases, UpstreamError> {
    let private: Vec<_> = stream::iter(names)
        .map(|name| async move {
            let is_private = is_private(&name, repository).await?;
            Ok::<_, UpstreamError>(is_private.then_some(name))
        })
        .buffered(LOOKUPS_AT_ONCE)
        .try_collect()
        .await?;
    let aliased = private.into_iter().flatten().enumerate();
    Ok(aliased
        .map(|(number, name)| (name, format!("@concealed/{number}.invalid")))
        .collect())
}

/// What is no package name, such as a workspace's folder, is private too.
async fn is_private(name: &str, repository: &dyn Repository) -> Result<bool, UpstreamError> {
    match PackageName::parse(Ecosystem::Npm, name) {
        Ok(name) => repository.is_ours(&name).await,
        Err(_) => Ok(true),
    }
}

/// The fields of a tree's node that are keyed by package name.
const BRANCHES: [&str; 2] = ["requires", "dependencies"];

// The JSON parser bounds the depth of these two recursions.
fn collect_names(node: &Map<String, Value>, names: &mut BTreeSet<String>) {
    let branches = BRANCHES.map(|key| node.get(key).and_then(Value::as_object));
    for (name, child) in branches.into_iter().flatten().flatten() {
        names.insert(name.clone());
        if let Value::Object(child) = child {
            collect_names(child, names);
        }
    }
}

fn rename(node: &mut Map<String, Value>, aliases: &Aliases) {
    for key in BRANCHES {
        let Some(Value::Object(branch)) = node.get_mut(key) else {
            continue;
        };
        for (name, mut child) in std::mem::take(branch) {
            if let Value::Object(child) = &mut child {
                rename(child, aliases);
            }
            branch.insert(aliases.get(&name).cloned().unwrap_or(name), child);
        }
    }
}
