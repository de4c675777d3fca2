//! A fast path that answers plain requests for short links without hyper, whose header maps and
//! state machine cost a twentieth of a redirect's time.
//!
//! A connection stays here while each request is a complete HTTP/1.1 `GET` or `HEAD` for a short
//! link, with no body. At any other request, hyper takes over with that request still unread.

use std::{
    cell::RefCell,
    mem::MaybeUninit,
    time::{Duration, Instant, SystemTime},
};

use axum::http::Method;
use futures_util::{StreamExt, stream::FuturesUnordered};
use hopwell_core::is_our_route;
use hopwell_service::resolve::Redirect;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use tokio::{io::AsyncReadExt, time::sleep};
use tokio_util::sync::CancellationToken;

use super::{
    client::Peer,
    header_lines::{HeaderLines, ParsedHeaders},
    host,
    socket::{Socket, Transport},
};
use crate::{
    App,
    page::{write_header, write_status},
    redirect::{self, RedirectRequest},
};

const MAX_HEAD_BYTES: usize = 4_096;
const USUAL_RESPONSE_BYTES: usize = 512;
const MAX_HEADERS: usize = 48;
const NEED_HYPER: [&str; 4] = ["content-length", "transfer-encoding", "expect", "upgrade"];
const UNUSUAL: &AsciiSet =
    &CONTROLS.add(b'"').add(b'#').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`');

pub(super) enum End {
    /// The client has gone.
    Closed,
    /// The client has asked to close, or has been silent for too long.
    Finished,
    HandedOver,
}

pub(super) async fn serve(
    socket: &mut Socket<'_, impl Transport>,
    peer: Peer,
    app: &App,
    stopping: &CancellationToken,
) -> End {
    let (mut input, mut output) =
        (Vec::with_capacity(MAX_HEAD_BYTES), Vec::with_capacity(USUAL_RESPONSE_BYTES));
    let answered_at = Mutex::new(Instant::now());
    // `FuturesUnordered` polls the future only after it is woken, and not at every request.
    let mut ending = FuturesUnordered::from_iter([async {
        let silence = until_silent(&answered_at, app.limits.client_timeout);
        stopping.run_until_cancelled(silence).await.map_or(End::HandedOver, |()| End::Finished)
    }]);
    loop {
        if input.is_empty() {
            tokio::select! {
                biased;
                read = socket.read_buf(&mut input) => if !matches!(read, Ok(1..)) {
                    return End::Closed;
                },
                Some(end) = ending.next() => return end,
            }
        }
        output.clear();
        let Some(Answered { length, at, is_last }) = answer(&input, &mut output, peer, app).await
        else {
            socket.put_back(input);
            return End::HandedOver;
        };
        if socket.send(&output).await.is_err() {
            return End::Closed;
        }
        if is_last {
            return End::Finished;
        }
        input.drain(..length);
        *answered_at.lock() = at;
    }
}

async fn until_silent(answered_at: &Mutex<Instant>, time_limit: Duration) {
    let left = || time_limit.checked_sub(answered_at.lock().elapsed());
    while let Some(left) = left() {
        sleep(left).await;
    }
}

struct Answered {
    /// The length of the request.
    length: usize,
    at: Instant,
    is_last: bool,
}

/// Answers the first request in `input`. Returns `None` if hyper must handle it.
async fn answer(input: &[u8], output: &mut Vec<u8>, peer: Peer, app: &App) -> Option<Answered> {
    let mut lines = [const { MaybeUninit::uninit() }; MAX_HEADERS];
    let mut head = httparse::Request::new(&mut []);
    let parsed = head.parse_with_uninit_headers(input, &mut lines).ok()?;
    let httparse::Status::Complete(length) = parsed else { return None };
    let method = match head.method? {
        "GET" => Method::GET,
        "HEAD" => Method::HEAD,
        _ => return None,
    };
    let headers = ParsedHeaders::new(head.headers);
    let wants =
        |option: &[u8]| headers.lines("connection").all(|it| it.eq_ignore_ascii_case(option));
    let is_last = !wants(b"keep-alive");
    let is_plain = head.version == Some(1)
        && host::has_one_valid(&headers)
        && !NEED_HYPER.iter().any(|name| headers.has(name))
        // Closing with unread input would reset the connection, so that is left to hyper.
        && (!is_last || wants(b"close") && length == input.len());
    let (path, query) = path_and_query(head.path.filter(|_| is_plain)?)?;
    let custom_domain = app.custom_domain(&headers);
    let request = RedirectRequest {
        code: app.relative(custom_domain.as_deref(), path).filter(|rest| !is_our_route(rest))?,
        custom_domain,
        query,
        headers: &headers,
        client: app.proxies.client(peer, &headers),
        intent: redirect::intent(&method, &headers),
    };
    let (outcome, now) = app.visit(&request).await;
    DATE.with_borrow_mut(|date| match outcome {
        Ok(redirect) => {
            write_redirect(output, app, &redirect, &headers, date.at(now), method == Method::GET);
        }
        Err(page) => page.write(output, date.at(now), method == Method::GET),
    });
    if is_last {
        let status_end = output.iter().take_while(|byte| **byte != b'\r').count();
        output.splice(status_end..status_end, *b"\r\nconnection: close");
    }
    Some(Answered { length, at: now, is_last })
}

/// Splits a request target. Returns `None` if it has an unusual character, which hyper must judge.
fn path_and_query(target: &str) -> Option<(&str, &str)> {
    let is_usual = utf8_percent_encode(target, UNUSUAL).next() == Some(target);
    let path_length = target.bytes().position(|byte| byte == b'?').unwrap_or(target.len());
    (target.starts_with('/') && is_usual)
        .then(|| (&target[..path_length], target.get(path_length + 1..).unwrap_or_default()))
}

fn write_redirect(
    output: &mut Vec<u8>,
    app: &App,
    redirect: &Redirect,
    request: &ParsedHeaders,
    date: (&str, &[u8]),
    with_body: bool,
) {
    write_status(output, redirect::status(redirect));
    write_header(output, ("location", redirect.location.as_bytes()));
    redirect::policies(&app.service, redirect, request.has("origin"), |name, value| {
        write_header(output, (name, value.as_bytes()));
    });
    if with_body {
        write_header(output, ("content-length", b"0"));
    }
    write_header(output, date);
    output.extend_from_slice(b"\r\n\r\n");
}

/// Caches the `Date` header until the second changes.
#[derive(Default)]
struct DateHeader {
    value: String,
    next_second: Option<Instant>,
}

thread_local! {
    static DATE: RefCell<DateHeader> = RefCell::default();
}

impl DateHeader {
    fn at(&mut self, now: Instant) -> (&str, &[u8]) {
        if self.next_second.is_none_or(|next| next <= now) {
            let time = SystemTime::now().max(SystemTime::UNIX_EPOCH);
            let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            let left = Duration::from_secs(since_epoch.as_secs() + 1) - since_epoch;
            self.value = httpdate::fmt_http_date(time);
            self.next_second = Some(now + left);
        }
        ("date", self.value.as_bytes())
    }
}
