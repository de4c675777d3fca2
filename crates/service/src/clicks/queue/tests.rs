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
