//! What the load generators share with `cargo xtask`: a browser's headers, and reading a response.

use std::io::{Error, ErrorKind, Result};

use tokio::io::{AsyncRead, AsyncReadExt};

pub const BROWSER_HEADERS: &str = "\
    Host: localhost\r\n\
    Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8\r\n\
    Accept-Language: en-GB,en;q=0.9\r\n\
    Accept-Encoding: gzip, deflate, br, zstd\r\n\
    Upgrade-Insecure-Requests: 1\r\n\
    Sec-Fetch-Dest: document\r\n\
    Sec-Fetch-Mode: navigate\r\n\
    Sec-Fetch-Site: cross-site\r\n";

pub struct Reply {
    pub status: u16,
    pub location: String,
    pub is_last: bool,
}

pub async fn read_reply(stream: &mut (impl AsyncRead + Unpin)) -> Result<Reply> {
    let mut input = Vec::with_capacity(2_048);
    loop {
        if stream.read_buf(&mut input).await? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if let Some(reply) = whole_reply(&input).map_err(Error::other)? {
            return Ok(reply);
        }
    }
}

pub fn whole_reply(input: &[u8]) -> std::result::Result<Option<Reply>, httparse::Error> {
    let mut lines = [httparse::EMPTY_HEADER; 24];
    let mut head = httparse::Response::new(&mut lines);
    let httparse::Status::Complete(head_length) = head.parse(input)? else { return Ok(None) };
    let header = |name: &str| {
        let line = head.headers.iter().find(|line| line.name.eq_ignore_ascii_case(name));
        String::from_utf8_lossy(line.map_or(&[], |line| line.value))
    };
    let is_whole = input.len() >= head_length + header("content-length").parse().unwrap_or(0);
    Ok(is_whole.then(|| Reply {
        status: head.code.unwrap_or_default(),
        location: header("location").into(),
        is_last: header("connection") == "close",
    }))
}
