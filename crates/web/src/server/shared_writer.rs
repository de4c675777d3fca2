//! Writes to a TCP stream through a shared reference, so that the connection can peek at the stream
//! meanwhile to see whether the client has left.

use std::{
    io::{self, IoSlice},
    net::Shutdown,
    pin::Pin,
    task::{Context, Poll, ready},
};

use socket2::SockRef;
use tokio::{io::AsyncWrite, net::TcpStream};

use super::cork::Cork;

pub(super) struct SharedWriter<'a> {
    pub tcp: &'a TcpStream,
    pub cork: Option<&'a Cork<'a>>,
}

impl AsyncWrite for SharedWriter<'_> {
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
            ready!(self.tcp.poll_write_ready(cx))?;
            let written = match (self.cork, output) {
                (Some(cork), _) => cork.try_write(output),
                (None, [only]) => self.tcp.try_write(only),
                (None, several) => self.tcp.try_write_vectored(several),
            };
            if !written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                return Poll::Ready(written);
            }
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// TCP has no buffer in user space, so there is nothing to flush.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(SockRef::from(self.tcp).shutdown(Shutdown::Write))
    }
}
