//! No crate has a cycle between its modules.
//!
//! The rule is about siblings, at every level. Module `a` depends on its sibling `b` if anything in
//! or below `a` names something that is defined in or below `b`, directly or through a re-export.
//! These dependencies must not form a cycle.
//!
//! A module and its own ancestors are not compared: a parent calls and re-exports its children, and
//! they use the types in its `mod.rs`. Modules under `#[cfg(test)]` are left out. Only paths are
//! read, so a call to a method counts as a use of its type, wherever the `impl` block is.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use crate::{modules::Modules, workspace};

/// For each module, the siblings that it depends on, each with one place where it does.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

fn sibling_graph(modules: &Modules) -> Graph {
    let mut graph = Graph::new();
    for (user, path) in modules.paths() {
        let owner = modules.resolve(user, path);
        // Where the two do not part, one is the other's ancestor.
        if let Some(level) = user.iter().zip(&owner).position(|(a, b)| a != b) {
            let (from, to) = (user[..=level].join("::"), owner[..=level].join("::"));
            let place = || format!("{} uses {}", user.join("::"), path.join("::"));
            graph
                .entry(from)
                .or_default()
                .entry(to)
                .or_insert_with(place);
        }
    }
    graph
}

/// The shortest way from `start` back to it, if there is one.
fn cycle_through<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut trails, mut seen) = (vec![vec![start]], BTreeSet::new());
    let mut next = 0;
    while let Some(trail) = trails.get(next).cloned() {
        next += 1;
        for module in graph
            .get(*trail.last()?)
            .into_iter()
            .flat_map(BTreeMap::keys)
        {
            let longer = [&trail[..], &[module.as_str()]].concat();
            if module == start {
                return Some(longer);
            }
            if seen.insert(module) {
                trails.push(longer);
            }
        }
    }
    None
}

/// Each cycle, with the uses that form it.
fn describe_cycles(graph: &Graph) -> Vec<String> {
    let mut cycles: Vec<Vec<&str>> = Vec::new();
    for start in graph.keys() {
        if !cycles.iter().any(|cycle| cycle.contains(&start.as_str())) {
            cycles.extend(cycle_through(graph, start));
        }
    }
    let describe = |cycle: &Vec<&str>| {
        let places: Vec<_> = cycle
            .windows(2)
            .map(|step| &*graph[step[0]][step[1]])
            .collect();
        format!("{} ({})", cycle.join(" -> "), places.join("; "))
    };
    cycles.iter().map(describe).collect()
}

#[test]
fn no_crate_has_a_cycle_between_its_modules() {
    let mut problems = Vec::new();
    for target in workspace::packages().iter().flat_map(|it| &it.targets) {
        let graph = sibling_graph(&Modules::read(&target.src_path));
        let cycles = describe_cycles(&graph).into_iter();
        problems.extend(cycles.map(|cycle| format!("{}: {cycle}", target.name)));
    }
    assert!(
        problems.is_empty(),
        "module cycles:\n{}",
        problems.join("\n")
    );
}

fn cycles_in(source: &str) -> Vec<String> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let root = folder.path().join("lib.rs");
    fs::write(&root, source).expect("the folder is writable");
    describe_cycles(&sibling_graph(&Modules::read(&root)))
}

#[test]
fn a_cycle_is_named_with_the_uses_that_form_it() {
    let source = "
        pub use c::C;
        mod a { mod inner { use crate::b::{self, B}; } }
        mod b { fn f() { println!(\"{}\", crate::C::NAME); } }
        mod c { struct C(super::a::A); }";
    let expected = "a -> b -> c -> a \
        (a::inner uses crate::b; b uses crate::C::NAME; c uses super::a::A)";
    assert_eq!(cycles_in(source), [expected]);
}

#[test]
fn a_cycle_below_the_top_level_is_found_through_a_renamed_re_export() {
    let source = "mod p {
        use self::b::B as Other;
        mod a { use super::Other; }
        mod b { use super::a::*; }
    }";
    let expected = "p::a -> p::b -> p::a (p::a uses super::Other; p::b uses super::a)";
    assert_eq!(cycles_in(source), [expected]);
}

#[test]
fn parents_tests_and_other_crates_close_no_cycle() {
    let source = "
        struct Shared(a::A, b::B);
        mod a { use anyhow::anyhow; use crate::{Shared, b::B}; }
        mod b {
            use a::FromAnotherCrate;
            use super::Shared;
            #[cfg(test)]
            mod tests { use crate::a::A; }
        }";
    assert_eq!(cycles_in(source), [""; 0]);
}
