//! A simulated network between two regions, which is slow and can be partitioned.

use std::{net::SocketAddr, time::Duration};

use anyhow::Result;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::{mpsc, watch},
    time::{Instant, sleep_until},
};

pub const ONE_WAY: Duration = Duration::from_millis(40);

/// The routes close when this is dropped.
pub struct Wan {
    is_cut: watch::Sender<bool>,
}

impl Wan {
    pub fn new() -> Self {
        Self { is_cut: watch::Sender::new(false) }
    }

    /// Returns the address that the route listens at, which matters if `from` has port 0.
    pub async fn route(&self, from: SocketAddr, to: SocketAddr) -> Result<SocketAddr> {
        let (listener, mut is_cut) = (TcpListener::bind(from).await?, self.is_cut.subscribe());
        let address = listener.local_addr()?;
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    Ok((client, _)) = listener.accept() => {
                        tokio::spawn(carry(client, to, is_cut.clone()));
                    }
                    changed = is_cut.changed() => if changed.is_err() { return },
                }
            }
        });
        Ok(address)
    }

    /// Drops all traffic, including what is in flight, without telling either side.
    pub fn cut(&self) {
        self.is_cut.send_replace(true);
    }

    pub fn mend(&self) {
        self.is_cut.send_replace(false);
    }
}

async fn carry(mut client: TcpStream, to: SocketAddr, mut is_cut: watch::Receiver<bool>) {
    let Ok(mut server) = TcpStream::connect(to).await else { return };
    let _ = client.set_nodelay(true).and(server.set_nodelay(true));
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    tokio::select! {
        biased;
        _ = is_cut.wait_for(|&is_cut| is_cut) => {}
        () = delay(from_client, to_server) => return,
        () = delay(from_server, to_client) => return,
    }
    let _ = is_cut.wait_for(|&is_cut| !is_cut).await;
}

async fn delay(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) {
    let (sent, mut arriving) = mpsc::channel(4_096);
    let send = async move {
        let mut buffer = vec![0; 64 * 1_024];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            if sent.send((Instant::now() + ONE_WAY, buffer[..length].to_vec())).await.is_err() {
                return;
            }
        }
    };
    let deliver = async move {
        while let Some((due_at, bytes)) = arriving.recv().await {
            sleep_until(due_at).await;
            if to.write_all(&bytes).await.is_err() {
                return;
            }
        }
    };
    tokio::join!(send, deliver);
}
