//! A web site on loopback whose pages a test writes, for the watchdog to fetch.

use std::{collections::HashMap, io, net::SocketAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    time::sleep,
};

/// It answers 404 for each path that has no page, and runs until the runtime ends.
#[derive(Clone)]
pub struct Site {
    pub address: SocketAddr,
    pages: Arc<Mutex<HashMap<String, Page>>>,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

#[derive(Clone)]
enum Page {
    Silent,
    /// With a pause, the body is repeated for ever.
    Answer {
        head: String,
        body: Arc<[u8]>,
        pause: Option<Duration>,
    },
}

impl Site {
    pub async fn start() -> Self {
        Self::at("127.0.0.1").await
    }

    pub async fn at(loopback: &str) -> Self {
        let listener = TcpListener::bind((loopback, 0)).await.unwrap();
        let (pages, requests) = Default::default();
        let site = Self { address: listener.local_addr().unwrap(), pages, requests };
        let serving = site.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serving.clone().answer(stream));
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Returns a path's URL under a name that the test's resolver must know.
    pub fn url_on(&self, name: &str, path: &str) -> String {
        format!("http://{name}:{}{path}", self.address.port())
    }

    /// Sets a page, and returns its URL. `header` is one more header line, or empty.
    pub fn put(&self, path: &str, status: u16, header: &str, body: impl AsRef<[u8]>) -> String {
        self.set(
            path,
            Page::Answer { head: head(status, header), body: body.as_ref().into(), pause: None },
        )
    }

    pub fn html(&self, path: &str, html: &str) -> String {
        self.put(path, 200, "", html)
    }

    pub fn redirect(&self, path: &str, to: &str) -> String {
        self.put(path, 302, &format!("location: {to}"), "")
    }

    pub fn endless(&self, path: &str, piece: &str, pause: Duration) -> String {
        self.set(
            path,
            Page::Answer { head: head(200, ""), body: piece.as_bytes().into(), pause: Some(pause) },
        )
    }

    pub fn silent(&self, path: &str) -> String {
        self.set(path, Page::Silent)
    }

    /// Returns the heads of the requests whose path starts like this.
    pub fn requests(&self, path: &str) -> Vec<String> {
        let start = format!("GET {path}");
        self.requests.lock().iter().filter(|head| head.starts_with(&start)).cloned().collect()
    }

    fn set(&self, path: &str, page: Page) -> String {
        self.pages.lock().insert(path.into(), page);
        self.url(path)
    }

    async fn answer(self, stream: TcpStream) -> io::Result<()> {
        let (mut stream, mut request) = (BufReader::new(stream), String::new());
        while stream.read_line(&mut request).await? > 2 {}
        let page = self.pages.lock().get(request.split(' ').nth(1).unwrap_or_default()).cloned();
        self.requests.lock().push(request);
        let (head, body, pause) = match page {
            Some(Page::Answer { head, body, pause }) => (head, body, pause),
            Some(Page::Silent) => return stream.fill_buf().await.map(drop),
            None => (head(404, ""), Arc::default(), None),
        };
        stream.write_all(&[head.as_bytes(), &body].concat()).await?;
        let Some(pause) = pause else { return stream.shutdown().await };
        loop {
            sleep(pause).await;
            stream.write_all(&body).await?;
        }
    }
}

fn head(status: u16, header: &str) -> String {
    let header = if header.is_empty() { String::new() } else { format!("{header}\r\n") };
    format!(
        "HTTP/1.1 {status} Status\r\n{header}content-type: text/html\r\nconnection: close\r\n\r\n"
    )
}
