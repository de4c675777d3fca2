//! The pages for links and their reports.

mod campaigns;
mod editing;
mod frame;
mod home;
mod privacy;
mod reports;
mod selection;

use crate::support::*;

async fn signed_in() -> (TestApp, Session) {
    let app = TestApp::start().await;
    let session = app.admin_session().await;
    (app, session)
}

fn move_to(session: &Session, zone: &str) {
    session.cookies.lock().unwrap().insert("hopwell_zone".into(), zone.into());
}

/// Every piece of a page between `start` and `end`, with its entities read.
fn all_between(page: &Answer, start: &str, end: &str) -> Vec<String> {
    let entities =
        [("&#34;", "\""), ("&#39;", "'"), ("&#60;", "<"), ("&#62;", ">"), ("&#38;", "&")];
    let read =
        |html: &str| entities.iter().fold(html.to_owned(), |text, (e, c)| text.replace(e, c));
    page.text.split(start).skip(1).map(|rest| read(rest.split(end).next().unwrap())).collect()
}

fn hidden(page: &Answer, name: &str) -> String {
    all_between(page, &format!("name=\"{name}\" value=\""), "\"").remove(0)
}

fn listed(page: &Answer) -> Vec<String> {
    all_between(page, "type=\"checkbox\" name=\"code\" value=\"", "\"")
}

/// The path of the next page, under the root.
fn next_page(page: &Answer) -> Option<String> {
    all_between(page, "rel=\"next\" href=\"/-/", "\"").pop()
}
