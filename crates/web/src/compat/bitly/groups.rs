//! The user, their groups, and a group's Bitlinks.

use axum::{Json, http::Uri};
use hopwell_core::{Email, InvalidValue, Link, Origin, OwnerId, Position, Tags, WorkspaceRole};
use hopwell_service::{
    Service,
    links::{Cursor, ListRequest, NumberedRequest, SortBy},
    workspaces::WorkspaceView,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Answer, Token, links::bitlink, time};
use crate::{api::IdPath, app::Context, compat::Params, problem::Problem};

const DEFAULT_SIZE: usize = 50;
const MAX_SIZE: usize = 1_000;
const SWITCH: [(&str, Option<bool>); 3] =
    [("on", Some(true)), ("off", Some(false)), ("both", None)];

type Group = Result<IdPath<OwnerId>, Problem>;

pub(super) async fn user(context: Context, Token(caller): Token, params: Params) -> Answer {
    params.refuse_rest()?;
    let user = context.service.accounts.own_user(&caller).await?;
    let email = user.email.as_ref().map(Email::as_str);
    Ok(Json(json!({
        "login": user.id,
        "name": email.unwrap_or_default(),
        "emails": Vec::from_iter(email.map(|email| json!({ "email": email, "is_primary": true }))),
        "is_active": user.suspended_at.is_none(),
        "created": time(user.created_at),
        "default_group_guid": caller.default_workspace(),
    })))
}

pub(super) async fn list(context: Context, Token(caller): Token, params: Params) -> Answer {
    params.refuse_rest()?;
    let views = context.service.workspaces.list(&caller).await?;
    let groups = Vec::from_iter(views.iter().map(|view| group(&context.service, view)));
    Ok(Json(json!({ "groups": groups })))
}

pub(super) async fn get(
    context: Context,
    Token(caller): Token,
    id: Group,
    params: Params,
) -> Answer {
    params.refuse_rest()?;
    let view = context.service.workspaces.get(&caller, id?.0).await?;
    Ok(Json(group(&context.service, &view)))
}

fn group(service: &Service, view: &WorkspaceView) -> Value {
    let domains = service.domains.all();
    let open = domains.iter().filter(|it| !it.is_retired && it.is_open_to(Some(view.id)));
    json!({
        "guid": view.id,
        "name": view.name,
        "is_active": true,
        "role": if view.role == WorkspaceRole::Manager { "group-admin" } else { "member" },
        "bsds": Vec::from_iter(open.filter_map(|it| it.domain.host())),
        "references": {},
    })
}

pub(super) async fn links(
    context: Context,
    Token(caller): Token,
    id: Group,
    uri: Uri,
    mut params: Params,
) -> Answer {
    let (service, limit) = (&context.service, params.number("size")?.unwrap_or(DEFAULT_SIZE));
    let page = params.number("page")?.unwrap_or(1_usize);
    if !(1..=MAX_SIZE).contains(&limit) || page == 0 {
        return Err(
            InvalidValue(format!("`size` is from 1 to {MAX_SIZE}, and `page` from 1.")).into()
        );
    }
    let tags = Tags::parse(&params.all("tags"))?;
    let list = ListRequest {
        owners: Some(id?.0.into()),
        search: params.text("query"),
        tag: tags.as_slice().first().cloned(),
        archived: params.choice("archived", &SWITCH)?.unwrap_or(Some(false)),
        after: params.text("search_after").map(|cursor| cursor.parse()).transpose()?,
        ..ListRequest::default()
    };
    let [before, after, changed] = ["created_before", "created_after", "modified_after"]
        .map(|name| params.number::<i64>(name));
    let (before, after, changed) = (before?, after?, changed?);
    let is_custom = params.choice("custom_bitlink", &SWITCH)?.flatten();
    for name in ["deeplinks", "domain_deeplinks"] {
        params.choice(name, &[("both", ()), ("off", ())])?;
    }
    params.refuse_rest()?;
    let is_after = |at: Timestamp, limit: Option<i64>| limit.is_none_or(|it| at.as_second() > it);
    let is_wanted = |link: &Link| {
        before.is_none_or(|before| link.created_at.as_second() < before)
            && is_after(link.created_at, after)
            && is_after(link.updated_at(), changed)
            && is_custom.is_none_or(|wanted| wanted == (link.origin == Origin::Alias))
            && tags.folded().all(|tag| link.settings.tags.spelling_of(&tag).is_some())
    };
    let offset = (page - 1).saturating_mul(limit);
    let (sort_by, is_ascending, needs_total) = (SortBy::Created, false, false);
    let request =
        NumberedRequest { list, is_wanted, sort_by, is_ascending, offset, limit, needs_total };
    let found = service.links.numbered_page(&caller, request).await?;

    let last = found.links.last().filter(|_| found.total > offset + limit);
    let cursor = last.map(|(view, _)| Cursor::Older(Position::of(&view.link)).to_string());
    let next = cursor.as_ref().map(|cursor| {
        let pairs =
            uri.query().unwrap_or_default().split('&').filter(|pair| {
                !matches!(pair.split('=').next(), Some("" | "page" | "search_after"))
            });
        let kept = String::from_iter(pairs.flat_map(|pair| [pair, "&"]));
        format!("{}{}?{kept}search_after={cursor}", service.public_url(), uri.path())
    });
    Ok(Json(json!({
        "links": Vec::from_iter(found.links.iter().map(|(view, _)| bitlink(service, &view.link))),
        "pagination": {
            "next": next.unwrap_or_default(), "search_after": cursor.unwrap_or_default(), "size": limit,
        },
    })))
}
