mod effect;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Ecosystem, Invalid, MAX_TEAM_IDS, Rule, TeamSet, Visibility, nullable};

/// A stored policy.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    pub id: Uuid,
    #[serde(flatten)]
    pub spec: PolicySpec,
    /// The manifest that owns it, if one does.
    pub managed_by: Option<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// A rule, and what to do with the versions that match it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PolicySpec {
    /// Shown to the developer whose download it stops.
    pub name: String,
    pub decision: Action,
    #[serde(default)]
    pub mode: Mode,
    /// The lowest is tried first; ties go by name.
    #[serde(default = "PolicySpec::default_priority")]
    pub priority: i32,
    pub conditions: Rule,
    /// Limits the policy to these repositories. Empty means all.
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub repository_ids: Vec<Uuid>,
    /// Only for callers in one of these teams, at whichever address they ask. Left out: everyone.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 1000)]
    pub team_ids: Vec<Uuid>,
    /// Beside covering `repositoryIds` for everyone, it follows these teams' callers to every
    /// other repository.
    #[serde(
        default,
        deserialize_with = "nullable::or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schema(max_items = 1000)]
    pub also_team_ids: Vec<Uuid>,
    /// Limits the policy to these ecosystems. Empty means all.
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub ecosystems: Vec<Ecosystem>,
    /// Limits the policy to packages from such remotes. Left out: both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visibility: Option<Visibility>,
    #[serde(default)]
    pub on_unknown: OnUnknown,
    #[serde(default = "nullable::yes")]
    pub enabled: bool,
    #[serde(default, deserialize_with = "nullable::or_default")]
    pub description: String,
}

/// What happens to a download.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Action {
    Allow,
    Block,
    Warn,
}

impl Action {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "ALLOW",
            Self::Block => "BLOCK",
            Self::Warn => "WARN",
        }
    }
}

/// Whether a policy acts, or only records what it would have done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Enforce,
    Monitor,
}

/// What an enforcing policy does when the data that its rule needs is missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnUnknown {
    /// Answer 503.
    #[default]
    Block,
    /// Pass over this policy, and say so in the ledger.
    Allow,
}

impl PolicySpec {
    pub const fn default_priority() -> i32 {
        100
    }

    /// An enabled, enforcing policy on every repository.
    pub fn new(name: impl Into<String>, decision: Action, conditions: Rule) -> Self {
        Self {
            name: name.into(),
            decision,
            mode: Mode::default(),
            priority: Self::default_priority(),
            conditions,
            repository_ids: Vec::new(),
            team_ids: Vec::new(),
            also_team_ids: Vec::new(),
            ecosystems: Vec::new(),
            visibility: None,
            on_unknown: OnUnknown::default(),
            enabled: true,
            description: String::new(),
        }
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        Invalid::check_label("name", &self.name, 320)?;
        Invalid::check_prose("description", &self.description, 4000)?;
        Invalid::check_count("repositoryIds", self.repository_ids.len(), 1000)?;
        Invalid::check_count("ecosystems", self.ecosystems.len(), Ecosystem::ALL.len())?;
        self.validate_teams()?;
        self.conditions.validate(self.scope())?;
        match self.blind_spots().first() {
            Some(ecosystem) if !self.ecosystems.is_empty() => Err(Invalid::new(
                "ecosystems",
                format!("{ecosystem} registries do not publish what this rule asks about"),
            )),
            _ => Ok(()),
        }
    }

    fn validate_teams(&self) -> Result<(), Invalid> {
        let lists = [
            ("teamIds", &self.team_ids),
            ("alsoTeamIds", &self.also_team_ids),
        ];
        for (field, ids) in lists {
            Invalid::check_count(field, ids.len(), MAX_TEAM_IDS)?;
            if !ids.is_empty() && self.decision == Action::Allow {
                let why = "a team's policy can only BLOCK or WARN; to allow a package for a team, \
                           give an exception teamIds";
                return Err(Invalid::new(field, why));
            }
        }
        if self.also_team_ids.is_empty() {
            return Ok(());
        }
        if !self.team_ids.is_empty() {
            let why = "cannot be given together with teamIds";
            return Err(Invalid::new("alsoTeamIds", why));
        }
        if self.repository_ids.is_empty() {
            let why = "needs repositoryIds; for a policy that covers only these teams, use teamIds";
            return Err(Invalid::new("alsoTeamIds", why));
        }
        Ok(())
    }

    /// Whether it has the same rule and scope as `other`.
    pub fn matches_as(&self, other: &Self) -> bool {
        self.conditions == other.conditions
            && self.ecosystems == other.ecosystems
            && self.repository_ids == other.repository_ids
            && self.team_ids == other.team_ids
            && self.also_team_ids == other.also_team_ids
            && self.visibility == other.visibility
    }

    /// The teams whose callers it follows, by `teamIds` or by `alsoTeamIds`.
    pub fn followed_teams(&self) -> impl Iterator<Item = &Uuid> {
        self.team_ids.iter().chain(&self.also_team_ids)
    }

    /// Whether it can apply to a caller in `teams`, in some repository.
    pub fn can_apply_to(&self, teams: &TeamSet) -> bool {
        teams.is_covered_by(&self.team_ids)
    }

    /// The ecosystems that the policy covers.
    pub fn scope(&self) -> &[Ecosystem] {
        if self.ecosystems.is_empty() {
            &Ecosystem::ALL
        } else {
            &self.ecosystems
        }
    }

    /// The ecosystems in scope where the rule can never match, for want of the fact.
    pub fn blind_spots(&self) -> Vec<Ecosystem> {
        let blind = |ecosystem: &Ecosystem| !self.conditions.works_in(*ecosystem);
        self.scope().iter().copied().filter(blind).collect()
    }
}
