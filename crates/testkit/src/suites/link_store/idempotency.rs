use futures_util::future::try_join_all;
use hopwell_core::{
    LinkId, UserId,
    ports::{IdempotencyKey, IdempotencyRecord, LinkStore, Reservation},
};

use crate::samples::{key, time};

fn new_callers_key() -> IdempotencyKey {
    IdempotencyKey { caller: UserId::generate(), key: "order\n7".to_owned() }
}

fn record(id: LinkId, lapses: i64) -> IdempotencyRecord {
    let reservation = Some(Reservation { key: key("aB3x9Zq"), id });
    IdempotencyRecord { body_hash: [7; 32], reservation, lapses_at: time(lapses) }
}

pub async fn the_first_idempotency_record_stays(store: &dyn LinkStore) {
    let key = new_callers_key();
    let records: Vec<_> = (0..16).map(|_| record(LinkId::generate(), 3_600)).collect();
    let puts =
        records.iter().map(|record| store.put_idempotency_record(&key, record, None, time(0)));
    let in_force = try_join_all(puts).await.unwrap();
    assert!(records.contains(&in_force[0]) && in_force.iter().all(|record| *record == in_force[0]));
    assert_eq!(store.idempotency_record(&key, time(0)).await, Ok(Some(in_force[0].clone())));
    assert_eq!(store.idempotency_record(&new_callers_key(), time(0)).await, Ok(None));
}

pub async fn an_idempotency_record_is_replaced_only_by_name(store: &dyn LinkStore) {
    let (key, id) = (new_callers_key(), LinkId::generate());
    let first = record(id, 3_600);
    let second = IdempotencyRecord { reservation: None, ..first.clone() };
    for (offered, replacing, in_force) in [
        (&first, None, &first),
        (&second, Some(LinkId::generate()), &first),
        (&second, Some(id), &second),
        (&first, Some(id), &second),
        (&first, None, &second),
    ] {
        let result = store.put_idempotency_record(&key, offered, replacing, time(0)).await;
        assert_eq!(result.as_ref(), Ok(in_force));
    }
}

pub async fn idempotency_records_lapse(store: &dyn LinkStore) {
    let (key, lapsed) = (new_callers_key(), new_callers_key());
    let (old, new) = (record(LinkId::generate(), 3_600), record(LinkId::generate(), 7_200));
    for key in [&key, &lapsed] {
        store.put_idempotency_record(key, &old, None, time(0)).await.unwrap();
    }
    assert_eq!(store.idempotency_record(&key, time(3_599)).await, Ok(Some(old)));
    assert_eq!(store.idempotency_record(&key, time(3_600)).await, Ok(None));
    assert_eq!(store.put_idempotency_record(&key, &new, None, time(3_600)).await, Ok(new.clone()));

    assert!(store.purge_idempotency_records(time(3_600), 10).await.unwrap() <= 1);
    assert_eq!(store.purge_idempotency_records(time(3_600), 10).await, Ok(0));
    assert_eq!(store.idempotency_record(&key, time(3_600)).await, Ok(Some(new)));
}
