//! The stream as hyper sees it.
//!
//! hyper answers a request that it cannot parse by itself, with an empty body, and has no hook for
//! that. The socket holds such an answer back, so that a page can name the cause instead.
//!
//! It also charges the connection for the buffers of large requests, which never shrink.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::http::StatusCode;
use bytes::Bytes;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::{TcpStream, tcp::ReadHalf},
};
use tokio_io_timeout::TimeoutWriter;

use crate::admission::{Charge, Slot};

pub(crate) const MAX_HEAD: usize = 64 * 1024;
/// Up to this size, buffers are part of what every connection is charged.
const USUAL_HEAD: usize = 4 * 1024;

pub(crate) struct Socket<'a> {
    reader: ReadHalf<'a>,
    writer: Pin<Box<TimeoutWriter<Writer<'a>>>>,
    slot: &'a Slot,
    read_buffer: Charge,
    write_buffer: Charge,
    unread: Bytes,
    /// The status of the answer that was held back.
    pub withheld: Option<StatusCode>,
}

impl<'a> Socket<'a> {
    pub fn new(
        reader: ReadHalf<'a>,
        stream: &'a TcpStream,
        slot: &'a Arc<Slot>,
        write_timeout: Duration,
    ) -> Self {
        let _ = stream.set_nodelay(true);
        let mut writer = TimeoutWriter::new(Writer(stream));
        writer.set_timeout(Some(write_timeout));
        Self {
            reader,
            writer: Box::pin(writer),
            slot,
            read_buffer: slot.charge(0),
            write_buffer: slot.charge(0),
            unread: Bytes::new(),
            withheld: None,
        }
    }

    pub fn stream(&self) -> &'a TcpStream {
        self.writer.get_ref().0
    }

    /// For an answer that is not hyper's.
    pub async fn send(&mut self, answer: &[u8]) -> io::Result<()> {
        self.note_answer(answer);
        self.writer.write_all(answer).await
    }

    /// The next reads give this first.
    pub fn put_back(&mut self, input: Vec<u8>) {
        self.unread = input.into();
    }

    /// `buffered` is the part of an answer that was copied into a buffer of the connection's.
    fn note_answer(&mut self, buffered: &[u8]) {
        self.slot.note_write();
        if buffered.len() > USUAL_HEAD {
            self.write_buffer.raise_to(2 * buffered.len());
        }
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
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        output: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(output)])
    }

    /// hyper gives a head as a slice of its own.
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        output: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let first: &[u8] = output.first().map_or(&[], |first| first);
        if let Some(status) = bare_refusal(first) {
            self.withheld = Some(status);
            return Poll::Ready(Ok(first.len()));
        }
        let written = ready!(self.writer.as_mut().poll_write_vectored(cx, output));
        if !first.starts_with(b"HTTP/1.1 100 ") {
            self.note_answer(if first.starts_with(b"HTTP/1.") { first } else { &[] });
        }
        Poll::Ready(written)
    }

    fn is_write_vectored(&self) -> bool {
        true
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
        if !self.unread.is_empty() {
            let length = self.unread.len().min(input.remaining());
            input.put_slice(&self.unread.split_to(length));
            return Poll::Ready(Ok(()));
        }
        let before = input.filled().len();
        ready!(Pin::new(&mut self.reader).poll_read(cx, input))?;
        let request = self.slot.note_read(input.filled().len() - before);
        if request > USUAL_HEAD {
            // hyper doubles its buffer ahead of the input.
            self.read_buffer.raise_to(2 * request.min(MAX_HEAD).next_power_of_two());
        }
        Poll::Ready(Ok(()))
    }
}

/// It writes through a shared reference, so that the connection can watch the stream meanwhile.
struct Writer<'a>(&'a TcpStream);

impl AsyncWrite for Writer<'_> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        output: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(output)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        output: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        loop {
            ready!(self.0.poll_write_ready(cx))?;
            let written = match output {
                [only] => self.0.try_write(only),
                several => self.0.try_write_vectored(several),
            };
            if !written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                return Poll::Ready(written);
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
