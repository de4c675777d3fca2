//! A relay to an HTTP server that stops only the requests with some text in their head.

use std::sync::{Arc, Mutex};

use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

pub struct Gate {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    cut_at: Option<&'static str>,
    hold_at: Option<&'static str>,
    is_holding: bool,
    /// The first line of each request that was forwarded.
    requests: Vec<String>,
}

impl Gate {
    /// `server` is `HOST:PORT`.
    pub async fn to(server: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let gate = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let (server, state) = (server.to_owned(), gate.state.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, server.clone(), state.clone()));
            }
        });
        gate
    }

    /// Closes the connection of any request that contains `text`.
    pub fn cut_at(&self, text: &'static str) {
        self.set(Some(text), None);
    }

    /// Never answers a request that contains `text`.
    pub fn hold_at(&self, text: &'static str) {
        self.set(None, Some(text));
    }

    pub fn open(&self) {
        self.set(None, None);
    }

    pub fn is_holding(&self) -> bool {
        self.state.lock().unwrap().is_holding
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }

    fn set(&self, cut_at: Option<&'static str>, hold_at: Option<&'static str>) {
        let mut state = self.state.lock().unwrap();
        (state.cut_at, state.hold_at) = (cut_at, hold_at);
    }
}

async fn carry(mut client: TcpStream, server: String, state: Arc<Mutex<State>>) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    let (mut from_client, mut to_client) = client.split();
    let (mut from_server, mut to_server) = server.split();
    let requests = async {
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = from_client.read(&mut buffer).await? {
            // A client awaits each reply, so a head comes at the start of a read.
            let head = String::from_utf8_lossy(&buffer[..length.min(2_048)]);
            if let Some(line) = head.lines().next().filter(|line| line.ends_with(" HTTP/1.1")) {
                let is_held = {
                    let mut state = state.lock().unwrap();
                    if state.cut_at.is_some_and(|text| head.contains(text)) {
                        break;
                    }
                    let is_held = state.hold_at.is_some_and(|text| head.contains(text));
                    state.is_holding |= is_held;
                    state.requests.extend((!is_held).then(|| line.to_owned()));
                    is_held
                };
                if is_held {
                    return io::copy(&mut from_client, &mut io::sink()).await.map(drop);
                }
            }
            to_server.write_all(&buffer[..length]).await?;
        }
        Ok(())
    };
    tokio::select! {
        outcome = requests => outcome,
        outcome = io::copy(&mut from_server, &mut to_client) => outcome.map(drop),
    }
}
