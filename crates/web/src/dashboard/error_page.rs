//! Error pages. A handler returns a [`Problem`], as in the API, and it is rendered as HTML here.

use askama::Template;
use axum::{
    extract::State,
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};

use super::{Frame, home::deletion, html};
use crate::problem::{DamagedKey, Detail, Problem};

#[derive(Template)]
#[template(path = "dashboard/error.html")]
pub(super) struct ErrorPage {
    frame: Frame,
    heading: &'static str,
    detail: String,
    /// An extra button's label, and its path relative to the dashboard's root.
    action: Option<(&'static str, String)>,
}

impl ErrorPage {
    pub fn new(frame: Frame, heading: &'static str, detail: impl Into<String>) -> Self {
        Self { frame, heading, detail: detail.into(), action: None }
    }

    pub fn back_to(self, form: &Parts) -> Self {
        let path = form.uri.path().strip_prefix("/-").unwrap_or("/");
        Self { action: Some(("Back to the page", path.to_owned())), ..self }
    }

    /// Splits the message at backticks, and says of each piece whether it is code.
    fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        self.detail.split('`').zip([false, true].into_iter().cycle())
    }
}

pub(super) async fn render_problem(State(root): State<String>, mut response: Response) -> Response {
    let Some(Detail(detail)) = response.extensions_mut().remove() else { return response };
    let (mut head, _) = response.into_parts();
    head.headers.remove(header::CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    let mut page = ErrorPage::new(Frame::at(root), heading(head.status), detail);
    if let Some(DamagedKey(key)) = head.extensions.remove() {
        head.headers.remove(header::RETRY_AFTER);
        page.heading = "This link is damaged";
        page.action = Some(("Delete this link", deletion::path_for(&key)));
    }
    (head, html(&page)).into_response()
}

/// Leaves a problem as JSON, for a request from a script.
pub(super) async fn for_script<T: IntoResponse>(
    answer: impl Future<Output = Result<T, Problem>>,
) -> Response {
    let mut response = answer.await.into_response();
    response.extensions_mut().remove::<Detail>();
    response
}

pub(super) async fn no_such_page() -> Problem {
    let detail = "The dashboard has no page at this address.";
    Problem::new(StatusCode::NOT_FOUND, "not_found", detail)
}

fn heading(status: StatusCode) -> &'static str {
    match status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::GONE => "No longer here",
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
            "Please try again in a moment"
        }
        _ => "That did not work",
    }
}
