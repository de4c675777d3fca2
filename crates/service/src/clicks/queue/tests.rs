use super::*;

#[test]
fn items_dropped_by_a_full_queue_are_counted() {
    let queue = Queue::new(3);
    assert!(queue.push(0));
    assert_eq!(queue.extend(1..6), 3);
    assert!(!queue.push(6));
    assert_eq!(queue.take(), [0, 1, 2]);
    assert!(queue.push(7));
}

#[tokio::test(start_paused = true)]
async fn a_whole_batch_is_taken_at_once_and_a_smaller_one_later() {
    let (queue, patience) = (Queue::new(1_000), Duration::from_secs(1));
    let wait_after = async |pushes: usize| {
        let began = tokio::time::Instant::now();
        let push = async { assert!((0..pushes).all(|item| queue.push(item))) };
        let taking = timeout(10 * patience, queue.until_worth_taking(patience));
        let (woken, ()) = tokio::join!(taking, push);
        assert_eq!(queue.take().len(), pushes);
        woken.ok().map(|()| began.elapsed())
    };
    assert_eq!(wait_after(BATCH).await, Some(Duration::ZERO));
    assert_eq!(wait_after(BATCH - 1).await, Some(patience));
    assert_eq!(wait_after(3 * BATCH).await, Some(Duration::ZERO));
    assert_eq!(wait_after(0).await, None);
}
