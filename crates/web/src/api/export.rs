//! All of a list's links, as a file.

use axum::{
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use hopwell_core::ports::StoreError;
use hopwell_service::{
    Result,
    accounts::Caller,
    links::{Cursor, ListRequest},
};
use serde::Deserialize;
use tokio::task::coop::consume_budget;
use utoipa::IntoParams;

use super::{
    Answer,
    extract::{Authenticated, ChosenDomain, Query},
    link_json::LinkJson,
    list::ListQuery,
};
use crate::{app::Context, problem::Problem};

const LINKS_AT_ONCE: usize = 500;

/// Export links
///
/// The caller's, streamed, in a form that an import takes back. It holds no passwords. If storage
/// fails midway the transfer breaks off, so a file that arrives whole is whole.
#[utoipa::path(get, path = "/api/v1/export", operation_id = "exportLinks", tag = "Moving",
    params(ExportQuery, ChosenDomain),
    responses((status = 200, description = "A row or a line for each link",
        content((String = "text/csv"), (LinkJson = "application/x-ndjson")))),
)]
pub(super) async fn export(
    State(context): State<Context>,
    Authenticated(caller): Authenticated,
    domain: ChosenDomain,
    Query(query): Query<ExportQuery>,
) -> Answer<Response> {
    answer(context, caller, domain, query).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct ExportQuery {
    /// `csv`, which is the default, or `jsonl`.
    format: Option<String>,
    /// This and the rest are as in a list.
    q: Option<String>,
    tag: Option<String>,
    status: Option<String>,
    owner: Option<String>,
    sort: Option<String>,
}

#[derive(Clone)]
struct Export {
    context: Context,
    caller: Caller,
    request: ListRequest,
    as_csv: bool,
}

pub(crate) async fn answer(
    context: Context,
    caller: Caller,
    ChosenDomain(domain): ChosenDomain,
    ExportQuery { format, q, tag, status, owner, sort }: ExportQuery,
) -> Answer<Response> {
    let (as_csv, media_type, name) = match format.map(|name| name.to_ascii_lowercase()).as_deref() {
        None | Some("csv") => (true, "text/csv; charset=utf-8", "links.csv"),
        Some("jsonl") => (false, "application/x-ndjson", "links.jsonl"),
        Some(_) => return Err(Problem::invalid("`format` is csv or jsonl.")),
    };
    let list = ListQuery { q, tag, status, owner, sort, limit: None, cursor: None };
    let request = ListRequest { limit: LINKS_AT_ONCE, ..list.request(domain)? };
    let export = Export { context, caller, request, as_csv };

    // Before the answer begins, so that a refusal has its status.
    let (first, next) = export.page(None).await?;
    let rest = stream::try_unfold((export, next), async |(export, cursor)| match cursor {
        None => Ok(None),
        Some(_) => export.page(cursor).await.map(|(text, next)| Some((text, (export, next)))),
    });
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, Body::from_stream(stream::iter([Ok(first)]).chain(rest))).into_response())
}

impl Export {
    async fn page(&self, after: Option<Cursor>) -> Result<(Vec<u8>, Option<Cursor>)> {
        let (service, mut text) = (&self.context.service, Vec::new());
        let request = ListRequest { after, ..self.request.clone() };
        let page = service.links.list(&self.caller, request).await?;
        if self.as_csv && after.is_none() {
            hopwell_exchange::csv_header(&mut text);
        }
        for view in page.links {
            let unread = || StoreError::unavailable("the click totals cannot be read");
            let clicks = view.clicks.ok_or_else(unread)?;
            if self.as_csv {
                let short_url = service.public_url().short_url(&view.link.key);
                hopwell_exchange::csv_row(&mut text, &view.link, &short_url, view.status, clicks);
            } else {
                let link = LinkJson::new(view, service.public_url());
                serde_json::to_writer(&mut text, &link).map_err(StoreError::unavailable)?;
                text.push(b'\n');
            }
            // Redirects share this thread.
            consume_budget().await;
        }
        Ok((text, page.next))
    }
}
