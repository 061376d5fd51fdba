//! An entry as a list of fields, each a tag, a LEB128 length and that many bytes.
//!
//! A field that is `None` is left out, a list repeats its tag, and a reader skips tags that it does
//! not know. So a new field needs only a new tag, and must be optional. Never reuse a tag.

use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv6Addr},
    sync::Arc,
};

use ahash::HashMap;
use chrono::DateTime;
use gateway_model::{LedgerEntry, Monitored, Sha256, TeamSet};
use serde::{
    Deserialize,
    de::value::{Error, StrDeserializer},
};
use uuid::Uuid;

const ID: u8 = 1;
const AT: u8 = 2;
const ECOSYSTEM: u8 = 3;
const REPOSITORY: u8 = 4;
const REMOTE: u8 = 5;
const PACKAGE_NAME: u8 = 6;
const VERSION: u8 = 7;
const FILE: u8 = 8;
const DECISION: u8 = 9;
const FEATURE: u8 = 10;
const POLICY_ID: u8 = 11;
const POLICY_NAME: u8 = 12;
const REASON: u8 = 13;
const EXCEPTION_ID: u8 = 14;
/// Holds a policy's id, name, decision and reasons, under their tags.
const MONITORED: u8 = 15;
const STATUS: u8 = 16;
const ACTOR: u8 = 17;
const TOKEN_NAME: u8 = 18;
/// Holds each key and its value.
const METADATA: u8 = 19;
const KEY: u8 = 20;
const VALUE: u8 = 21;
/// Holds the ids one after the other.
const TEAM_IDS: u8 = 22;
const SHA256: u8 = 23;
const TOKEN_ID: u8 = 24;
/// 16 bytes, with IPv4 mapped into IPv6.
const CLIENT_ADDRESS: u8 = 25;
const USER_AGENT: u8 = 26;

type Metadata = Arc<BTreeMap<String, String>>;

pub(super) struct Unreadable;

pub(super) fn encode(entry: &LedgerEntry, out: &mut Vec<u8>) {
    // Without `..`, so that a new field cannot be forgotten.
    let LedgerEntry {
        id,
        at,
        ecosystem,
        repository,
        remote,
        package_name,
        version,
        file,
        decision,
        feature,
        policy_id,
        policy_name,
        reasons,
        exception_id,
        monitored,
        status,
        actor,
        token_name,
        metadata,
        team_ids,
        sha256,
        token_id,
        // The metadata has it.
        project: _,
        client_address,
        user_agent,
    } = entry;
    let nanoseconds = at.timestamp_nanos_opt().unwrap_or(i64::MAX);
    put(out, ID, id);
    put(out, AT, nanoseconds.to_le_bytes());
    put(out, ECOSYSTEM, ecosystem.as_str());
    put(out, REPOSITORY, &**repository);
    put_each(out, REMOTE, remote.as_deref());
    put(out, PACKAGE_NAME, &**package_name);
    put_each(out, VERSION, version.as_deref());
    put_each(out, FILE, file.as_deref());
    put(out, DECISION, decision.as_str());
    put(out, FEATURE, feature.as_str());
    put_each(out, POLICY_ID, policy_id);
    put_each(out, POLICY_NAME, policy_name.as_deref());
    put_each(out, REASON, reasons);
    put_each(out, EXCEPTION_ID, exception_id);
    put_each(out, MONITORED, monitored.iter().map(encode_monitored));
    put(out, STATUS, status.to_le_bytes());
    put(out, ACTOR, &**actor);
    put_each(out, TOKEN_NAME, token_name.as_deref());
    put_each(out, METADATA, metadata.as_deref().map(encode_metadata));
    put_each(out, SHA256, sha256.map(|it| it.0));
    put_each(out, TOKEN_ID, token_id);
    put_each(out, CLIENT_ADDRESS, client_address.map(octets));
    put_each(out, USER_AGENT, user_agent.as_deref());
    if !team_ids.is_empty() {
        put_head(out, TEAM_IDS, size_of_val(team_ids.as_slice()));
        for id in team_ids.as_slice() {
            out.extend_from_slice(id.as_bytes());
        }
    }
}

fn octets(address: IpAddr) -> [u8; 16] {
    match address {
        IpAddr::V4(it) => it.to_ipv6_mapped().octets(),
        IpAddr::V6(it) => it.octets(),
    }
}

fn encode_monitored(monitored: &Monitored) -> Vec<u8> {
    let mut out = Vec::with_capacity(256);
    put(&mut out, POLICY_ID, monitored.policy_id);
    put(&mut out, POLICY_NAME, &*monitored.policy_name);
    put(&mut out, DECISION, monitored.decision.as_str());
    put_each(&mut out, REASON, &monitored.reasons);
    out
}

fn encode_metadata(metadata: &BTreeMap<String, String>) -> Vec<u8> {
    let mut out = Vec::with_capacity(256);
    for (key, value) in metadata {
        put(&mut out, KEY, key);
        put(&mut out, VALUE, value);
    }
    out
}

fn put(out: &mut Vec<u8>, tag: u8, value: impl AsRef<[u8]>) {
    let value = value.as_ref();
    put_head(out, tag, value.len());
    out.extend_from_slice(value);
}

fn put_head(out: &mut Vec<u8>, tag: u8, mut length: usize) {
    out.push(tag);
    while length >= 0x80 {
        out.push(length.to_le_bytes()[0] | 0x80);
        length >>= 7;
    }
    out.push(length.to_le_bytes()[0]);
}

fn put_each(out: &mut Vec<u8>, tag: u8, values: impl IntoIterator<Item: AsRef<[u8]>>) {
    for value in values {
        put(out, tag, value);
    }
}

