//! Callers who try to exhaust shared resources.

// Only Linux has every address of 127.0.0.0/8.
#[cfg(target_os = "linux")]
mod connections;
mod rates;
mod work;

use std::net::{IpAddr, SocketAddr};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
};

use crate::support::*;

const LOCAL: [u8; 4] = [127, 0, 0, 1];

fn behind_a_proxy(setup: &mut Setup) {
    setup.proxies.trusted.push("127.0.0.1/32".parse().unwrap());
}

/// Sends `text` on a connection that can take only a little of the answer unread.
async fn send_from(app: &TestApp, from: [u8; 4], text: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(16 * 1024).unwrap();
    socket.bind(SocketAddr::new(IpAddr::from(from), 0)).unwrap();
    let mut stream = socket.connect(app.address).await.unwrap();
    let _evicted_meanwhile = stream.write_all(text.as_bytes()).await;
    stream
}

async fn next_head(stream: &mut TcpStream) -> String {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap());
    }
    String::from_utf8(head).unwrap()
}

/// The fields of a link of about 240 KB.
fn large_link(variant: usize) -> Value {
    let url = format!("{URL}{variant}/{}", "a".repeat(16_000));
    json!({ "rules": vec![json!({ "language": ["de"], "long_url": url }); 15] })
}

fn shed(reason: &str) -> String {
    format!("hopwell_shed_total{{reason=\"{reason}\"}}")
}
