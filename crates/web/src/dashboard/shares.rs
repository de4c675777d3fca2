//! A workspace's shared reports, and the form that shares one.

use askama::Template;
use hopwell_core::{NewPassword, Share, ShareId, Shared};
use hopwell_service::{
    Error, Service,
    shares::{NewShare, ToShare},
    stats::Subject,
};
use jiff::Timestamp;
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, NoFields, Scope, Section, SignedIn, format,
    frame::zone_named,
    html, link,
    link_form::{self, DayBoundary},
    refused,
    urls::{self, QueryParams},
};
use crate::{
    api::{self, IdPath},
    app::Context,
    problem::{PageResult, Problem},
};

#[derive(Template)]
#[template(path = "dashboard/shares.html")]
struct Shares {
    frame: Frame,
    scope: Scope,
    /// The name and the report of what the form would share.
    about: Option<(String, String)>,
    fields: Fields,
    errors: FieldErrors,
    rows: Vec<Row>,
    /// The id of the report that has just been shared.
    made: String,
    done: Option<&'static str>,
    now: Timestamp,
}

struct Row {
    share: Share,
    name: String,
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    owner: String,
    link: String,
    tag: String,
    /// A field named `password` would be autofilled with the viewer's own password.
    report_password: String,
    expires_at: String,
    expires_at_time: String,
    zone: String,
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    user.scope()?;
    let fields = Fields {
        link: params.text("link").into(),
        tag: params.text("tag").into(),
        ..Fields::default()
    };
    let page = Shares::read(&context.service, &user, fields).await?;
    let done = params.get("done").map(|_| "Revoked. That address no longer works.");
    Ok(html(&Shares { made: params.text("made").into(), done, ..page }))
}

pub(super) async fn create(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (service, mut errors) = (&context.service, FieldErrors::default());
    let user = user.within_named(service, &fields.owner).await?;
    let (subject, owner) = match fields.subject()? {
        Subject::Link(key) => (ToShare::Link(key), None),
        Subject::Tag(tag) => (ToShare::Tag(tag), Some(user.viewer.scope.workspace()?)),
        Subject::Everything => return Err(Problem::invalid("Choose a link or a tag to share.")),
    };
    let zone = zone_named(&fields.zone).unwrap_or(user.frame(Section::Shares).zone);
    let password = (!fields.report_password.is_empty())
        .then(|| NewPassword::for_link(&fields.report_password));
    let (day, time) = (&fields.expires_at, &fields.expires_at_time);
    let end = (!day.is_empty() || !time.is_empty())
        .then(|| link_form::read_day_and_time(day, time, DayBoundary::End, &zone));
    let checked = errors
        .check("report_password", password.transpose())
        .zip(errors.check("expires_at", end.transpose()));
    let mut error = FieldErrors::refusal();
    if let Some((password, expires_at)) = checked {
        error = match service
            .shares
            .create(&user.caller, NewShare { subject, owner, password, expires_at })
            .await
        {
            Ok(share) => {
                let scope = user.within(service, share.owner.into()).await?.viewer.scope;
                return Ok(user
                    .redirect(&scope.params().with("made", &share.id.to_string()).at("/shares")));
            }
            Err(error) => error,
        };
        errors = link_form::beside_its_field(&error);
    }
    Ok(refused(error, &Shares { errors, ..Shares::read(service, &user, fields).await? }))
}

pub(super) async fn revoke(
    context: Context,
    user: SignedIn,
    IdPath(id): IdPath<ShareId>,
    _: Form<NoFields>,
) -> PageResult {
    context.service.shares.revoke(&user.caller, id).await?;
    Ok(user.redirect(&user.viewer.scope.params().with("done", "revoke").at("/shares")))
}

impl Fields {
    fn subject(&self) -> Result<Subject, Error> {
        let named = QueryParams::default().with("link", &self.link).with("tag", &self.tag);
        urls::subject_in(&QueryParams::parse(&named.query()))
    }
}

impl Shares {
    async fn read(service: &Service, user: &SignedIn, fields: Fields) -> Result<Self, Error> {
        let (subject, public_url) = (fields.subject()?, service.public_url());
        let (user, name) = match &subject {
            Subject::Link(key) => {
                let link = service.links.get(&user.caller, key).await?.link;
                (
                    link::within_workspace_of(service, user, link.owner).await?,
                    Some(name_of(service, &Shared::Link(link.id, link.key))),
                )
            }
            Subject::Tag(tag) => (user.clone(), Some(name_of(service, &Shared::Tag(tag.clone())))),
            Subject::Everything => (user.clone(), None),
        };
        let scope = user.viewer.scope.clone();
        let shares = match scope.owners.workspace().filter(|_| scope.may_edit) {
            Some(owner) => service.shares.list(&user.caller, owner).await?,
            None => Vec::new(),
        };
        let row = |share: Share| Row {
            name: name_of(service, &share.subject),
            url: api::shares::url(&share, public_url),
            share,
        };
        Ok(Self {
            frame: user.frame(Section::Shares),
            about: name.map(|name| {
                (name, urls::of_report(&subject, scope.params(), QueryParams::default()))
            }),
            scope,
            fields,
            errors: FieldErrors::default(),
            rows: shares.into_iter().map(row).collect(),
            made: String::new(),
            done: None,
            now: service.now(),
        })
    }
}

pub(super) fn name_of(service: &Service, subject: &Shared) -> String {
    match subject {
        Shared::Link(_, key) => format::readable(&service.public_url().short_url(key)),
        Shared::Tag(tag) => format!("Links tagged {tag}"),
    }
}
