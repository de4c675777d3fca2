//! The pages for links and their statistics.

mod campaigns;
mod drafts;
mod editing;
mod frame;
mod home;
mod notices;
mod privacy;
mod repeats;
mod search;
mod selection;
mod stats;

use crate::support::*;

async fn signed_in() -> (TestApp, Session) {
    let app = TestApp::start().await;
    let session = app.admin_session().await;
    (app, session)
}

fn move_to(session: &Session, zone: &str) {
    session.cookies.lock().unwrap().insert("hopwell_zone".into(), zone.into());
}

/// Returns every piece of a page between `start` and `end`, with its entities decoded.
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

/// The hidden fields of the last form on a page that has `text` in it.
fn form_with(page: &Answer, text: &str) -> Vec<(String, String)> {
    let forms = all_between(page, "<form", "</form>");
    let form = forms.iter().rposition(|form| form.contains(text));
    let form = page.text.split("<form").nth(1 + form.expect(text)).unwrap();
    let text = form.split("</form>").next().unwrap().to_owned();
    let form = Answer { status: 200, headers: Default::default(), text, json: Value::Null };
    let fields = all_between(&form, "<input type=\"hidden\" name=\"", "\">");
    let pair = |field: &String| field.split_once("\" value=\"").map(|(k, v)| (k.into(), v.into()));
    fields.iter().filter_map(pair).collect()
}

/// Sends a form as a browser would, with its hidden fields and what was typed.
async fn send(
    session: &Session,
    path: &str,
    form: &[(String, String)],
    typed: &[(&str, &str)],
) -> Answer {
    let hidden = form.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    session.post_only(path, &hidden.chain(typed.iter().copied()).collect::<Vec<_>>()).await
}

/// The page that a redirect leads to.
async fn follow(session: &Session, answer: Answer) -> Answer {
    session.get(answer.expect(303).header("location").strip_prefix("/-/").unwrap()).await
}

fn listed(page: &Answer) -> Vec<String> {
    all_between(page, "type=\"checkbox\" name=\"code\" value=\"", "\"")
}

/// The path of the next page, under the root.
fn next_page(page: &Answer) -> Option<String> {
    all_between(page, "rel=\"next\" href=\"/-/", "\"").pop()
}
