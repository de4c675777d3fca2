//! A client for clamd's `INSTREAM` command.
//!
//! This crate is internal: its interface may change in any release.

use std::{io, path::PathBuf, str::FromStr};

use async_trait::async_trait;
use hopwell_core::{
    InvalidValue,
    ports::{ScanResult, SourceError, VirusScan, VirusScanner},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpStream,
};

const MAX_REPLY_BYTES: u64 = 1_000;
const MAX_CHUNK_BYTES: usize = 64 * 1_024;

#[derive(Debug, Clone)]
pub enum Clamd {
    /// Holds `HOST:PORT`.
    Tcp(String),
    Socket(PathBuf),
}

impl FromStr for Clamd {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let has_port = |it: &str| {
            it.rsplit_once(':').is_some_and(|it| !it.0.is_empty() && it.1.parse::<u16>().is_ok())
        };
        match text.strip_prefix("tcp://").map(|address| address.trim_end_matches('/')) {
            Some(address) if has_port(address) => Ok(Self::Tcp(address.into())),
            None if text.contains('/') && !text.contains("://") => Ok(Self::Socket(text.into())),
            _ => Err(InvalidValue::new("give tcp://HOST:PORT, or the path of clamd's socket")),
        }
    }
}

trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

impl Clamd {
    async fn connect(&self) -> io::Result<Box<dyn Connection>> {
        Ok(match self {
            Self::Tcp(address) => Box::new(TcpStream::connect(address).await?),
            #[cfg(unix)]
            Self::Socket(path) => Box::new(tokio::net::UnixStream::connect(path).await?),
            #[cfg(not(unix))]
            Self::Socket(_) => return Err(io::ErrorKind::Unsupported.into()),
        })
    }
}

#[async_trait]
impl VirusScanner for Clamd {
    async fn begin(&self) -> Result<Box<dyn VirusScan>, SourceError> {
        let mut connection = self.connect().await.map_err(failure)?;
        // The `z` asks for a reply that ends in a zero byte.
        connection.write_all(b"zINSTREAM\0").await.map_err(failure)?;
        Ok(Box::new(Stream(connection)))
    }
}

struct Stream(Box<dyn Connection>);

#[async_trait]
impl VirusScan for Stream {
    async fn write(&mut self, bytes: &[u8]) -> bool {
        for chunk in bytes.chunks(MAX_CHUNK_BYTES) {
            let framed = [&(chunk.len() as u32).to_be_bytes(), chunk].concat();
            if self.0.write_all(&framed).await.is_err() {
                return false;
            }
        }
        true
    }

    async fn finish(mut self: Box<Self>) -> Result<ScanResult, SourceError> {
        // Past its `StreamMaxLength`, clamd has already replied and closed the connection.
        let _ = self.0.write_all(&[0; 4]).await;
        let mut reply = Vec::new();
        BufReader::new(self.0.take(MAX_REPLY_BYTES))
            .read_until(0, &mut reply)
            .await
            .map_err(failure)?;
        let reply = String::from_utf8_lossy(&reply).replace(char::is_control, "");
        let verdict = reply.strip_prefix("stream: ").unwrap_or(&reply);
        match verdict.strip_suffix(" FOUND") {
            // With `AlertExceedsMax`, clamd reports its own limits as findings.
            Some(name) if name.starts_with("Heuristics.Limits.Exceeded") => {
                Ok(ScanResult::TooLarge)
            }
            Some(name) => Ok(ScanResult::Found(name.into())),
            None if verdict == "OK" => Ok(ScanResult::Clean),
            None if verdict.starts_with("INSTREAM size limit exceeded") => Ok(ScanResult::TooLarge),
            None => Err(SourceError(format!("clamd answered {reply:?}"))),
        }
    }
}

fn failure(error: io::Error) -> SourceError {
    SourceError(format!("cannot talk to clamd: {error}"))
}
