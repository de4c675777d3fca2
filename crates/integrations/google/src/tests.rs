//! Tests that apply to both services.

use hopwell_core::{Destination, ports::Threat};
use hopwell_testkit::{GoogleMock, samples::time};
use tokio::net::TcpSocket;

use super::*;

type Open = fn(&str, Option<&Url>) -> Result<Arc<dyn ThreatService>, SourceError>;

const BOTH: [Open; 2] = [safe_browsing, web_risk];
pub const BAD: &str = "https://bad.example/";

pub struct Fixture {
    pub google: GoogleMock,
    service: Arc<dyn ThreatService>,
}

impl Fixture {
    pub async fn of(open: Open) -> Self {
        let google = GoogleMock::start().await;
        Self { service: open(GoogleMock::KEY, Some(&google.endpoint())).unwrap(), google }
    }

    async fn check(&self, typed: &str, second: i64) -> Result<Option<Threat>, SourceError> {
        self.service.check(&Destination::parse(typed).unwrap(), time(second)).await
    }

    pub async fn threat(&self, typed: &str, second: i64) -> Option<Threat> {
        self.check(typed, second).await.unwrap()
    }

    pub async fn error(&self) -> String {
        self.check(BAD, 0).await.unwrap_err().0
    }
}

#[tokio::test]
async fn a_listing_covers_what_is_under_it() {
    for open in BOTH {
        let fixture = Fixture::of(open).await;
        fixture.google.list("bad.example/", "SOCIAL_ENGINEERING");
        fixture.google.list("host.example/files/", "MALWARE");
        fixture.google.list("host.example/get?id=1", "UNWANTED_SOFTWARE");
        for (typed, expected) in [
            ("http://ann@www.BAD.example.:81/a/b?c#d", Some(Threat::Phishing)),
            ("https://host.example/%66iles/a.exe", Some(Threat::Malware)),
            ("https://host.example/get?id=1", Some(Threat::UnwantedSoftware)),
            ("https://host.example/get?id=2", None),
            ("https://notbad.example/", None),
            ("https://bad.example@good.example/bad.example/", None),
            ("http://../", None),
        ] {
            assert_eq!(fixture.threat(typed, 0).await, expected, "{typed}");
        }
    }
}

#[tokio::test]
async fn a_service_says_which_checks_need_no_request() {
    for open in BOTH {
        let (fixture, bad) = (Fixture::of(open).await, Destination::parse(BAD).unwrap());
        fixture.google.list("bad.example/", "MALWARE");
        assert!(!fixture.service.is_cached(&bad, time(0)));
        fixture.threat(BAD, 0).await;
        assert_eq!(
            [299, 300].map(|second| fixture.service.is_cached(&bad, time(second))),
            [true, false]
        );
    }
}

#[tokio::test]
async fn the_most_severe_of_several_threats_is_named() {
    for open in BOTH {
        let fixture = Fixture::of(open).await;
        for kind in ["UNWANTED_SOFTWARE", "MALWARE", "SOCIAL_ENGINEERING"] {
            fixture.google.list("bad.example/", kind);
        }
        assert_eq!(fixture.threat(BAD, 0).await, Some(Threat::Malware));
    }
}

#[tokio::test]
async fn a_threat_is_kept_as_long_as_google_says_but_ten_minutes_at_most() {
    for open in BOTH {
        for (said, kept) in [(300, 300), (3_600, 600)] {
            let fixture = Fixture::of(open).await;
            fixture.google.set_cache_seconds(said);
            fixture.google.list("bad.example/", "MALWARE");
            assert_eq!(fixture.threat(BAD, 0).await, Some(Threat::Malware));
            fixture.google.unlist("bad.example/");
            assert_eq!(fixture.threat(BAD, kept - 1).await, Some(Threat::Malware));
            assert_eq!(fixture.google.requests(), 1);
            assert_eq!(fixture.threat(BAD, kept).await, None);
        }
    }
}

#[tokio::test]
async fn a_stale_threat_is_not_given_in_an_outage() {
    for open in BOTH {
        let fixture = Fixture::of(open).await;
        fixture.google.list("bad.example/", "MALWARE");
        fixture.threat(BAD, 0).await;
        fixture.google.set_down(true);
        // The negative time stands for a clock that was set back.
        for second in [300, -3_600] {
            assert!(fixture.check(BAD, second).await.is_err());
        }
    }
}

#[tokio::test]
async fn neither_an_outage_nor_a_dropped_check_leaves_a_trace() {
    for open in BOTH {
        let fixture = Fixture::of(open).await;
        fixture.google.list("bad.example/", "MALWARE");
        fixture.google.set_down(true);
        assert_eq!(fixture.error().await, "the service is unavailable (HTTP 503)");
        fixture.google.set_down(false);
        fixture.google.set_stalled(true);
        tokio::select! {
            _ = fixture.check(BAD, 0) => panic!("a stalled request was answered"),
            () = fixture.google.requested(2) => {}
        }
        fixture.google.set_stalled(false);
        assert_eq!(fixture.threat(BAD, 0).await, Some(Threat::Malware));
    }
}

