//! Receives nginx's log over UDP, which keeps visitors' addresses off nginx's disk.

use std::{sync::Arc, time::Duration};

use hopwell_service::{Service, edge::EdgeHit};
use tokio::{net::UdpSocket, sync::mpsc, time::sleep};

use super::read_line;
use crate::Proxies;

const MAX_DATAGRAM_BYTES: usize = 65_536;
const MAX_QUEUED_LINES: usize = 65_536;
const BATCH_SIZE: usize = 3_000;
const BATCH_DELAY: Duration = Duration::from_millis(500);

/// Runs until `stop` completes, and then stores what has arrived. Only trusted proxies may send.
pub async fn receive_edge_log(
    socket: UdpSocket,
    service: Arc<Service>,
    proxies: Proxies,
    stop: impl Future<Output = ()>,
) {
    let (sender, lines) = mpsc::channel(MAX_QUEUED_LINES);
    let receiving = async {
        tokio::select! {
            () = receive(&socket, &service, &proxies, sender) => {}
            () = stop => {}
        }
    };
    tokio::join!(receiving, store(&service, lines));
}

async fn receive(
    socket: &UdpSocket,
    service: &Service,
    proxies: &Proxies,
    lines: mpsc::Sender<Option<EdgeHit>>,
) {
    let mut buffer = vec![0; MAX_DATAGRAM_BYTES];
    loop {
        let Ok((length, from)) = socket.recv_from(&mut buffer).await else { continue };
        let datagram = if proxies.peer(from.ip()).is_trusted { &buffer[..length] } else { &[] };
        let json = datagram.iter().position(|&byte| byte == b'{').map(|start| &datagram[start..]);
        let line = json.and_then(|json| read_line(service, json).ok());
        if line.is_none_or(|line| lines.try_send(line).is_err()) {
            service.edges.note_refused_lines(1);
        }
    }
}

async fn store(service: &Service, mut lines: mpsc::Receiver<Option<EdgeHit>>) {
    let mut batch = Vec::new();
    while let count @ 1.. = lines.recv_many(&mut batch, BATCH_SIZE).await {
        if service.edges.count(std::mem::take(&mut batch)).await.is_err() {
            service.edges.note_refused_lines(count);
        }
        if lines.len() < BATCH_SIZE && !lines.is_closed() {
            sleep(BATCH_DELAY).await;
        }
    }
}
