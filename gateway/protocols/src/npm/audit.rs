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
use crate::{Exchange, Reply, Repository, Service, Upstream, UpstreamError, under};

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
        upstream: &dyn Upstream,
    ) -> Result<Aliases, UpstreamError> {
        let mut names = BTreeSet::new();
        if self == Self::Bulk {
            names.extend(question.keys().cloned());
            let aliases = aliases(names, repository, upstream).await?;
            question.retain(|name, _| !aliases.contains_key(name));
            return Ok(Aliases::new());
        }
        collect_names(question, &mut names);
        let aliases = aliases(names, repository, upstream).await?;
        rename(question, &aliases);
        question.insert("name".to_owned(), PROJECT.into());
        Ok(aliases)
    }

    /// `None` when that remote offers no such audit.
    async fn ask(
        self,
        mut question: Map<String, Value>,
        repository: &dyn Repository,
        upstream: &dyn Upstream,
    ) -> Result<Option<String>, UpstreamError> {
        let mut aliases = Aliases::new();
        if upstream.visibility() == Visibility::Public || !upstream.names().is_empty() {
            aliases = self.conceal(&mut question, repository, upstream).await?;
        }
        let path = ["-", "npm", "v1", "security"].iter().chain(self.endpoint());
        let exchange = Exchange::PostJson(Value::Object(question).to_string().into());
        let Some(report) = upstream
            .exchange(under(upstream.base(), path), exchange)
            .await?
        else {
            return Ok(None);
        };
        let fields: Map<String, Value> = report.json()?;
        if fields.get("error").is_some_and(|error| !error.is_array()) {
            return Err(report.unreadable("it is an error, not a report"));
        }
        let mut report = report.text()?.to_owned();
        for (name, alias) in &aliases {
            let quoted = Value::from(name.as_str()).to_string();
            report = report.replace(alias, &quoted[1..quoted.len() - 1]);
        }
        Ok(Some(report))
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
        let question: Map<String, Value> = serde_json::from_slice(&body).map_err(|error| {
            UpstreamError::BadRequest(format!("the audit request is not a JSON object: {error}"))
        })?;
        let is_public = |upstream: &Arc<dyn Upstream>| upstream.visibility() == Visibility::Public;
        let mut upstreams = repository.upstreams();
        if upstreams.iter().any(is_public) {
            upstreams.retain(is_public);
        }
        // A remote with `names` can report on only a part of the project.
        upstreams.sort_by_key(|upstream| !upstream.names().is_empty());
        for upstream in upstreams {
            if let Some(report) = self.ask(question.clone(), repository, &*upstream).await? {
                return Ok(Some(Reply::new(JSON, report)));
            }
        }
        // An empty report would read as "no vulnerabilities".
        let why = "no remote of this repository offers this kind of audit";
        Err(UpstreamError::Unsupported(why.to_owned()))
    }
}

async fn aliases(
    names: BTreeSet<String>,
    repository: &dyn Repository,
    upstream: &dyn Upstream,
) -> Result<Aliases, UpstreamError> {
    let private: Vec<_> = stream::iter(names)
        .map(|name| async move {
            let is_private = is_private(&name, repository, upstream).await?;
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
async fn is_private(
    name: &str,
    repository: &dyn Repository,
    upstream: &dyn Upstream,
) -> Result<bool, UpstreamError> {
    match PackageName::parse(Ecosystem::Npm, name) {
        Ok(name) if !upstream.may_have(&name) => Ok(true),
        Ok(name) if upstream.visibility() == Visibility::Public => repository.is_ours(&name).await,
        Ok(_) => Ok(false),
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
