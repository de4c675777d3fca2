//! A connection's stream, with a write timeout and with its buffers charged to the connection.
//!
//! hyper answers a request that it cannot parse with an empty body, and has no hook to change that.
//! It writes that answer when no request is in progress, so the socket discards whatever is written
//! then. The connection sends a page instead, chosen by hyper's error.

mod exchange;

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
pub(super) use exchange::Exchange;
use exchange::Phase;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio_io_timeout::TimeoutWriter;

use super::admission::{Charge, Slot};

pub(super) const MAX_HEAD_BYTES: usize = 64 * 1024;
/// Buffers up to this size are covered by every connection's base charge. Larger ones never shrink.
const USUAL_HEAD_BYTES: usize = 4 * 1024;

/// A TCP stream, or anything layered on one.
pub(super) trait Transport: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Transport for T {}

pub(super) struct Socket<'a, T> {
    stream: Pin<Box<TimeoutWriter<T>>>,
    slot: &'a Slot,
    read_buffer: Charge,
    write_buffer: Charge,
    unread: Bytes,
    pub exchange: Arc<Exchange>,
    /// Whether hyper's own answer to a malformed request was discarded, so that one is still owed.
    pub owes_answer: bool,
}

impl<'a, T: Transport> Socket<'a, T> {
    pub fn new(stream: T, slot: &'a Arc<Slot>, write_timeout: Duration) -> Self {
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(write_timeout));
        Self {
            stream: Box::pin(stream),
            slot,
            read_buffer: slot.charge(0),
            write_buffer: slot.charge(0),
            unread: Bytes::new(),
            exchange: Arc::default(),
            owes_answer: false,
        }
    }

    /// Sends a whole response that was built without hyper.
    pub async fn send(&mut self, response: &[u8]) -> io::Result<()> {
        self.note_response(response.len());
        self.stream.write_all(response).await?;
        self.stream.flush().await
    }

    /// Makes the next reads return `input` first.
    pub fn put_back(&mut self, input: Vec<u8>) {
        self.unread = input.into();
    }

    /// `buffered` is how many of the response's bytes were copied into the connection's buffer.
    fn note_response(&mut self, buffered: usize) {
        self.slot.note_write();
        if buffered > USUAL_HEAD_BYTES {
            self.write_buffer.raise_to(2 * buffered);
        }
    }
}

impl<T: Transport> AsyncWrite for Socket<'_, T> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        output: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(output)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        output: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let phase = self.exchange.phase();
        if let Phase::Idle = phase {
            self.owes_answer = true;
            return Poll::Ready(Ok(output.iter().map(|slice| slice.len()).sum()));
        }
        let written = ready!(self.stream.as_mut().poll_write_vectored(cx, output));
        // A `100 Continue` is written earlier, and leaves the request unanswered.
        if let Phase::Responding { head_bytes, .. } = phase {
            self.note_response(head_bytes);
        }
        Poll::Ready(written)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.exchange.note_flush();
        self.stream.as_mut().poll_flush(cx)
    }

    /// Only flushes. The stream's owner closes it, and may send an error page first.
    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

impl<T: Transport> AsyncRead for Socket<'_, T> {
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
        ready!(self.stream.as_mut().poll_read(cx, input))?;
        let request = self.slot.note_read(input.filled().len() - before);
        if request > USUAL_HEAD_BYTES {
            // hyper doubles its buffer ahead of the input.
            self.read_buffer.raise_to(2 * request.min(MAX_HEAD_BYTES).next_power_of_two());
        }
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests;
