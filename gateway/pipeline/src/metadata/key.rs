//! Which callers share a reply.

use gateway_model::{AgentView, Audience, PackageName};
use gateway_protocols::{Catalogue, Standing};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::context::Context;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ReplyKey {
    table: u64,
    repository: Uuid,
    package: Option<Box<str>>,
    /// `None` for the entry that holds only a [`Fingerprint`].
    view: Option<Box<str>>,
    callers: Callers,
    /// A hash of what the agent said, on which the links in the reply depend.
    agent: Option<[u8; 32]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Callers {
    /// Those whom the rules treat alike, and who may not read the members at these positions.
    WithRights(Audience, Vec<usize>),
    /// Those for whom the package was judged alike, whatever their teams.
    WithCatalogue(Fingerprint),
}

/// A hash of all in a catalogue that depends on the caller.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint([u8; 32]);

impl ReplyKey {
    /// No policy applies to a shared service's reply.
    pub fn of_service(context: &Context, view: &str) -> Self {
        let callers = Callers::WithRights(Audience::default(), forbidden(context, None));
        Self::new(context, None, Some(view), callers)
    }

    pub fn of_package(context: &Context, name: &PackageName, view: Option<&str>) -> Self {
        let audience = context.table.rulebook.audience_for(&context.caller, name);
        let callers = Callers::WithRights(audience, forbidden(context, Some(name)));
        Self::new(context, Some(name), view, callers)
    }

    pub fn of_catalogue(
        context: &Context,
        name: &PackageName,
        view: &str,
        fingerprint: Fingerprint,
    ) -> Self {
        let callers = Callers::WithCatalogue(fingerprint);
        Self::new(context, Some(name), Some(view), callers)
    }

    fn new(
        context: &Context,
        package: Option<&PackageName>,
        view: Option<&str>,
        callers: Callers,
    ) -> Self {
        Self {
            table: context.table.serial,
            repository: context.endpoint.id,
            package: package.map(|name| name.as_str().into()),
            view: view.map(Box::from),
            callers,
            agent: view.and(context.agent.as_deref()).map(hash_of),
        }
    }
}

/// Any caller can send any view, so no field may be left out: its links would reach other callers.
fn hash_of(agent: &AgentView) -> [u8; 32] {
    let mut hash = Sha256::new();
    for (name, value) in agent.fields() {
        add(&mut hash, b'n', name);
        add(&mut hash, b'v', value);
    }
    hash.finalize().into()
}

/// Whether any two callers can have different keys for the package.
pub(super) fn differs_by_caller(context: &Context, name: &PackageName) -> bool {
    let mut members = context.endpoint.members.iter();
    context.table.rulebook.differs_by_caller(name)
        || members.any(|it| !it.readers.is_everyone() && it.may_have(name))
}

/// The positions of the members that the caller may not read, and that could have the package.
fn forbidden(context: &Context, name: Option<&PackageName>) -> Vec<usize> {
    (context.endpoint.members.iter().enumerate())
        .filter(|(_, it)| !context.may_read(it) && name.is_none_or(|name| it.may_have(name)))
        .map(|(position, _)| position)
        .collect()
}

impl Fingerprint {
    pub fn of(catalogue: &Catalogue) -> Self {
        let mut hash = Sha256::new();
        for source in &catalogue.sources {
            add(&mut hash, b'r', source.key());
        }
        for offer in &catalogue.offers {
            let kind = if offer.is_undecided { b'u' } else { b'v' };
            add(&mut hash, kind, offer.release.version.as_str());
            hash.update(offer.source.to_le_bytes());
            add_standing(&mut hash, &offer.standing);
            for (file_name, standing) in &offer.blocked_builds {
                add(&mut hash, b'f', file_name);
                add_standing(&mut hash, standing);
            }
        }
        Self(hash.finalize().into())
    }
}

fn add_standing(hash: &mut Sha256, standing: &Standing) {
    match standing {
        Standing::Open => {}
        Standing::Listed(reason) => add(hash, b'l', reason),
        Standing::Steered(reason) => add(hash, b's', reason),
        Standing::Hidden(reason) => add(hash, b'h', reason),
    }
}

/// With its kind and length, so that no two catalogues give the same bytes.
fn add(hash: &mut Sha256, kind: u8, text: &str) {
    hash.update([kind]);
    hash.update(text.len().to_le_bytes());
    hash.update(text);
}
