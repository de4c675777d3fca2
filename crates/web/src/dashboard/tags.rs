//! A workspace's tags. Each leads to its links and its statistics, and can be coloured, renamed,
//! merged or removed.

use std::collections::HashSet;

use askama::Template;
use hopwell_core::{Shared, TagUse, Tags};
use hopwell_service::{
    Error, Service,
    links::{ListRequest, MAX_LINKS_COUNTED, Total},
    tags::TagColors,
};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, Scope, Section, SignedIn, format, html, refused, urls::QueryParams,
};
use crate::{api::Paging, app::Context, problem::PageResult};

const PAGE_SIZE: usize = 100;

#[derive(Template)]
#[template(path = "dashboard/tags.html")]
struct TagsPage {
    frame: Frame,
    scope: Scope,
    done: Option<String>,
    tags: Vec<TagUse>,
    colors: TagColors,
    shared: SharedTags,
    /// The tag that the next page comes after.
    next: Option<String>,
    errors: FieldErrors,
}

#[derive(Template)]
#[template(path = "dashboard/confirm_merge.html")]
struct ConfirmMerge {
    frame: Frame,
    scope: Scope,
    fields: Fields,
    shared: SharedTags,
}

/// The folded names of the tags that have a shared report in force.
#[derive(Default)]
struct SharedTags(HashSet<String>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    owner: String,
    /// The tag, in hexadecimal, because a browser would change a line break in it.
    tag: String,
    name: String,
    color: String,
    remove: bool,
    confirmed: bool,
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let links = params.text("count").parse().map(|count| format::counted(count, "link"));
    let done = match (params.text("done"), links) {
        ("color", _) => Some("Saved.".to_owned()),
        ("rename", Ok(links)) => Some(format!("Renamed the tag on {links}.")),
        ("merge", Ok(links)) => Some(format!("Merged the tags, which changed {links}.")),
        ("remove", Ok(links)) => Some(format!("Removed the tag from {links}.")),
        _ => None,
    };
    Ok(html(&TagsPage {
        done,
        ..TagsPage::read(&context.service, &user, params.text("after")).await?
    }))
}

pub(super) async fn change(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (service, user) =
        (&context.service, user.within_named(&context.service, &fields.owner).await?);
    let (caller, scope, tag) = (&user.caller, user.viewer.scope.clone(), fields.tag());
    let owner = scope.workspace()?;
    if !fields.remove && !fields.confirmed && Tags::fold(&fields.name) != Tags::fold(&tag) {
        let taken = service.links.list(caller, ListRequest::of_tag(owner, &fields.name)).await?;
        if !taken.links.is_empty() {
            let shared = SharedTags::read(service, &user).await?;
            return Ok(html(&ConfirmMerge {
                frame: user.frame(Section::Tags),
                scope,
                fields,
                shared,
            }));
        }
    }
    let edit = async {
        let name = Some(fields.name.as_str()).filter(|name| *name != tag.replace(['\r', '\n'], ""));
        let color = (!fields.color.is_empty()).then(|| fields.color.parse()).transpose()?;
        let edited = service.tags.edit(caller, owner, &tag, name, color).await?;
        let done = if edited.is_merged { "merge" } else { name.map_or("color", |_| "rename") };
        Ok::<_, Error>((done, edited.changed))
    };
    let outcome = match fields.remove {
        true => service.tags.remove(caller, owner, &tag).await.map(|count| ("remove", count)),
        false => edit.await,
    };
    match outcome {
        Ok((done, count)) => Ok(user.redirect(
            &scope.params().with("done", done).with("count", &count.to_string()).at("/tags"),
        )),
        Err(error) => {
            let errors = FieldErrors::only(FieldErrors::FORM, &error);
            Ok(refused(error, &TagsPage { errors, ..TagsPage::read(service, &user, "").await? }))
        }
    }
}

impl Fields {
    fn tag(&self) -> String {
        String::from_utf8_lossy(&hex::decode(&self.tag).unwrap_or_default()).into_owned()
    }
}

impl TagsPage {
    async fn read(service: &Service, user: &SignedIn, after: &str) -> Result<Self, Error> {
        let (scope, caller) = (user.scope()?.clone(), &user.caller);
        let (mut tags, colors) = match scope.owners.workspace() {
            Some(owner) => (
                service.links.tags(caller, owner, after, PAGE_SIZE + 1).await?,
                service.tags.colors(caller, owner).await?,
            ),
            None => Default::default(),
        };
        let next = Paging::cut(&mut tags, PAGE_SIZE, |tag| tag.name.clone());
        let (frame, errors) = (user.frame(Section::Tags), FieldErrors::default());
        let shared = SharedTags::read(service, user).await?;
        Ok(Self { frame, scope, done: None, tags, colors, shared, next, errors })
    }
}

impl SharedTags {
    async fn read(service: &Service, user: &SignedIn) -> Result<Self, Error> {
        let scope = &user.viewer.scope;
        let Some(owner) = scope.owners.workspace().filter(|_| scope.may_edit) else {
            return Ok(Self::default());
        };
        let shares = service.shares.list(&user.caller, owner).await?.into_iter();
        let tags =
            shares.filter(|share| !share.has_expired(service.now())).filter_map(
                |share| match share.subject {
                    Shared::Tag(tag) => Some(Tags::fold(&tag).into()),
                    Shared::Link(..) => None,
                },
            );
        Ok(Self(tags.collect()))
    }

    fn has(&self, tag: impl AsRef<str>) -> bool {
        self.0.contains(Tags::fold(tag.as_ref()).as_str())
    }
}

fn links_with(tag: &TagUse) -> String {
    format::total(&Total { links: tag.links as u64, is_exact: tag.links < MAX_LINKS_COUNTED })
}
