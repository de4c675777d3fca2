use std::time::Duration;

use futures_util::future::join_all;
use hopwell_core::{
    Destination, JobId, OwnerId, UserId, WebhookId,
    ports::{DELIVERIES_KEPT, Directory, Job, LISTED_BODY_CHARS, WebhookLimits, Write},
    webhook::{Delivery, Event, Format, Pause, Secret, Webhook, WebhookPatch},
};
use jiff::Timestamp;

#[macro_export]
macro_rules! webhooks_suite {
    ($set_up:ident) => {
        $crate::suite!(
            webhooks,
            $set_up,
            [
                a_webhook_keeps_each_change_and_nodes_hear_of_it,
                the_latest_successes_and_failures_are_kept,
                the_queues_with_work_are_found_and_measured,
            ]
        );
    };
}

const LIMITS: WebhookLimits = WebhookLimits { per_workspace: 2, per_user: 3, in_all: 9 };

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn webhook(owner: OwnerId, authorized_by: UserId) -> Webhook {
    Webhook {
        id: WebhookId::generate(),
        owner,
        url: Destination::parse("https://example.com/hook").unwrap(),
        events: vec![Event::LinkCreated, Event::LinkClicked],
        format: Format::Json,
        secret: Secret([1; 32]),
        former_secret: None,
        pause: None,
        failing_since: None,
        dropped: 0,
        authorized_by,
        created_at: at(1),
    }
}

pub async fn a_webhook_keeps_each_change_and_nodes_hear_of_it(directory: &dyn Directory) {
    let (owner, user, other) = (OwnerId::generate(), UserId::generate(), UserId::generate());
    let racing = [(); 5].map(|()| webhook(owner, user));
    let added = join_all(racing.iter().map(|new| directory.add_webhook(new, LIMITS))).await;
    assert_eq!(super::winners(&added), 2);
    for expected in [Write::Applied, Write::Conflict] {
        let elsewhere = webhook(OwnerId::generate(), user);
        assert_eq!(directory.add_webhook(&elsewhere, LIMITS).await, Ok(expected));
    }

    let first = directory.webhooks(owner).await.unwrap().remove(0);
    assert!(racing.contains(&first));
    let (id, before) = (first.id, directory.generations().await.unwrap().webhooks);
    for expected in [Write::Applied, Write::Conflict] {
        assert_eq!(directory.pause_webhook(id, Pause::Gone).await, Ok(expected));
    }
    let subscriptions = directory.subscriptions().await.unwrap();
    assert_eq!(subscriptions.iter().find(|it| it.id == id).unwrap().pause, Some(Pause::Gone));
    let patch =
        WebhookPatch { format: Some(Format::Text), paused: Some(false), ..WebhookPatch::default() };
    assert_eq!(directory.edit_webhook(id, &patch, other).await, Ok(Write::Applied));
    assert_eq!(
        directory.replace_webhook_secret(id, Secret([2; 32]), at(9)).await,
        Ok(Write::Applied)
    );
    directory.add_dropped(id, 7).await.unwrap();
    let (secret, former_secret) = (Secret([2; 32]), Some((first.secret, at(9))));
    let changed = Webhook {
        format: Format::Text,
        secret,
        former_secret,
        dropped: 7,
        authorized_by: other,
        ..first
    };
    assert_eq!(directory.webhook(id).await, Ok(Some(changed)));

    assert_eq!(directory.remove_webhook(id).await, Ok(Write::Applied));
    assert_eq!(directory.edit_webhook(id, &patch, user).await, Ok(Write::Conflict));
    assert_eq!(directory.generations().await.unwrap().webhooks, before + 3);
}

pub async fn the_latest_successes_and_failures_are_kept(directory: &dyn Directory) {
    let new = webhook(OwnerId::generate(), UserId::generate());
    assert_eq!(directory.add_webhook(&new, LIMITS).await, Ok(Write::Applied));
    let delivery = |second, status| Delivery {
        id: JobId::generate(),
        event: "link.created".into(),
        body: "é".repeat(LISTED_BODY_CHARS + 1),
        attempts: 1,
        at: at(second),
        duration: Duration::from_millis(3),
        status,
        answer: "no".into(),
        next_attempt_at: None,
    };
    let record = async |deliveries: &[Delivery]| {
        directory.record_deliveries(new.id, deliveries).await.unwrap();
        directory.webhook(new.id).await.unwrap().unwrap().failing_since
    };
    let failure = delivery(1, None);
    let retry =
        Delivery { attempts: 2, at: at(2), next_attempt_at: Some(at(5)), ..failure.clone() };
    assert_eq!(record(&[failure]).await, Some(at(1)));
    assert_eq!(record(std::slice::from_ref(&retry)).await, Some(at(1)));
    assert_eq!(record(&Vec::from_iter((10..70).map(|at| delivery(at, Some(204))))).await, None);

    let listed = directory.deliveries(new.id).await.unwrap();
    assert_eq!((listed.len(), listed[0].at), (DELIVERIES_KEPT + 1, at(69)));
    assert_eq!(listed[0].body.chars().count(), LISTED_BODY_CHARS);
    assert_eq!(directory.delivery(new.id, retry.id).await, Ok(Some(retry.clone())));
    directory.purge_deliveries(at(68)).await.unwrap();
    assert_eq!(directory.deliveries(new.id).await.unwrap().len(), 2);

    assert_eq!(directory.remove_webhook(new.id).await, Ok(Write::Applied));
    directory.record_deliveries(new.id, &[retry]).await.unwrap();
    assert_eq!(directory.deliveries(new.id).await, Ok(Vec::new()));
}

pub async fn the_queues_with_work_are_found_and_measured(directory: &dyn Directory) {
    assert_eq!(directory.due_kinds("b ", Timestamp::MAX).await, Ok(Vec::new()));
    let jobs = [("a", 1), ("b 1", 9), ("b 1", 1), ("b 2", 9), ("b 3", 5), ("c", 1)].map(
        |(kind, second)| Job {
            id: JobId::generate(),
            kind: kind.into(),
            payload: "\"é\"".into(),
            due_at: at(second),
            attempts: 0,
            expires_at: None,
        },
    );
    directory.put_jobs(&jobs).await.unwrap();
    assert_eq!(directory.due_kinds("b ", at(5)).await.unwrap(), ["b 1", "b 3"]);
    assert_eq!(directory.due_kinds("b ", Timestamp::MAX).await.unwrap(), ["b 1", "b 2", "b 3"]);
    assert_eq!(directory.backlog("b 1").await, Ok((2, 8)));
    assert_eq!(directory.backlog("b").await, Ok((0, 0)));
}
