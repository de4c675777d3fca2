//! Plain requests for short links, answered without hyper, whose header maps and state machine
//! took a twentieth of a redirect's time.
//!
//! A connection stays here for as long as each request is a whole `GET` or `HEAD` for a short link,
//! in HTTP/1.1 and with no body. At any other, hyper gets the connection with that request unread.

use std::{mem::MaybeUninit, pin::pin, time::SystemTime};

use axum::http::{
    HeaderName, Method, Uri,
    header::{CONNECTION, CONTENT_LENGTH, EXPECT, TRANSFER_ENCODING, UPGRADE},
};
use hopwell_core::is_our_route;
use hopwell_service::resolve::Redirect;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use crate::{
    App,
    client::Peer,
    header_lines::HeaderLines,
    redirect::{self, Asked},
    socket::Socket,
};

const LARGEST_HEAD: usize = 4_096;
const MOST_HEADERS: usize = 48;
static NEED_HYPER: [HeaderName; 4] = [CONTENT_LENGTH, TRANSFER_ENCODING, EXPECT, UPGRADE];

#[derive(PartialEq)]
pub(crate) enum End {
    /// The client has gone, or has been silent for too long.
    Closed,
    HandedOver,
}

pub(crate) async fn serve(
    socket: &mut Socket<'_>,
    peer: Peer,
    app: &App,
    stopping: &CancellationToken,
) -> End {
    let (mut input, mut output) = (Vec::with_capacity(LARGEST_HEAD), Vec::new());
    let (mut date, patience) = (DateHeader::default(), app.limits.client_timeout);
    let (mut stopped, mut silence) = (pin!(stopping.cancelled()), pin!(sleep(patience)));
    loop {
        if input.is_empty() {
            tokio::select! {
                biased;
                () = &mut stopped => return End::HandedOver,
                read = socket.read_buf(&mut input) => if !matches!(read, Ok(1..)) {
                    return End::Closed;
                },
                () = &mut silence => return End::Closed,
            }
        }
        output.clear();
        let Some(length) = answer(&input, &mut output, date.now(), peer, app).await else {
            socket.put_back(input);
            return End::HandedOver;
        };
        if socket.write_all(&output).await.is_err() {
            return End::Closed;
        }
        input.drain(..length);
        silence.as_mut().reset(Instant::now() + patience);
    }
}

/// Gives the length of the first request, if it was a plain one.
async fn answer(
    input: &[u8],
    output: &mut Vec<u8>,
    date: &str,
    peer: Peer,
    app: &App,
) -> Option<usize> {
    let mut lines = [const { MaybeUninit::uninit() }; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut []);
    let parsed = request.parse_with_uninit_headers(input, &mut lines).ok()?;
    let httparse::Status::Complete(length) = parsed else { return None };
    let method = match request.method? {
        "GET" => Method::GET,
        "HEAD" => Method::HEAD,
        _ => return None,
    };
    let is_plain = request.version == Some(1)
        && !NEED_HYPER.iter().any(|name| request.has(name))
        && request.lines(&CONNECTION).all(|value| value.eq_ignore_ascii_case(b"keep-alive"));
    let target = Uri::try_from(request.path.filter(|_| is_plain)?).ok()?;
    let site = app.site(&request);
    let asked = Asked {
        code: app.relative(site.as_deref(), target.path()).filter(|rest| !is_our_route(rest))?,
        site,
        query: target.query().unwrap_or_default(),
        headers: &request,
        client: app.proxies.client(peer, &request),
        manner: redirect::manner(&method, &request),
    };
    match app.visit(&asked).await {
        Ok(redirect) => write_redirect(output, app, &redirect, date, method == Method::GET),
        Err(page) => page.write(output, date, method == Method::GET),
    }
    Some(length)
}

fn write_redirect(
    output: &mut Vec<u8>,
    app: &App,
    redirect: &Redirect,
    date: &str,
    with_body: bool,
) {
    let mut write = |parts: &[&[u8]]| parts.iter().for_each(|part| output.extend_from_slice(part));
    let status = redirect::status(redirect);
    let reason = status.canonical_reason().unwrap_or_default();
    write(&[b"HTTP/1.1 ", status.as_str().as_bytes(), b" ", reason.as_bytes()]);
    write(&[b"\r\nlocation: ", redirect.location.as_bytes()]);
    redirect::caching(&app.service, redirect, |name, value| {
        write(&[b"\r\n", name.as_str().as_bytes(), b": ", value.as_bytes()]);
    });
    let length: &[u8] = if with_body { b"\r\ncontent-length: 0\r\n" } else { b"\r\n" };
    write(&[length, date.as_bytes(), b"\r\n\r\n"]);
}

/// Written anew only when the second has changed.
#[derive(Default)]
struct DateHeader {
    second: u64,
    line: String,
}

impl DateHeader {
    fn now(&mut self) -> &str {
        let now = SystemTime::now().max(SystemTime::UNIX_EPOCH);
        let second = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
        if second != self.second || self.line.is_empty() {
            *self = Self { second, line: format!("date: {}", httpdate::HttpDate::from(now)) };
        }
        &self.line
    }
}