#[derive(Default)]
pub(super) struct Decoder<'a> {
    /// One token's entries share their metadata, which the store then works out once.
    metadata: HashMap<&'a [u8], Metadata>,
}

impl<'a> Decoder<'a> {
    pub fn decode(&mut self, payload: &'a [u8]) -> Result<LedgerEntry, Unreadable> {
        let fields = Fields::of(payload)?;
        let entry = LedgerEntry {
            id: fields.one(ID, uuid)?,
            at: DateTime::from_timestamp_nanos(i64::from_le_bytes(fields.one(AT, array)?)),
            ecosystem: fields.one(ECOSYSTEM, variant)?,
            repository: fields.one(REPOSITORY, text)?,
            remote: fields.optional(REMOTE, text)?,
            package_name: fields.one(PACKAGE_NAME, text)?,
            version: fields.optional(VERSION, text)?,
            file: fields.optional(FILE, text)?,
            decision: fields.one(DECISION, variant)?,
            feature: fields.one(FEATURE, variant)?,
            policy_id: fields.optional(POLICY_ID, uuid)?,
            policy_name: fields.optional(POLICY_NAME, text)?,
            reasons: fields.all(REASON, text)?,
            exception_id: fields.optional(EXCEPTION_ID, uuid)?,
            monitored: fields.all(MONITORED, monitored)?,
            status: u16::from_le_bytes(fields.one(STATUS, array)?),
            actor: fields.one(ACTOR, text)?,
            token_name: fields.optional(TOKEN_NAME, text)?,
            metadata: fields.optional(METADATA, |bytes| self.metadata(bytes))?,
            team_ids: fields.optional(TEAM_IDS, teams)?.unwrap_or_default(),
            sha256: fields.optional(SHA256, array)?.map(Sha256),
            token_id: fields.optional(TOKEN_ID, uuid)?,
            project: None,
            client_address: fields.optional(CLIENT_ADDRESS, address)?,
            user_agent: fields.optional(USER_AGENT, text)?,
        };
        Ok(entry.with_project())
    }

    fn metadata(&mut self, bytes: &'a [u8]) -> Option<Metadata> {
        if let Some(known) = self.metadata.get(bytes) {
            return Some(Arc::clone(known));
        }
        let fields = Fields::of(bytes).ok()?;
        let keys: Vec<String> = fields.all(KEY, text).ok()?;
        let values: Vec<String> = fields.all(VALUE, text).ok()?;
        let metadata = Arc::new(keys.into_iter().zip(values).collect());
        self.metadata.insert(bytes, Arc::clone(&metadata));
        Some(metadata)
    }
}

struct Fields<'a>(Vec<(u8, &'a [u8])>);

impl<'a> Fields<'a> {
    fn of(mut bytes: &'a [u8]) -> Result<Self, Unreadable> {
        let mut fields = Vec::with_capacity(24);
        while let Some((&tag, rest)) = bytes.split_first() {
            let last = rest.iter().take(4).position(|byte| *byte < 0x80);
            let (digits, rest) = rest.split_at(last.ok_or(Unreadable)? + 1);
            let add_digit = |length: usize, digit: &u8| (length << 7) | usize::from(digit & 0x7f);
            let length = digits.iter().rev().fold(0, add_digit);
            let (value, rest) = rest.split_at_checked(length).ok_or(Unreadable)?;
            fields.push((tag, value));
            bytes = rest;
        }
        Ok(Self(fields))
    }

    fn values(&self, tag: u8) -> impl Iterator<Item = &'a [u8]> {
        let fields = self.0.iter().filter(move |field| field.0 == tag);
        fields.map(|field| field.1)
    }

    fn all<T>(&self, tag: u8, read: fn(&'a [u8]) -> Option<T>) -> Result<Vec<T>, Unreadable> {
        let values: Option<_> = self.values(tag).map(read).collect();
        values.ok_or(Unreadable)
    }

    fn optional<T>(
        &self,
        tag: u8,
        read: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Result<Option<T>, Unreadable> {
        let value = self.values(tag).next();
        value.map(|it| read(it).ok_or(Unreadable)).transpose()
    }

    fn one<T>(&self, tag: u8, read: fn(&'a [u8]) -> Option<T>) -> Result<T, Unreadable> {
        self.optional(tag, read)?.ok_or(Unreadable)
    }
}

fn monitored(bytes: &[u8]) -> Option<Monitored> {
    let fields = Fields::of(bytes).ok()?;
    Some(Monitored {
        policy_id: fields.one(POLICY_ID, uuid).ok()?,
        policy_name: fields.one(POLICY_NAME, text).ok()?,
        decision: fields.one(DECISION, variant).ok()?,
        reasons: fields.all(REASON, text).ok()?,
    })
}

fn teams(bytes: &[u8]) -> Option<TeamSet> {
    bytes.chunks(size_of::<Uuid>()).map(uuid).collect()
}

fn array<const N: usize>(bytes: &[u8]) -> Option<[u8; N]> {
    bytes.try_into().ok()
}

fn address(bytes: &[u8]) -> Option<IpAddr> {
    Some(Ipv6Addr::from(array::<16>(bytes)?).to_canonical())
}

fn uuid(bytes: &[u8]) -> Option<Uuid> {
    Uuid::from_slice(bytes).ok()
}

fn text<'a, T: From<&'a str>>(bytes: &'a [u8]) -> Option<T> {
    str::from_utf8(bytes).ok().map(T::from)
}

/// By its name in the API.
fn variant<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(text(bytes)?)).ok()
}
