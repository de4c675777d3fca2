//! The form and the key of a request.

use std::convert::Infallible;

use axum::{
    body::Body,
    extract::{FromRequest, Request},
    http::{Method, StatusCode, header, request::Parts},
};
use bytes::Bytes;
use futures_util::stream;
use hopwell_service::accounts::Caller;
use multer::Multipart;

use crate::{
    api::{BufferedBody, MAX_ANONYMOUS_BODY_BYTES},
    app::Context,
    compat::{Params, authenticate},
    problem::Problem,
    server::admission::Admission,
};

/// PHP's cURL sends an array of fields as `multipart/form-data`, so many clients use that.
pub(super) async fn add_form(
    context: &Context,
    head: &Parts,
    body: Body,
    params: &mut Params,
) -> Result<(), Problem> {
    if head.method != Method::POST {
        return Ok(());
    }
    let request = Request::from_parts(head.clone(), body);
    let body = BufferedBody::<MAX_ANONYMOUS_BODY_BYTES>::from_request(request, context).await?;
    let kind = head.headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let Ok(boundary) = multer::parse_boundary(kind.unwrap_or_default()) else {
        params.add_encoded(body.bytes());
        return Ok(());
    };
    let whole = stream::iter([Ok::<_, Infallible>(Bytes::from(body.into_bytes()))]);
    let mut form = Multipart::new(whole, boundary);
    let unreadable = |error| Problem::invalid(format!("Cannot read the form: {error}."));
    while let Some(field) = form.next_field().await.map_err(unreadable)? {
        let name = field.name().unwrap_or_default().to_owned();
        params.add(name, field.text().await.map_err(unreadable)?);
    }
    Ok(())
}

/// A client that can only send a user name and a password gives the key as the password.
pub(super) async fn caller(
    context: &Context,
    head: &Parts,
    params: &mut Params,
) -> Result<Caller, Problem> {
    let refusal = |detail| Problem::new(StatusCode::FORBIDDEN, "unauthorized", detail);
    let [signature, password, _] = ["signature", "password", "username"].map(|it| params.text(it));
    if params.text("timestamp").is_some() {
        return Err(refusal(
            "Hopwell stores only a hash of each key, so it cannot check a time-limited signature. \
             Send the key itself as `signature`.",
        ));
    }
    let key = signature
        .or(password)
        .ok_or_else(|| refusal("Please log in. Send an API key as `signature`."))?;
    let caller = authenticate(context, head, &key).await?;
    // The body has arrived before the key, so its work has no permit yet.
    Admission::of(&head.extensions)?.start_work().await?;
    Ok(caller)
}
