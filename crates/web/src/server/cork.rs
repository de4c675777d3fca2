//! Joins the small writes of a TLS connection into one packet.
//!
//! A session ticket, HTTP/2's settings and a response are each written and flushed alone, and a
//! packet costs far more than a system call. So the kernel holds them until the task has to wait.

use std::{
    future::poll_fn,
    io::{self, IoSlice},
    pin::Pin,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use socket2::SockRef;
use tokio::{io::Interest, net::TcpStream};

#[cfg(target_os = "linux")]
const MORE_FOLLOWS: i32 = libc::MSG_MORE | libc::MSG_NOSIGNAL;
#[cfg(not(target_os = "linux"))]
const MORE_FOLLOWS: i32 = 0;

pub(super) struct Cork<'a> {
    tcp: &'a TcpStream,
    holds_output: AtomicBool,
}

impl<'a> Cork<'a> {
    pub fn new(tcp: &'a TcpStream) -> Self {
        Self { tcp, holds_output: false.into() }
    }

    /// Only the work in [`Self::around`] may call this.
    pub fn try_write(&self, output: &[IoSlice<'_>]) -> io::Result<usize> {
        self.holds_output.store(true, Relaxed);
        let send = || SockRef::from(self.tcp).send_vectored_with_flags(output, MORE_FOLLOWS);
        self.tcp.try_io(Interest::WRITABLE, send)
    }

    /// Runs the work, and sends what it has written whenever it waits or ends.
    pub async fn around(&self, mut work: Pin<Box<impl Future<Output = ()>>>) {
        let poll_and_send = poll_fn(|cx| {
            let progress = work.as_mut().poll(cx);
            if self.holds_output.swap(false, Relaxed) {
                // Setting this option sends what is held back, as tcp(7) documents.
                let _ = self.tcp.set_nodelay(true);
            }
            progress
        });
        poll_and_send.await
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::{io::Read, net::TcpListener};

    use tokio::task::yield_now;

    use super::*;

    #[tokio::test]
    async fn writes_are_held_back_until_the_work_waits_or_ends() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tcp = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let (client, _) = listener.accept().unwrap();
        client.set_nonblocking(true).unwrap();
        let arrived = || {
            let mut input = Vec::new();
            assert_eq!(
                (&client).read_to_end(&mut input).unwrap_err().kind(),
                io::ErrorKind::WouldBlock
            );
            String::from_utf8(input).unwrap()
        };
        tcp.set_nodelay(true).unwrap();
        let cork = Cork::new(&tcp);
        let write = |text: &str| cork.try_write(&[IoSlice::new(text.as_bytes())]).unwrap();
        let work = async {
            write("ticket, ");
            write("settings");
            assert_eq!(arrived(), "");
            yield_now().await;
            assert_eq!(arrived(), "ticket, settings");
            write("response");
        };
        cork.around(Box::pin(work)).await;
        assert_eq!(arrived(), "response");
    }
}
