//! The QR codes of a tag's links, as one ZIP file.

use std::io::{Cursor, Write};

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use hopwell_core::{OwnerId, Utm};
use hopwell_service::{Error, Service, accounts::Caller, campaigns::MAX_CAMPAIGN_LINKS};
use jiff::tz::TimeZone;
use tokio::task::yield_now;
use zip::{DateTime, ZipWriter, write::SimpleFileOptions};

use super::{Format, Painter, QrOptions, attachment, render::failed};
use crate::problem::Problem;

const MAX_ARCHIVE_BYTES: usize = 32 << 20;
const MAX_NAME_CHARS: usize = 60;

pub(crate) async fn archive(
    service: &Service,
    caller: &Caller,
    owner: OwnerId,
    tag: &str,
    mut options: QrOptions,
) -> Result<Response, Problem> {
    let (links, has_more) = service.campaigns.links_of(caller, owner, tag).await?;
    if links.is_empty() {
        return Err(Error::NotFound("tag").into());
    }
    if has_more {
        return Err(Problem::invalid(format!(
            "One ZIP file can hold the QR codes of {MAX_CAMPAIGN_LINKS} links."
        )));
    }
    options.size.get_or_insert("1024".into());
    let painter = Painter::new(service, caller, Some(owner), &options).await?;
    let now = TimeZone::UTC.to_datetime(service.now());
    let [month, day, hour, minute] =
        [now.month(), now.day(), now.hour(), now.minute()].map(|part| part as u8);
    let now = DateTime::from_date_and_time(now.year() as u16, month, day, hour, minute, 0);
    let (mut zip, mut bytes) = (ZipWriter::new(Cursor::new(Vec::new())), 0);
    let file_options = SimpleFileOptions::default().last_modified_time(now.unwrap_or_default());
    for (view, number) in links.iter().zip(1..) {
        let (link, url) = (&view.link, service.public_url().short_url(&view.link.key));
        let utm = Utm::of(link.settings.destination.as_str());
        // The number keeps apart the codes that a file system would take for the same.
        let name = Utm::slug(&[utm.source(), utm.medium(), link.key.code.as_str()].join(" "));
        let name: String = name.chars().filter(|c| !c.is_control()).take(MAX_NAME_CHARS).collect();
        for format in [Format::Png, Format::Svg] {
            let file = painter.draw(&url, format)?;
            bytes += file.len();
            if bytes > MAX_ARCHIVE_BYTES {
                return Err(Problem::invalid(
                    "The ZIP file would be over 32 MiB. Choose a smaller `size`, or no logo.",
                ));
            }
            zip.start_file(format!("{number:02}-{name}.{}", format.extension()), file_options)
                .map_err(failed)?;
            zip.write_all(&file).map_err(failed)?;
        }
        yield_now().await;
    }
    let file = zip.finish().map_err(failed)?.into_inner();
    Ok(([(header::CONTENT_TYPE, "application/zip")], attachment(tag, "zip"), file).into_response())
}
