use futures_util::future::BoxFuture;

use super::*;

type Request<'a> = BoxFuture<'a, Result<Permit, Overload>>;

fn budget(total: u32, per_caller: u32, queue: usize) -> Budget<char> {
    Budget::new(Capacity { total, per_caller, queue }, Counter::default())
}

fn at_once(budget: &Budget<char>, caller: char, cost: usize) -> Result<Permit, Overload> {
    budget.acquire(caller, cost).now_or_never().expect("it should not wait")
}

fn waiting(budget: &Budget<char>, caller: char) -> Request<'_> {
    let mut request = budget.acquire(caller, 1).boxed();
    assert!((&mut request).now_or_never().is_none(), "it should wait");
    request
}

#[tokio::test]
async fn a_caller_who_has_used_their_share_waits_and_others_do_not() {
    let budget = budget(10, 4, 8);
    let held = at_once(&budget, 'a', 1_000).unwrap();
    let next = waiting(&budget, 'a');
    let _others = (at_once(&budget, 'b', 4).unwrap(), at_once(&budget, 'c', 2).unwrap());
    drop(waiting(&budget, 'd'));
    drop(held);
    assert!(next.now_or_never().unwrap().is_ok());
}

#[tokio::test]
async fn a_newcomer_goes_before_another_callers_backlog() {
    let budget = budget(1, 1, 100);
    let held = at_once(&budget, 'a', 1).unwrap();
    let mut backlog: Vec<_> = (0..20).map(|_| waiting(&budget, 'a')).collect();
    let newcomer = waiting(&budget, 'b');
    drop(held);
    assert!(backlog.iter_mut().all(|request| request.now_or_never().is_none()));
    assert!(newcomer.now_or_never().unwrap().is_ok());
}

#[tokio::test]
async fn each_caller_leaves_places_in_the_queue_until_it_is_full() {
    let budget = budget(1, 1, 8);
    let _held = at_once(&budget, 'a', 1).unwrap();
    let mut queue = Vec::new();
    for (caller, places) in [('a', 4), ('b', 2), ('c', 1), ('d', 1)] {
        queue.extend((0..places).map(|_| waiting(&budget, caller)));
        assert_eq!(at_once(&budget, caller, 1).err(), Some(Overload::TooManyOfCaller));
    }
    assert_eq!(at_once(&budget, 'e', 1).err(), Some(Overload::ServerBusy));
    assert_eq!(budget.refused.get(), 5);
    assert!(budget.acquire_next('a', 1).now_or_never().is_none());

    queue.pop();
    drop(waiting(&budget, 'e'));
}

#[tokio::test(start_paused = true)]
async fn no_request_waits_for_ever() {
    let budget = budget(1, 1, 8);
    let _held = at_once(&budget, 'a', 1).unwrap();
    assert_eq!(budget.acquire('b', 1).await.err(), Some(Overload::ServerBusy));
}

#[tokio::test]
async fn callers_who_have_left_are_forgotten() {
    let budget = budget(1, 1, 8);
    ('a'..='z').for_each(|caller| drop(at_once(&budget, caller, 1)));
    assert_eq!(budget.shares.lock().len(), 1);
}
