use uuid::Uuid;

use crate::{
    Ecosystem, Exceptions, Namespace, Policy, Readers, Repository, RepositoryKind, Team, TeamSet,
    UnreadableRecords, Visibility,
};

/// All that administrators have set up which bears on a download, as of one moment.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Configuration {
    pub repositories: Vec<Repository>,
    pub policies: Vec<Policy>,
    pub exceptions: Exceptions,
    pub namespaces: Vec<Namespace>,
    pub teams: Vec<Team>,
    /// The users in each identity provider group that a team names, under the team's spelling.
    pub group_members: Vec<(String, Vec<Uuid>)>,
    pub unreadable: UnreadableRecords,
}

/// A remote that a repository draws on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source<'a> {
    pub remote: &'a Repository,
    /// The remote, and every virtual repository on any way to it: all their policies apply.
    pub through: Vec<Uuid>,
    pub readers: Readers,
}

impl Configuration {
    pub fn repository(&self, ecosystem: Ecosystem, key: &str) -> Option<&Repository> {
        self.repositories
            .iter()
            .find(|repository| repository.spec.ecosystem == ecosystem && repository.spec.key == key)
    }

    /// The enabled remotes behind `repository`, each once: internal ones first, else in the order
    /// of the members. So no order of members puts a public copy ahead of our own package.
    pub fn sources<'a>(&'a self, repository: &'a Repository) -> Vec<Source<'a>> {
        let mut sources = self.search(repository).sources;
        sources.sort_by_key(|source| source.remote.spec.visibility != Visibility::Internal);
        sources
    }

    /// The key of an enabled repository behind `repository` that cannot be read. It may be internal
    /// and hold any name, so [`Self::sources`] must not be used without it.
    pub fn unreadable_member<'a>(&'a self, repository: &'a Repository) -> Option<&'a str> {
        self.search(repository).unreadable
    }

    fn search<'a>(&'a self, repository: &'a Repository) -> Search<'a> {
        let mut search = Search {
            configuration: self,
            sources: Vec::new(),
            seen: Vec::new(),
            unreadable: None,
        };
        for (position, restrictions) in search.visit(repository) {
            search.sources[position].readers.add_way(restrictions);
        }
        search
    }
}

/// The position of a source, and the `teamIds` of the restricted repositories on one way to it.
type Way = (usize, Vec<TeamSet>);

struct Search<'a> {
    configuration: &'a Configuration,
    sources: Vec<Source<'a>>,
    /// Each repository met so far, with the ways to the sources behind it.
    seen: Vec<(Uuid, Vec<Way>)>,
    unreadable: Option<&'a str>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, repository: &'a Repository) -> Vec<Way> {
        if let Some((_, behind)) = self.seen.iter().find(|(id, _)| *id == repository.id) {
            return behind.clone();
        }
        // Noted before its members are, so that even a cycle ends.
        let slot = self.seen.len();
        self.seen.push((repository.id, Vec::new()));
        let spec = &repository.spec;
        let mut behind = Vec::new();
        match spec.kind {
            _ if !spec.enabled => {}
            RepositoryKind::Remote => {
                behind.push((self.sources.len(), Vec::new()));
                self.sources.push(Source {
                    remote: repository,
                    through: Vec::new(),
                    readers: Readers::default(),
                });
            }
            RepositoryKind::Virtual => {
                for key in &spec.members {
                    let member = self.configuration.repository(spec.ecosystem, key);
                    behind.extend(member.into_iter().flat_map(|member| self.visit(member)));
                    let unreadable = self
                        .configuration
                        .unreadable
                        .repository(spec.ecosystem, key);
                    if unreadable.is_some_and(|member| member.spec.enabled) {
                        self.unreadable.get_or_insert(key);
                    }
                }
                behind.sort_unstable();
                behind.dedup();
            }
        }
        let allowed = TeamSet::from(spec.team_ids.clone());
        for (position, restrictions) in &mut behind {
            let through = &mut self.sources[*position].through;
            if through.last() != Some(&repository.id) {
                through.push(repository.id);
            }
            if !allowed.is_empty() && !restrictions.contains(&allowed) {
                restrictions.push(allowed.clone());
            }
        }
        self.seen[slot].1.clone_from(&behind);
        behind
    }
}

#[cfg(test)]
mod tests {
    use chrono::DateTime;

    use super::*;
    use crate::RepositorySpec;

    fn repository(key: &str, members: &[&str]) -> Repository {
        let mut spec = RepositorySpec::remote(Ecosystem::Npm, key, None);
        if !members.is_empty() {
            spec.kind = RepositoryKind::Virtual;
            spec.members = members.iter().map(ToString::to_string).collect();
        }
        if key == "ours" {
            spec.visibility = Visibility::Internal;
        }
        spec.enabled = key != "off";
        let (created_at, updated_at) = (DateTime::UNIX_EPOCH, DateTime::UNIX_EPOCH);
        Repository {
            id: Uuid::new_v4(),
            spec,
            has_auth: false,
            warnings: Vec::new(),
            managed_by: None,
            created_at,
            updated_at,
        }
    }

    #[test]
    fn internal_remotes_come_first_and_every_way_to_a_remote_counts() {
        let configuration = Configuration {
            repositories: vec![
                repository("all", &["public", "team", "off", "gone"]),
                repository("team", &["public", "ours", "all"]),
                repository("public", &[]),
                repository("ours", &[]),
                repository("off", &[]),
            ],
            ..Configuration::default()
        };
        let key = |id: &Uuid| {
            let found = configuration
                .repositories
                .iter()
                .find(|repository| repository.id == *id);
            found.unwrap().spec.key.as_str()
        };
        let sources = configuration.sources(&configuration.repositories[0]);
        let ways: Vec<Vec<_>> = sources
            .iter()
            .map(|source| source.through.iter().map(key).collect())
            .collect();
        assert_eq!(ways, [["ours", "team", "all"], ["public", "team", "all"]]);
    }

    #[test]
    fn a_reader_needs_one_way_on_which_every_repository_lets_them_in() {
        let [red, blue] = [1, 2].map(Uuid::from_u128);
        let mut repositories = vec![
            repository("all", &["team", "public"]),
            repository("team", &["ours", "public"]),
            repository("ours", &[]),
            repository("public", &[]),
        ];
        repositories[1].spec.team_ids = vec![red];
        repositories[2].spec.team_ids = vec![blue];
        let configuration = Configuration {
            repositories,
            ..Configuration::default()
        };
        let readable = |position: usize, teams: &[Uuid]| {
            let sources = configuration.sources(&configuration.repositories[position]);
            let teams = TeamSet::from(teams.to_vec());
            let sources = sources.iter().filter(|it| it.readers.include(&teams));
            sources
                .map(|it| it.remote.spec.key.clone())
                .collect::<Vec<_>>()
        };
        for teams in [&[][..], &[red], &[blue]] {
            assert_eq!(readable(0, teams), ["public"]);
        }
        assert_eq!(readable(0, &[red, blue]), ["ours", "public"]);
        assert!(readable(1, &[blue]).is_empty());
        assert_eq!(readable(2, &[blue]), ["ours"]);
    }
}
