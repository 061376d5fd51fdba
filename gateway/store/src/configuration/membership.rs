//! Which repositories of one ecosystem search which.

use std::collections::HashMap;

use gateway_model::Invalid;

/// The most virtual repositories that may lie within one another.
const MAX_DEPTH: usize = 8;

/// Each repository's key, and the keys of its members.
pub(super) struct Membership(HashMap<String, Vec<String>>);

impl Membership {
    pub fn new(members: HashMap<String, Vec<String>>) -> Self {
        Self(members)
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// A virtual repository that has `key` as a member.
    pub fn holder_of(&self, key: &str) -> Option<&str> {
        let holders = self.0.iter();
        holders
            .filter(|(_, members)| members.iter().any(|member| member == key))
            .map(|(holder, _)| holder.as_str())
            .min()
    }

    /// Checks that `key` may have these members.
    pub fn admit(mut self, key: &str, members: &[String]) -> Result<(), Invalid> {
        if members.is_empty() {
            return Ok(());
        }
        self.0.insert(key.to_owned(), members.to_vec());
        if let Some(position) = members.iter().position(|key| !self.0.contains_key(key)) {
            return Err(Invalid::new(
                format!("members[{position}]"),
                format!("this ecosystem has no repository {:?}", members[position]),
            ));
        }
        // Any new cycle passes through `key`, so starting there makes the message start there.
        let mut depths = HashMap::new();
        self.depth(key, &mut Vec::new(), &mut depths)?;
        for root in self.0.keys() {
            if self.depth(root, &mut Vec::new(), &mut depths)? > MAX_DEPTH {
                let message = format!("virtual repositories may nest at most {MAX_DEPTH} deep");
                return Err(Invalid::new("members", message));
            }
        }
        Ok(())
    }

    /// How many virtual repositories lie on the longest way from `key` to a remote.
    fn depth<'a>(
        &'a self,
        key: &'a str,
        path: &mut Vec<&'a str>,
        depths: &mut HashMap<&'a str, usize>,
    ) -> Result<usize, Invalid> {
        if let Some(&depth) = depths.get(key) {
            return Ok(depth);
        }
        if path.contains(&key) {
            let message = format!("would form a cycle: {} -> {key}", path.join(" -> "));
            return Err(Invalid::new("members", message));
        }
        path.push(key);
        let mut depth = 0;
        for member in self.0.get(key).into_iter().flatten() {
            depth = depth.max(self.depth(member, path, depths)? + 1);
        }
        path.pop();
        depths.insert(key, depth);
        Ok(depth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `v0` is a remote, and each further one holds the one before.
    fn chain(virtuals: usize) -> Membership {
        let members = |level: usize| Vec::from_iter(level.checked_sub(1).map(|n| format!("v{n}")));
        let levels = (0..=virtuals).map(|level| (format!("v{level}"), members(level)));
        Membership::new(levels.chain([("other".into(), vec![])]).collect())
    }

    fn admit(membership: Membership, key: &str, members: &[&str]) -> Result<(), String> {
        let members: Vec<_> = members.iter().map(ToString::to_string).collect();
        membership.admit(key, &members).map_err(|e| e.to_string())
    }

    #[test]
    fn a_cycle_is_spelled_out() {
        assert_eq!(
            admit(chain(2), "v0", &["v2"]).unwrap_err(),
            "members: would form a cycle: v0 -> v2 -> v1 -> v0"
        );
        assert!(admit(chain(0), "new", &["new"]).is_err());
    }

    #[test]
    fn two_ways_to_one_remote_are_no_cycle() {
        assert_eq!(admit(chain(2), "new", &["v2", "v1", "v0"]), Ok(()));
    }

    #[test]
    fn nesting_is_bounded_from_either_end() {
        assert_eq!(admit(chain(7), "top", &["v7"]), Ok(()));
        assert!(admit(chain(8), "top", &["v8"]).is_err());
        assert!(admit(chain(8), "v0", &["other"]).is_err());
    }
}
