//! What a request is for.

use gateway_model::{Ecosystem, FileRole, PackageName, Version};
use http::Method;

use super::{
    ABBREVIATED,
    audit::Audit,
    document::{PackageDocument, Tags, VersionDocument},
    path::unscoped,
    services::{Attestations, Keys, Ping, Search},
    steering::Resolver,
};
use crate::{ClientRequest, PackageFile, Route, RouteError};

pub(super) fn classify(request: &ClientRequest<'_>) -> Result<Route, RouteError> {
    let segments = request.segments();
    if let ["-", "npm", "v1", "security", endpoint @ ..] = &segments[..]
        && request.method == Method::POST
    {
        let audit = Audit::at(endpoint).ok_or(RouteError::Unknown)?;
        return Ok(Route::Service(Box::new(audit)));
    }
    if !request.is_read() {
        return Err(RouteError::ReadOnly);
    }
    match &segments[..] {
        [] | ["-", "ping"] => Ok(Route::Service(Box::new(Ping))),
        ["-", "v1", "search"] => Ok(Route::Service(Box::new(Search::new(request.query)))),
        ["-", "npm", "v1", "keys"] => Ok(Route::Service(Box::new(Keys))),
        ["-", "npm", "v1", "attestations", release @ ..] => {
            let release = release.join("/");
            let (name, version) = release.rsplit_once('@').ok_or(RouteError::Unknown)?;
            let view = Attestations(Version::parse(Ecosystem::Npm, version)?);
            Ok(Route::Package(parse_name(name)?, Box::new(view)))
        }
        ["-", "package", name @ .., "dist-tags"] => {
            Ok(Route::Package(parse_name(&name.join("/"))?, Box::new(Tags)))
        }
        // There is a package called `-`.
        ["-", service, ..] if *service != "-" => Err(RouteError::Unknown),
        [scope, name, rest @ ..] if scope.starts_with('@') => {
            of_package(request, parse_name(&format!("{scope}/{name}"))?, rest)
        }
        [name, rest @ ..] => of_package(request, parse_name(name)?, rest),
    }
}

fn parse_name(name: &str) -> Result<PackageName, RouteError> {
    Ok(PackageName::parse(Ecosystem::Npm, name)?)
}

fn of_package(
    request: &ClientRequest<'_>,
    name: PackageName,
    rest: &[&str],
) -> Result<Route, RouteError> {
    let is_own_scope = |scope| {
        name.as_str()
            .split_once('/')
            .is_some_and(|(s, _)| s == scope)
    };
    match rest {
        [] => {
            let view = PackageDocument {
                abbreviated: request.accept().contains(ABBREVIATED),
                resolver: Resolver::of(request.user_agent()),
            };
            Ok(Route::Package(name, Box::new(view)))
        }
        [version_or_tag] => {
            let view = VersionDocument((*version_or_tag).to_owned());
            Ok(Route::Package(name, Box::new(view)))
        }
        ["-", file_name] => tarball(name, file_name),
        // Some artifact managers repeat the scope, and lockfiles remember that.
        ["-", scope, file_name] if is_own_scope(*scope) => tarball(name, file_name),
        _ => Err(RouteError::Unknown),
    }
}

fn tarball(name: PackageName, file_name: &str) -> Result<Route, RouteError> {
    let version = file_name
        .strip_prefix(unscoped(&name))
        .and_then(|rest| rest.strip_prefix('-')?.strip_suffix(".tgz"))
        .ok_or_else(|| RouteError::Malformed(format!("{file_name} is no tarball of {name}")))?;
    Ok(Route::File(PackageFile {
        version: Version::parse(Ecosystem::Npm, version)?,
        name,
        file_name: file_name.to_owned(),
        role: FileRole::Content,
        immutable: true,
        content_type: "application/octet-stream",
    }))
}
