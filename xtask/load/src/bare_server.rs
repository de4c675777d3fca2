//! The least that a server on Tokio can do: one read and one write for each request.

use std::{io, net::SocketAddr};

use anyhow::Result;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

const ANSWER: &[u8] = b"HTTP/1.1 302 Found\r\n\
    location: https://www.example.com/articles/0/a-typical-title?utm_source=news\r\n\
    cache-control: private, no-store, max-age=0\r\ncontent-length: 0\r\n\r\n";

pub async fn run(address: SocketAddr) -> Result<()> {
    let listener = TcpListener::bind(address).await?;
    loop {
        tokio::spawn(answer(listener.accept().await?.0));
    }
}

/// On loopback, each request arrives whole.
async fn answer(mut stream: TcpStream) -> io::Result<()> {
    let mut input = [0; 4_096];
    while stream.read(&mut input).await? > 0 {
        stream.write_all(ANSWER).await?;
    }
    Ok(())
}
