//! Plain values to start a test from.

use std::sync::Arc;

use hopwell_core::{
    ApiKey, BatchId, Click, ClickBatch, Code, Destination, Dimension, Domain, Issuers, KeyHash,
    KeyId, Label, Link, LinkId, LinkKey, LinkRef, LinkSettings, Origin, OwnerId, Restriction, Role,
    Safety, Traits, UnknownFields, User, Visitor,
};
use jiff::Timestamp;

/// Returns the time that is `seconds` after the start of 2030.
pub fn time(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_893_456_000 + seconds).unwrap()
}

pub fn key(code: &str) -> LinkKey {
    LinkKey { domain: Domain::DEFAULT, code: Code::from_stored(code) }
}

pub fn link(code: &str) -> Link {
    Link {
        id: LinkId::generate(),
        key: key(code),
        origin: Origin::Generated,
        version: 1,
        created_at: time(0),
        owner: None,
        settings: LinkSettings::leading_to(Destination::parse("https://example.com/").unwrap()),
        safety: Safety::default(),
        clicks_taken: 0,
        import: None,
    }
}

pub fn alias(code: &str) -> Link {
    Link { origin: Origin::Alias, ..link(code) }
}

/// Gives a link the fields, the campaign control and the restriction of a newer version.
pub fn with_unknown_fields(mut link: Link) -> Link {
    let fields = UnknownFields::from([("from_a_newer_version".into(), vec!["é", "\0"].into())]);
    link.settings.extra.unknown = fields.clone();
    link.settings.campaign.unknown = fields.clone();
    link.safety.impose(Restriction::Unknown { kind: "court_order".into(), fields });
    link
}

pub fn user(email: &str, role: Role) -> User {
    User::new(Some(email.parse().unwrap()), role, time(0))
}

pub fn api_key(user: &User, hash: u8) -> ApiKey {
    ApiKey {
        id: KeyId::generate(),
        user: user.id,
        name: Label::key_name("sample").unwrap(),
        hash: KeyHash([hash; 32]),
        read_only: false,
        created_at: time(0),
        issuers: Issuers::default(),
        prefix: None,
        workspace: None,
        expires_at: None,
        last_used_at: None,
    }
}

pub fn link_ref(code: &str, owner: Option<OwnerId>) -> LinkRef {
    LinkRef { id: LinkId::generate(), key: key(code), owner }
}

/// Makes a click whose dimensions are unknown, except those in `known`.
pub fn click(link: &LinkRef, second: i64, visitor: Visitor, known: &[(Dimension, &str)]) -> Click {
    let mut traits = Traits::default();
    known.iter().for_each(|&(dimension, value)| traits[dimension] = value.into());
    Click { link: link.clone(), at: time(second), visitor, traits }
}

/// Makes a batch, dated at its last click.
pub fn batch(clicks: impl Into<Vec<Click>>) -> Arc<ClickBatch> {
    let clicks = clicks.into();
    Arc::new(ClickBatch { id: BatchId::generate(), made_at: clicks.last().unwrap().at, clicks })
}

pub fn moved_to(link: &LinkRef, owner: OwnerId) -> LinkRef {
    LinkRef { owner: Some(owner), ..link.clone() }
}
