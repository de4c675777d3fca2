//! Tests of ZooKeeper's access control, and of the error messages.

use zookeeper_client::{Client, Error};

use super::*;

/// A direct client of the server, which bypasses the coordinator.
pub struct DirectClient(Client);

impl DirectClient {
    pub async fn of(location: &Location) -> Self {
        let mut connector = Client::connector().with_session_timeout(MINUTE);
        if let Some(credentials) = location.credentials.strip_suffix('@') {
            connector = connector.with_auth("digest", credentials.as_bytes());
        }
        Self(connector.connect(&location.hosts).await.unwrap())
    }
}

#[async_trait]
impl Operator for DirectClient {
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
    let location = Location::on("zookeeper").with_credentials("owner:secret@");
    assert_eq!(location.open().advance(10).await, Ok(0..10));
    for credentials in ["owner:hunter2@", "other:secret@", ""] {
        let stranger = location.with_credentials(credentials);
        let ids = stranger.open();
        for message in [outage(ids.high_water_mark().await), outage(ids.advance(1).await)] {
            assert!(message.contains("refused the user or the password"), "{message}");
            assert!(!message.contains("hunter2") && !message.contains("secret"));
        }
        let deleted = DirectClient::of(&stranger).await.0.delete(&location.key(), None).await;
        assert_eq!(deleted, Err(Error::NoAuth));
    }
    assert_eq!(location.open().high_water_mark().await, Ok(10));
}

#[tokio::test]
async fn without_a_user_the_mark_is_open_to_all() {
    let location = Location::on("zookeeper");
    assert_eq!(location.with_credentials("").open().advance(10).await, Ok(0..10));
    assert_eq!(location.open().advance(10).await, Ok(10..20));
}

#[tokio::test]
async fn a_certificate_from_another_authority_is_refused() {
    let stranger = concat!("tls_ca=", env!("CARGO_MANIFEST_DIR"), "/tests/engines/stranger.pem");
    for options in [stranger, "tls=true"] {
        let ids = Location { options: options.into(), ..Location::on("zookeeper-tls") }.open();
        let message = outage(ids.advance(1).await);
        assert!(message.contains("invalid peer certificate"), "{options}: {message}");
    }
}

#[tokio::test]
async fn a_port_that_wants_tls_is_not_taken_for_an_empty_server() {
    let ids = Location { options: String::new(), ..Location::on("zookeeper-tls") }.open();
    let message = outage(ids.high_water_mark().await);
    assert!(message.contains("TLS"), "{message}");
}
