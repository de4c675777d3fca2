//! A shared report, as its reader sees it. The address's token alone decides which links it covers.

use askama::Template;
use axum::{
    extract::Path,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
};
use hopwell_core::{Password, Share, Token};
use hopwell_service::{Error, Service, stats::Selection};
use serde::Deserialize;

use super::{
    FieldErrors, Frame,
    cookies::Cookie,
    form::PublicForm,
    html, refused, shares,
    stats::{self, Controls, StatsView},
    urls::QueryParams,
};
use crate::{
    api::AnonymousClient,
    app::Context,
    problem::{PageResult, Problem},
    server::admission::PublicPage,
};

#[derive(Template)]
#[template(path = "dashboard/shared_report.html")]
struct SharedReport {
    frame: Frame,
    name: String,
    title: Option<String>,
    share: Share,
    stats: StatsView,
}

/// The page that asks for the password. It does not say whose report this is.
#[derive(Template)]
#[template(path = "dashboard/shared_report_locked.html")]
struct Locked {
    frame: Frame,
    action: String,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    password: String,
}

pub(super) async fn show(
    context: Context,
    _: PublicPage,
    frame: Frame,
    Path(token): Path<String>,
    headers: HeaderMap,
    params: QueryParams,
) -> PageResult {
    let service = &context.service;
    let Some((share, selection, controls)) =
        open(service, &frame, &token, &headers, &params).await?
    else {
        return Ok(html(&Locked {
            action: params.at(&path(&token)),
            frame,
            errors: FieldErrors::default(),
        }));
    };
    let title = selection
        .link()
        .and_then(|link| link.settings.title.clone())
        .map(|title| title.into_string());
    let (name, stats) = (
        shares::name_of(service, &share.subject),
        StatsView::of(service, &selection, controls).await,
    );
    Ok(html(&SharedReport { frame, name, title, share, stats }))
}

pub(super) async fn csv(
    context: Context,
    _: PublicPage,
    frame: Frame,
    Path(token): Path<String>,
    headers: HeaderMap,
    params: QueryParams,
) -> PageResult {
    match open(&context.service, &frame, &token, &headers, &params).await? {
        Some((_, selection, controls)) => stats::csv(&context.service, &selection, &controls).await,
        None => Ok(frame.redirect(&params.at(&path(&token)))),
    }
}

pub(super) async fn unlock(
    context: Context,
    frame: Frame,
    AnonymousClient(address): AnonymousClient,
    Path(token): Path<String>,
    params: QueryParams,
    PublicForm(fields): PublicForm<Fields>,
) -> PageResult {
    let (service, action) = (&context.service, params.at(&path(&token)));
    let (error, errors) = match service
        .shares
        .unlock(&parsed(&token)?, &Password::new(&fields.password), address)
        .await
    {
        Ok(Some(proof)) => {
            let cookie = Cookie::SHARED_REPORT.set_under(
                &path(&token),
                proof.reveal(),
                service.public_url(),
            );
            return Ok(([cookie], frame.redirect(&action)).into_response());
        }
        Ok(None) => {
            (Error::WrongPassword, FieldErrors::only("password", "That is not the password."))
        }
        Err(error @ (Error::TooManyAttempts { .. } | Error::TooManyPasswords)) => {
            (error.clone(), FieldErrors::only("password", error))
        }
        Err(error) => return Err(for_reader(error)),
    };
    Ok(refused(error, &Locked { frame, action, errors }))
}

/// Returns `None` while the password is still to be entered.
async fn open(
    service: &Service,
    frame: &Frame,
    token: &str,
    headers: &HeaderMap,
    params: &QueryParams,
) -> Result<Option<(Share, Selection, Controls)>, Problem> {
    let proof = Cookie::SHARED_REPORT.get(headers);
    let opened = service.shares.open(&parsed(token)?, proof.as_ref()).await.map_err(for_reader)?;
    let Some((share, selection)) = opened else { return Ok(None) };
    let controls = Controls::read(
        service,
        frame.clone(),
        &path(token),
        params,
        &QueryParams::default(),
        &[&selection],
    )
    .await;
    Ok(Some((share, selection, controls)))
}

fn path(token: &str) -> String {
    format!("/shared/{token}")
}

fn parsed(token: &str) -> Result<Token, Problem> {
    token.parse().map_err(|_| for_reader(Error::NotFound("shared report")))
}

fn for_reader(error: Error) -> Problem {
    let detail = "This report is no longer shared, or its address is incomplete. Ask whoever sent it to you.";
    match error {
        Error::NotFound(_) => Problem::new(StatusCode::NOT_FOUND, "not_found", detail),
        other => other.into(),
    }
}
