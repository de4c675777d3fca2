use std::{future::pending, pin::pin};

use futures_util::FutureExt;

use super::*;

const MIB: usize = 1 << 20;

fn table(max_open: usize) -> Arc<Connections> {
    Connections::new(max_open, 0, Default::default())
}

fn from(table: &Arc<Connections>, address: &str) -> OpenConnection {
    table.open(Some(address.parse().unwrap()))
}

/// Returns the indexes of the connections evicted since the last call, and checks their `limit`.
fn evicted(all: &mut [OpenConnection], limit: ConnectionLimit) -> Vec<usize> {
    let causes = all.iter_mut().map(|open| open.evicted.try_recv().ok()).enumerate();
    let causes = causes.filter_map(|(index, cause)| Some((index, cause?.limit)));
    causes.inspect(|(_, cause)| assert_eq!(*cause, limit)).map(|(index, _)| index).collect()
}

#[test]
fn the_longest_idle_connection_of_the_largest_network_gives_way() {
    let table = table(4);
    let addresses = ["192.0.2.1", "2001:db8:0:1::1", "2001:db8:0:2::1", "2001:db8:0:3::1"];
    let mut all: Vec<_> = addresses.iter().map(|address| from(&table, address)).collect();
    all[1].slot.note_write();
    all.push(from(&table, "198.51.100.1"));
    assert_eq!(evicted(&mut all, ConnectionLimit::Total), [2]);
}

#[test]
fn a_request_that_trickles_in_grows_old() {
    let table = table(2);
    let mut all = vec![from(&table, "192.0.2.1")];
    all[0].slot.note_read(1);
    all.push(from(&table, "192.0.2.1"));
    table.clock.fetch_add(1, Relaxed);
    all[0].slot.note_read(1);
    all.push(from(&table, "192.0.2.1"));
    assert_eq!(evicted(&mut all, ConnectionLimit::Total), [0]);
}

#[test]
fn an_address_or_an_ipv6_subnet_is_limited_and_a_trusted_proxy_is_not() {
    let table = table(10_000);
    let mut proxy: Vec<_> = (0..3_000).map(|_| table.open(None)).collect();
    let mut neighbour = [from(&table, "2001:db8:0:2::1")];
    let mut flood: Vec<_> =
        (0..=2_500).map(|n| from(&table, &format!("2001:db8:0:1::{n:x}"))).collect();
    assert_eq!(evicted(&mut flood, ConnectionLimit::PerAddress), Vec::from_iter(0..313));
    assert!(evicted(&mut proxy, ConnectionLimit::PerAddress).is_empty());
    assert!(evicted(&mut neighbour, ConnectionLimit::PerAddress).is_empty());
    assert_eq!(table.evicted.each_ref().map(Counter::get), [313, 0, 0]);
}

#[test]
fn a_quarter_is_kept_for_proxies_from_any_number_of_networks() {
    let table = table(4);
    let mut all = vec![table.open(None)];
    all.extend((0..5).map(|network| from(&table, &format!("198.51.{network}.1"))));
    assert_eq!(evicted(&mut all, ConnectionLimit::Total), [1, 2]);
}

#[test]
fn a_proxys_connection_is_charged_to_the_client_that_it_serves() {
    let table = table(100);
    let mut all: Vec<_> = (0..5).map(|_| table.open(None)).collect();
    let hold = |open: &OpenConnection, client: &str| {
        (open.slot.attribute_to(client.parse().unwrap()), open.slot.charge(20 * MIB))
    };
    let _held = [hold(&all[1], "192.0.2.1"), hold(&all[2], "203.0.113.1")];
    let _more = [hold(&all[3], "203.0.113.2"), hold(&all[4], "203.0.113.3")];
    assert_eq!(evicted(&mut all, ConnectionLimit::Memory), [2, 3]);
}

#[test]
fn a_proxys_connection_stays_if_the_request_that_got_it_evicted_has_ended() {
    let table = table(100);
    let mut all: Vec<_> = (0..2).map(|_| table.open(None)).collect();
    let hold = |open: &OpenConnection| {
        (open.slot.attribute_to("192.0.2.1".parse().unwrap()), open.slot.charge(100 * MIB))
    };
    let (ended, _under_way) = (hold(&all[0]), hold(&all[1]));
    assert_eq!(table.table.lock().entries.len(), 0);
    drop(ended);
    let is_closed = |open: &mut OpenConnection| {
        open.run_until_evicted(pin!(pending::<()>())).now_or_never().is_some()
    };
    assert_eq!(all.iter_mut().map(is_closed).collect::<Vec<_>>(), [false, true]);
    assert_eq!(table.table.lock().bytes, BASE_BYTES);
    let _again = hold(&all[0]);
    assert!(is_closed(&mut all[0]));
}

#[test]
fn a_users_request_outlasts_a_flood_from_their_own_address() {
    let table = table(2);
    let mut all = vec![from(&table, "192.0.2.1")];
    let request = all[0].slot.attribute_to("192.0.2.1".parse().unwrap());
    request.move_to(hopwell_core::UserId::from_bytes([7; 16]));
    all.extend([from(&table, "192.0.2.1"), from(&table, "192.0.2.1")]);
    assert_eq!(evicted(&mut all, ConnectionLimit::Total), [1]);
    drop(request);
    all.push(from(&table, "192.0.2.1"));
    assert_eq!(evicted(&mut all, ConnectionLimit::Total), [0]);
}

#[test]
fn a_protected_connection_stays_even_if_the_newcomer_must_go() {
    let table = table(1);
    let mut all = vec![from(&table, "192.0.2.1")];
    let protection = all[0].slot.protect();
    all.push(from(&table, "198.51.100.1"));
    assert_eq!(evicted(&mut all, ConnectionLimit::Total), [1]);
    drop(protection);
    all.push(from(&table, "198.51.100.1"));
    assert_eq!(evicted(&mut all, ConnectionLimit::Total), [0]);
}

#[test]
fn no_large_request_is_let_in_while_the_evicted_still_hold_much_memory() {
    let table = table(100);
    let mut all: Vec<_> = (0..5).map(|_| from(&table, "192.0.2.1")).collect();
    let _held = [all[0].slot.charge(40 * MIB), all[1].slot.charge(40 * MIB)];
    assert_eq!(evicted(&mut all, ConnectionLimit::Memory), [0]);
    let _more = [all[2].slot.charge(32 * 1024), all[3].slot.charge(MIB)];
    assert_eq!(evicted(&mut all, ConnectionLimit::Memory), [3]);
    all.remove(0);
    let _later = all[3].slot.charge(MIB);
    assert_eq!(table.evicted[ConnectionLimit::Memory as usize].get(), 2);
}

#[test]
fn nothing_is_left_of_connections_that_closed_or_were_evicted() {
    let table = table(2);
    let all: Vec<_> = (0..3).map(|_| from(&table, "192.0.2.1")).collect();
    let charges: Vec<_> = all.iter().map(|open| open.slot.charge(MIB)).collect();
    assert_eq!(table.table.lock().bytes, 2 * (MIB + BASE_BYTES));
    drop(all);
    drop(charges);
    let table = table.table.lock();
    assert_eq!((table.bytes, table.entries.len(), table.per_address.len()), (0, 0, 0));
    assert_eq!((table.closing_bytes, table.closing.len()), (0, 0));
}
