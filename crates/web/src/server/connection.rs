//! Serves one connection, and closes it with an error page where the client needs one.

use std::{sync::Arc, time::Duration};

use tokio::{
    io::{self, AsyncWriteExt},
    net::TcpStream,
    sync::Semaphore,
    time::timeout,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::{
    admission::{ConnectionLimit, Slot},
    client::Peer,
    cork::Cork,
    http1,
    shared_writer::SharedWriter,
    socket::Transport,
    tls,
};
use crate::{
    App,
    page::{self, Page},
};

pub(super) const MAX_LINGER: Duration = Duration::from_secs(2);

/// What each protocol needs to know of its connection.
#[derive(Clone, Copy)]
pub(super) struct Connection<'a> {
    pub tcp: &'a TcpStream,
    pub peer: Peer,
    pub slot: &'a Arc<Slot>,
    pub app: &'a Arc<App>,
    pub stopping: &'a CancellationToken,
}

pub(super) async fn serve(
    stream: &mut TcpStream,
    tls: Option<&TlsAcceptor>,
    peer: Peer,
    slot: &Arc<Slot>,
    app: &Arc<App>,
    stopping: &CancellationToken,
) {
    let (reader, writer) = stream.split();
    let (tcp, cork) = (writer.as_ref(), Cork::new(writer.as_ref()));
    let connection = Connection { tcp, peer, slot, app, stopping };
    let stream = io::join(reader, SharedWriter { tcp, cork: tls.and(Some(&cork)) });
    match tls {
        // The future is boxed, so that its size does not slow down plain connections.
        Some(acceptor) => cork.around(Box::pin(tls::serve(acceptor, stream, connection))).await,
        None => http1::serve(stream, connection).await,
    }
}

pub(super) async fn refuse(stream: &mut TcpStream, limit: ConnectionLimit, permits: &Semaphore) {
    let page: &Page = match limit {
        ConnectionLimit::PerAddress => &page::TOO_MANY_CONNECTIONS,
        ConnectionLimit::Total => &page::BUSY,
        ConnectionLimit::Memory => &page::OUT_OF_BUFFERS,
    };
    match permits.try_acquire() {
        Ok(_place) => close(stream, Some(page)).await,
        Err(_) => _ = stream.try_write(&page.closing_response()),
    }
}

/// Sends the page, and drains the input for a moment. Closing with unread input would reset the
/// connection, and the client would lose the response.
pub(super) async fn close(mut stream: impl Transport + Unpin, refusal: Option<&Page>) {
    let linger = async {
        if let Some(page) = refusal {
            stream.write_all(&page.closing_response()).await?;
        }
        stream.shutdown().await?;
        io::copy(&mut stream, &mut io::sink()).await
    };
    let _ = timeout(MAX_LINGER, linger).await;
}
