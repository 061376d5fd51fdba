//! The flat container's version list, from which a restore resolves everything.
//!
//! It cannot mark a version, and a client never asks for a file that it does not list. A version
//! such as `1.2.0` takes the lowest match, and only a floating one such as `1.*` the highest. So a
//! steered version stays, and a pin reaches the refusal, unless it would win a float that an allowed
//! version also matches. Then it is left out, and a warning that clients print says why.

use std::borrow::Cow;

use async_trait::async_trait;
use gateway_model::Version;
use http::HeaderValue;
use serde_json::json;

use super::WARNING;
use crate::{Catalogue, PackageView, Reply, UpstreamError};

const MOST_WARNINGS: usize = 3;
const LONGEST_WARNING: usize = 400;

pub struct VersionList;

#[async_trait]
impl PackageView for VersionList {
    fn cache_key(&self) -> Cow<'_, str> {
        "versions".into()
    }

    async fn render(&self, catalogue: &Catalogue) -> Result<Option<Reply>, UpstreamError> {
        let (mut versions, mut left_out) = (Vec::new(), Vec::new());
        let in_the_way = catalogue.steered_winners(floats);
        for offer in catalogue
            .offers
            .iter()
            .filter(|offer| !offer.standing.is_hidden())
        {
            let (name, version) = (&catalogue.name, &offer.release.version);
            match in_the_way.get(version) {
                Some(reason) => left_out.push(format!("{name} {version} is not offered: {reason}")),
                None => versions.push(version.canonical()),
            }
        }

        let mut reply = Reply::json(&json!({"versions": versions}));
        for warning in left_out.iter().rev().take(MOST_WARNINGS) {
            reply.headers.append(WARNING, header_text(warning));
        }
        Ok(Some(reply))
    }
}

/// The floating versions that match: `*`, `1.*` and so on, which with `-*` admit prereleases too.
fn floats(version: &Version) -> Vec<String> {
    let text = version.canonical();
    let (numbers, is_stable) = text
        .split_once('-')
        .map_or((&*text, true), |(numbers, _)| (numbers, false));
    let prefixes = numbers.match_indices('.').map(|(dot, _)| &numbers[..=dot]);
    let mut floats = vec![format!("{numbers}-*")];
    for prefix in prefixes.chain([""]) {
        floats.push(format!("{prefix}*-*"));
        if is_stable {
            floats.push(format!("{prefix}*"));
        }
    }
    floats
}

fn header_text(text: &str) -> HeaderValue {
    let printable = |character: char| {
        if character.is_ascii_graphic() {
            character
        } else {
            ' '
        }
    };
    let text: String = text.chars().map(printable).take(LONGEST_WARNING).collect();
    HeaderValue::try_from(text).expect("printable ASCII is a header value")
}
