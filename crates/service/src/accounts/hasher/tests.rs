use std::sync::mpsc;

use futures_util::FutureExt;

use super::*;

const USER: Requester = Requester::User(UserId::from_bytes([1; 16]));

fn anonymous(network: u8, host: u8) -> Requester {
    Requester::Anonymous([198, 51, network, host].into())
}

#[tokio::test]
async fn a_hash_is_salted_argon2id_and_matches_only_its_password() {
    let (hasher, password) = (Hasher::new(Counter::default()), "correct horse".parse().unwrap());
    let stored = hasher.hash(USER, &password).await.unwrap();
    assert!(stored.0.starts_with("$argon2id$v=19$m=47104,t=1,p=1$"), "{stored:?}");
    assert_ne!(hasher.hash(USER, &password).await.unwrap(), stored);
    let verify = async |password, stored| hasher.verify(USER, password, stored).await;
    let wrong = Password::new("correct horse ");
    assert_eq!(verify(password.as_password(), Some(&stored)).await, Ok(true));
    assert_eq!(verify(&wrong, Some(&stored)).await, Ok(false));
    assert_eq!(verify(password.as_password(), None).await, Ok(false));
}

#[tokio::test]
async fn one_network_cannot_fill_the_queue_and_many_cannot_crowd_out_users() {
    let (hasher, (finish, finished)) = (Hasher::new(Counter::default()), mpsc::channel::<()>());
    // This caller disconnects, and its thread keeps the permit.
    assert!(hasher.run(USER, move || Ok(finished.recv())).now_or_never().is_none());
    assert_eq!(hasher.running.available_permits(), 0);

    let (order, done) = mpsc::channel();
    let mut waiting = Vec::new();
    let mut is_queued = |by, name: &'static str| {
        let order = order.clone();
        let mut work = Box::pin(hasher.run(by, move || Ok(order.send(name))));
        let refusal = (&mut work).now_or_never();
        assert!(matches!(refusal, None | Some(Err(Error::TooManyPasswords))));
        waiting.extend(refusal.is_none().then_some(work));
        refusal.is_none()
    };
    assert_eq!((0..200).filter(|&host| is_queued(anonymous(0, host), "flood")).count(), 65);
    assert_eq!((1..200).filter(|&net| is_queued(anonymous(net, 0), "flood")).count(), 64);
    assert!(is_queued(USER, "user"));
    drop(finish);
    futures_util::future::try_join_all(waiting).await.unwrap();
    assert_eq!(done.try_iter().position(|name| name == "user"), Some(1));
}
