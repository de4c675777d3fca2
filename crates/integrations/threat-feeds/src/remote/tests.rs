use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::mpsc::{self, Receiver},
    thread,
};

use super::*;

const LIST: &str = "a.example\nb.example\n";
const WITH_KEYS: &str = "/SECRET/feed.txt?key=SECRET#Auth-Key=SECRET";

/// A server that sends the given responses in order, and records each request in lower case.
struct Server {
    host: String,
    requests: Receiver<String>,
}

impl Server {
    /// `{host}` in a response is replaced with the server's own address.
    fn giving(answers: &[String]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let answers: Vec<_> =
            answers.iter().map(|answer| answer.replace("{host}", &host)).collect();
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || {
            for answer in answers {
                let (mut stream, _) = listener.accept().unwrap();
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                sender.send(head.join("\n").to_lowercase()).unwrap();
                stream.write_all(answer.as_bytes()).unwrap();
            }
        });
        Self { host, requests }
    }

    fn read(&self, known: Option<&str>) -> Result<ThreatFeedReading, SourceError> {
        let feed = crate::open(&format!("http://me:SECRET@{}{WITH_KEYS}", self.host))?;
        feed.read(known, &mut drop)
    }

    fn request(&self) -> String {
        self.requests.try_recv().unwrap()
    }
}

fn answer(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn redirect(to: &str) -> String {
    answer(&format!("302 Found\r\nLocation: {to}"), "")
}

#[test]
fn an_edition_makes_the_next_request_conditional() {
    for (validator, condition) in [
        ("ETag: W/\"a|b\"", "if-none-match: w/\"a|b\""),
        ("Last-Modified: Fri, 02 Jan 2026 03:04:05 GMT", "if-modified-since: fri, 02 jan 2026"),
    ] {
        let fresh = answer(&format!("200 OK\r\n{validator}"), LIST);
        let server = Server::giving(&[fresh, redirect("/new"), answer("304 Not Modified", "")]);
        let Ok(ThreatFeedReading::Read { edition, .. }) = server.read(None) else { panic!() };
        let first = server.request();
        assert!(first.contains("user-agent: hopwell/") && !first.contains("if-"), "{first}");

        assert_eq!(server.read(edition.as_deref()), Ok(ThreatFeedReading::Unchanged));
        for request in [server.request(), server.request()] {
            assert!(request.contains(condition) && request.matches("if-").count() == 1);
        }
    }
}

#[test]
fn keys_stay_with_their_origin() {
    let other = Server::giving(&[answer("200 OK", LIST)]);
    let away = redirect(&format!("http://{}/copy", other.host));
    let own = Server::giving(&[redirect("http://{host}/moved"), away]);
    assert_eq!(
        own.read(None),
        Ok(ThreatFeedReading::Read { edition: None, skipped: Default::default() })
    );
    for request in [own.request(), own.request()] {
        assert!(request.contains("auth-key: secret") && request.contains("authorization: basic"));
    }
    let request = other.request();
    assert!(!request.contains("secret") && !request.contains("auth"), "{request}");
}

#[test]
fn a_failure_names_its_cause_and_no_key() {
    let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nA\r\na.example\n\r\n";
    for (answers, cause) in [
        (vec![answer("401 SECRET", LIST)], "401 Unauthorized; check the feed's key"),
        (vec![answer("509 Limit", "")], "509: too many requests"),
        (vec![answer("206 Partial Content", LIST)], "206"),
        (vec![answer("304 Not Modified", "")], "304"),
        (vec![answer("200 OK", "Unknown key SECRET")], "error message"),
        (vec![answer("200 OK", LIST).replace("b.example\n", "")], "broke off"),
        (vec![chunked.to_owned()], "broke off"),
        (vec![String::new()], "request failed: connection closed"),
        (vec![answer("302 Found", "")], "without a valid address"),
        (vec![redirect("ftp://{host}/SECRET")], "not http or https"),
        (vec![redirect("/SECRET"); MAX_REDIRECTS + 1], "too many times"),
    ] {
        let SourceError(error) = Server::giving(&answers).read(None).unwrap_err();
        assert!(error.contains(cause) && !error.contains("SECRET"), "{error}");
    }
}

#[test]
fn a_redirect_may_not_drop_encryption() {
    let from = Url::parse("https://a.example/").unwrap();
    assert!(next_hop(&from, Some("http://a.example/")).is_err());
    assert!(next_hop(&from, Some("//b.example/")).is_ok());
}

#[test]
fn a_download_ends_at_its_deadline() {
    let download = Download { response: LIST.as_bytes(), deadline: Instant::now() };
    let error = content::read(download, LIMITS, &mut drop).unwrap_err();
    assert_eq!(error.to_string(), "the download broke off: it took more than 10 minutes");
}
