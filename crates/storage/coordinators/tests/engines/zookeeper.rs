//! Whom ZooKeeper lets in, and what is said to the others.

use zookeeper_client::{Client, Error};

use super::*;

/// Goes past the back end, straight to the server.
pub struct Console(Client);

impl Console {
    pub async fn of(place: &Place) -> Self {
        let mut connector = Client::connector().with_session_timeout(MINUTE);
        if let Some(credentials) = place.credentials.strip_suffix('@') {
            connector = connector.with_auth("digest", credentials.as_bytes());
        }
        Self(connector.connect(&place.hosts).await.unwrap())
    }
}

#[async_trait]
impl Operator for Console {
    async fn get(&self, path: &str) -> Vec<u8> {
        self.0.get_data(path).await.unwrap().0
    }

    async fn put(&self, path: &str, data: &[u8]) {
        self.0.set_data(path, data, None).await.unwrap();
    }

    async fn delete(&self, path: &str) {
        self.0.delete(path, None).await.unwrap();
    }
}

#[tokio::test]
async fn only_the_user_that_made_the_mark_can_use_or_delete_it() {
    let place = Place::on("zookeeper").with_credentials("owner:secret@");
    assert_eq!(place.open().advance(10).await, Ok(0..10));
    for credentials in ["owner:hunter2@", "other:secret@", ""] {
        let stranger = place.with_credentials(credentials);
        let ids = stranger.open();
        for message in [outage(ids.high_water_mark().await), outage(ids.advance(1).await)] {
            assert!(message.contains("refused the user or the password"), "{message}");
            assert!(!message.contains("hunter2") && !message.contains("secret"));
        }
        let deleted = Console::of(&stranger).await.0.delete(&place.key(), None).await;
        assert_eq!(deleted, Err(Error::NoAuth));
    }
    assert_eq!(place.open().high_water_mark().await, Ok(10));
}

#[tokio::test]
async fn without_a_user_the_mark_is_open_to_all() {
    let place = Place::on("zookeeper");
    assert_eq!(place.with_credentials("").open().advance(10).await, Ok(0..10));
    assert_eq!(place.open().advance(10).await, Ok(10..20));
}

#[tokio::test]
async fn a_certificate_from_another_authority_is_refused() {
    let stranger = concat!("tls_ca=", env!("CARGO_MANIFEST_DIR"), "/tests/engines/stranger.pem");
    for options in [stranger, "tls=true"] {
        let ids = Place { options: options.into(), ..Place::on("zookeeper-tls") }.open();
        let message = outage(ids.advance(1).await);
        assert!(message.contains("invalid peer certificate"), "{options}: {message}");
    }
}

#[tokio::test]
async fn a_port_that_wants_tls_is_not_taken_for_an_empty_server() {
    let ids = Place { options: String::new(), ..Place::on("zookeeper-tls") }.open();
    let message = outage(ids.high_water_mark().await);
    assert!(message.contains("TLS"), "{message}");
}
