//! Exporting links as a file.

use axum::response::Response;
use hopwell_core::{LinkKey, Origin, ports::StoreError};
use hopwell_exchange::{DAMAGED, DELETED};
use hopwell_service::{
    Result,
    links::{Export, Exported, ListRequest},
};
use serde::Deserialize;
use serde_json::json;
use tokio::task::coop::consume_budget;
use utoipa::IntoParams;

use super::{
    ApiResult,
    download::{Format, Parts, json_line},
    extract::{Authenticated, ChosenDomain, Query},
    link_json::LinkJson,
    list::ListQuery,
};
use crate::app::Context;

const PAGE_SIZE: usize = 500;

/// Export links
///
/// A workspace's links, streamed, in a form that an import takes back. It holds no passwords. If storage
/// fails midway the transfer breaks off, so a file that arrives whole is whole. A link that cannot
/// be read has a row with only its code, and the status `damaged`.
#[utoipa::path(get, path = "/api/v1/export", operation_id = "exportLinks", tag = "Moving",
    params(ExportQuery, ChosenDomain),
    responses((status = 200, description = "A row or a line for each link",
        content((String = "text/csv"), (LinkJson = "application/x-ndjson")))),
)]
pub(crate) async fn export(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    Query(query): Query<ExportQuery>,
) -> ApiResult<Response> {
    let ExportQuery {
        format,
        deleted,
        q,
        tag,
        status,
        health,
        archived,
        updated_since,
        owner,
        sort,
    } = query;
    let format = Format::named(format.as_deref())?;
    let as_csv = format == Format::Csv;
    let list = ListQuery {
        q,
        tag,
        status,
        health,
        archived,
        updated_since,
        owner,
        sort,
        total: None,
        limit: None,
        cursor: None,
    };
    let request = ListRequest { limit: PAGE_SIZE, ..list.request(domain)? };
    let export = context.service.links.export(caller, request, deleted.unwrap_or_default()).await?;
    let (mut file, mut first) = (File { context, export, as_csv }, Vec::new());
    if as_csv {
        hopwell_exchange::csv_header(&mut first);
    }

    // The first page is read before the response starts, so that an error can still set the status.
    first.extend(file.next_part().await?.unwrap_or_default());
    Ok(format.respond("links", first, file))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct ExportQuery {
    /// `csv`, which is the default, or `jsonl`.
    format: Option<String>,
    /// For administrators: adds the code of every deleted link, with the status `deleted`.
    deleted: Option<bool>,
    /// This and the rest are as in a list.
    q: Option<String>,
    tag: Option<String>,
    status: Option<String>,
    health: Option<String>,
    archived: Option<bool>,
    #[param(format = DateTime)]
    updated_since: Option<String>,
    owner: Option<String>,
    sort: Option<String>,
}

struct File {
    context: Context,
    export: Export,
    as_csv: bool,
}

impl Parts for File {
    async fn next_part(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(items) = self.export.next().await? else { return Ok(None) };
        let mut text = Vec::new();
        for item in items {
            self.write(item, &mut text)?;
            // Yields, so that other requests on this thread are not starved.
            consume_budget().await;
        }
        Ok(Some(text))
    }
}

impl File {
    fn write(&self, item: Exported, text: &mut Vec<u8>) -> Result<()> {
        let public_url = self.context.service.public_url();
        let view = match item {
            Exported::Link(view) => *view,
            Exported::Damaged(key) => return self.write_code(&key, DAMAGED, false, text),
            Exported::Deleted(it) => {
                return self.write_code(&it.key, DELETED, it.origin == Origin::Alias, text);
            }
        };
        let unread = || StoreError::unavailable("the click totals cannot be read");
        let clicks = view.clicks.ok_or_else(unread)?;
        if !self.as_csv {
            return json_line(&LinkJson::new(view, public_url), text);
        }
        let short_url = public_url.short_url(&view.link.key);
        hopwell_exchange::csv_row(text, &view.link, &short_url, view.status, clicks);
        Ok(())
    }

    fn write_code(
        &self,
        key: &LinkKey,
        status: &str,
        is_alias: bool,
        text: &mut Vec<u8>,
    ) -> Result<()> {
        let short_url = self.context.service.public_url().short_url(key);
        if self.as_csv {
            hopwell_exchange::csv_row_of_code(text, key, &short_url, status, is_alias);
            return Ok(());
        }
        // An import recognises our own export by these fields, so the null ones are written too.
        let line = json!({
            "short_code": key.code.as_str(), "short_url": short_url, "domain": key.domain.host(),
            "is_custom": is_alias, "status": status,
            "long_url": null, "owner_id": null, "has_password": null, "clicks_left": null,
        });
        json_line(&line, text)
    }
}
