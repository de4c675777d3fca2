//! A shared report, as its reader sees it. The address's token alone decides which links it covers.

use askama::Template;
use axum::{extract::Path, http::HeaderMap, response::IntoResponse};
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
    api::AnonymousClient, app::Context, problem::PageResult, server::admission::PublicPage,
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

#[derive(Template)]
#[template(path = "dashboard/shared_report_ended.html")]
struct Ended {
    frame: Frame,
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
    let (share, selection, controls) = match open(service, &frame, &token, &headers, &params).await
    {
        Ok(Some(opened)) => opened,
        Ok(None) => {
            return Ok(html(&Locked {
                action: params.at(&path(&token)),
                frame,
                errors: FieldErrors::default(),
            }));
        }
        Err(error) => return unless_ended(error, frame),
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
    match open(&context.service, &frame, &token, &headers, &params).await {
        Ok(Some((_, selection, controls))) => {
            stats::csv(&context.service, &selection, &controls).await
        }
        Ok(None) => Ok(frame.redirect(&params.at(&path(&token)))),
        Err(error) => unless_ended(error, frame),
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
    let unlock = async {
        service.shares.unlock(&parsed(&token)?, &Password::new(&fields.password), address).await
    };
    let (error, errors) = match unlock.await {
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
        Err(error) => return unless_ended(error, frame),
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
) -> Result<Option<(Share, Selection, Controls)>, Error> {
    let proof = Cookie::SHARED_REPORT.get(headers);
    let opened = service.shares.open(&parsed(token)?, proof.as_ref()).await?;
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

fn parsed(token: &str) -> Result<Token, Error> {
    token.parse().map_err(|_| Error::NotFound("shared report"))
}

/// The usual error page leads to the dashboard, of which a reader knows nothing.
fn unless_ended(error: Error, frame: Frame) -> PageResult {
    match error {
        Error::NotFound(_) => Ok(refused(error, &Ended { frame })),
        other => Err(other.into()),
    }
}