#[tokio::test]
async fn the_longest_destinations_are_checked() {
    for open in BOTH {
        for (start, filler, end) in [
            ("https://bad.example/kit/", "a", ""),
            ("https://bad.example/kit/?", "%", ""),
            ("https://bad.example/kit/", "a/", ""),
            ("https://bad.example/", "/", "kit/"),
            ("https://", "a.", "bad.example/kit/"),
            ("https://", "a", "@bad.example/kit/"),
        ] {
            let fixture = Fixture::of(open).await;
            fixture.google.list("bad.example/kit/", "MALWARE");
            let room = Destination::MAX_BYTES - start.len() - end.len();
            let typed = format!("{start}{}{end}", filler.repeat(room / filler.len()));
            assert_eq!(
                fixture.threat(&typed, 0).await,
                Some(Threat::Malware),
                "{start}{filler}{end}"
            );
        }
    }
}

#[tokio::test]
async fn a_refusal_gives_its_cause_and_quotes_nothing() {
    for open in BOTH {
        let mut fixture = Fixture::of(open).await;
        fixture.service = open("wrong-key", Some(&fixture.google.endpoint())).unwrap();
        assert_eq!(fixture.error().await, "the API key is not valid (HTTP 400)");
        for (status, reason, cause) in [
            (403, "SERVICE_DISABLED", "the API is not enabled in the key's project"),
            (403, "BILLING_DISABLED", "billing is not enabled in the key's project"),
            (
                403,
                "API_KEY_IP_ADDRESS_BLOCKED",
                "the API key's restrictions forbid this API or this server",
            ),
            (403, "", "the API key was refused"),
            (429, "RATE_LIMIT_EXCEEDED", "the quota is used up"),
            (400, "", "the service rejected the request"),
            (307, "", "the endpoint redirects, and no redirect is followed"),
            (204, "", "the service gave no verdict"),
        ] {
            fixture.google.answer_next(status, format!("{reason} for wrong-key and {BAD}"));
            assert_eq!(fixture.error().await, format!("{cause} (HTTP {status})"));
        }
    }
}

#[tokio::test]
async fn an_unreachable_service_is_reported_without_the_url() {
    // The socket reserves the port, but does not listen.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let endpoint = format!("http://{}", socket.local_addr().unwrap()).parse().unwrap();
    for open in BOTH {
        let service = open(GoogleMock::KEY, Some(&endpoint)).unwrap();
        let error = service.check(&Destination::parse(BAD).unwrap(), time(0)).await.unwrap_err().0;
        assert!(error.starts_with("the service is unreachable: ") && error.contains("refused"));
        assert!(![GoogleMock::KEY, "bad.example", "search"].iter().any(|it| error.contains(it)));
    }
}

#[tokio::test]
async fn an_unreadable_answer_is_not_a_clean_one() {
    let huge = format!("{{}}{}", " ".repeat(300_000));
    for open in BOTH {
        let fixture = Fixture::of(open).await;
        for body in ["", "<html>Sign in</html>", "[]", r#"{"threat":{"threatTy"#, "\n\x26\n ab"] {
            fixture.google.answer_next(200, body);
            assert!(
                fixture.error().await.starts_with("the service's answer is unreadable"),
                "{body}"
            );
        }
        fixture.google.answer_next(200, huge.as_str());
        assert_eq!(fixture.error().await, "the service's answer is unreadable: it is too large");
    }
}

#[tokio::test]
async fn settings_are_checked_at_once() {
    for open in BOTH {
        let mut fixture = Fixture::of(open).await;
        let mut endpoint = fixture.google.endpoint();
        for key in ["", " ", "two words", "a\nb", "clé"] {
            let error = open(key, Some(&endpoint)).err().unwrap().0;
            assert_eq!(error, "the API key is empty, or has a character that no key has");
        }
        fixture.service = open(&format!("{}\n", GoogleMock::KEY), Some(&endpoint)).unwrap();
        assert_eq!(fixture.threat(BAD, 0).await, None);
        endpoint.set_scheme("ftp").unwrap();
        assert!(open(GoogleMock::KEY, Some(&endpoint)).is_err());
    }
}

#[tokio::test]
async fn the_path_of_an_endpoint_is_kept() {
    for open in BOTH {
        let mut fixture = Fixture::of(open).await;
        let gateway = fixture.google.endpoint().join("google/").unwrap();
        fixture.service = open(GoogleMock::KEY, Some(&gateway)).unwrap();
        assert_eq!(fixture.error().await, "the endpoint does not serve this API (HTTP 404)");
        assert!(fixture.google.last_request().path().starts_with("/google/v"));
    }
}
