//! Reads a body within bounds of time and size.

use std::{io::Read, time::Duration};

use flate2::read::GzDecoder;
use hopwell_core::ports::{Download, ScanResult, SourceError, VirusScanner};
use tokio::time::{Instant, timeout, timeout_at};

const TIME_TO_READ: Duration = Duration::from_secs(5);
const TIME_TO_STREAM: Duration = Duration::from_secs(15);
const TIME_TO_CONNECT: Duration = Duration::from_secs(5);
const TIME_TO_SCAN: Duration = Duration::from_secs(60);
const MAX_SCANNED_BYTES: usize = 25 << 20;

/// Returns as much of the first `max_bytes` as arrives in time.
pub(super) async fn read(download: &mut Download, max_bytes: usize) -> Vec<u8> {
    let (mut start, deadline) = (Vec::new(), Instant::now() + TIME_TO_READ);
    while start.len() < max_bytes
        && let Ok(Ok(Some(chunk))) = timeout_at(deadline, download.body.chunk()).await
    {
        keep(&mut start, &chunk, max_bytes);
    }
    unpacked(download, start, max_bytes)
}

/// Like [`read`], and also streams the whole body to the scanner. A body that is cut short can have
/// a finding, but is never clean.
pub(super) async fn read_and_scan(
    download: &mut Download,
    max_bytes: usize,
    scanner: &dyn VirusScanner,
) -> (Vec<u8>, Result<ScanResult, SourceError>) {
    let late = |_| SourceError("no answer came in time".into());
    let mut scan = match timeout(TIME_TO_CONNECT, scanner.begin()).await.map_err(late).flatten() {
        Ok(scan) => scan,
        Err(error) => return (read(download, max_bytes).await, Err(error)),
    };
    let (mut start, mut sent, deadline) = (Vec::new(), 0, Instant::now() + TIME_TO_STREAM);
    let is_whole = loop {
        let chunk = match timeout_at(deadline, download.body.chunk()).await {
            Ok(Ok(Some(chunk))) => chunk,
            end => break matches!(end, Ok(Ok(None))),
        };
        keep(&mut start, &chunk, max_bytes);
        sent += chunk.len();
        if sent > MAX_SCANNED_BYTES || timeout(TIME_TO_SCAN, scan.write(&chunk)).await != Ok(true) {
            break false;
        }
    };
    let result = match timeout(TIME_TO_SCAN, scan.finish()).await.map_err(late).flatten() {
        Ok(ScanResult::Clean) if !is_whole => Ok(ScanResult::TooLarge),
        result => result,
    };
    (unpacked(download, start, max_bytes), result)
}

fn keep(start: &mut Vec<u8>, chunk: &[u8], max_bytes: usize) {
    start.extend_from_slice(&chunk[..chunk.len().min(max_bytes - start.len())]);
}

fn unpacked(download: &Download, start: Vec<u8>, max_bytes: usize) -> Vec<u8> {
    if !download.is_gzipped {
        return start;
    }
    let mut plain = Vec::new();
    // The start of a stream ends in an error, and what came before that is good.
    let _ = GzDecoder::new(&start[..]).take(max_bytes as u64).read_to_end(&mut plain);
    plain
}
