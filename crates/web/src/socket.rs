//! The stream as hyper sees it.
//!
//! hyper answers a request that it cannot parse by itself, with an empty body, and has no hook for
//! that. The socket holds such an answer back, so that a page can name the cause instead.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use axum::http::StatusCode;
use bytes::Bytes;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::TcpStream,
};
use tokio_io_timeout::TimeoutWriter;

pub(crate) struct Socket<'a> {
    stream: Pin<Box<TimeoutWriter<&'a mut TcpStream>>>,
    unread: Bytes,
    /// The status of the answer that was held back.
    pub withheld: Option<StatusCode>,
}

impl<'a> Socket<'a> {
    pub fn new(stream: &'a mut TcpStream, write_timeout: Duration) -> Self {
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(write_timeout));
        Self { stream: Box::pin(stream), unread: Bytes::new(), withheld: None }
    }

    /// For an answer that is not hyper's.
    pub async fn send(&mut self, answer: &[u8]) -> io::Result<()> {
        self.stream.write_all(answer).await
    }

    /// The next reads give this first.
    pub fn put_back(&mut self, input: Vec<u8>) {
        self.unread = input.into();
    }
}

/// Every refusal of ours has a content type.
fn bare_refusal(output: &[u8]) -> Option<StatusCode> {
    let status = output.strip_prefix(b"HTTP/1.1 ")?.get(..3).filter(|status| status[0] == b'4')?;
    let text = str::from_utf8(output).ok()?;
    let is_bare = text.ends_with("\r\n\r\n") && !text.contains("\r\ncontent-type:");
    StatusCode::from_bytes(status).ok().filter(|_| is_bare)
}

impl AsyncWrite for Socket<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        output: &[u8],
    ) -> Poll<io::Result<usize>> {
        if let Some(status) = bare_refusal(output) {
            self.withheld = Some(status);
            return Poll::Ready(Ok(output.len()));
        }
        self.stream.as_mut().poll_write(cx, output)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// The stream's owner closes it, and may have a last word first.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl AsyncRead for Socket<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        input: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.unread.is_empty() {
            return self.stream.as_mut().poll_read(cx, input);
        }
        let length = self.unread.len().min(input.remaining());
        input.put_slice(&self.unread.split_to(length));
        Poll::Ready(Ok(()))
    }
}
