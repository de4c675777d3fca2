use futures_util::FutureExt;

use super::*;

#[test]
fn a_wait_is_for_all_earlier_writes_and_no_later_one() {
    let writes = WriteTracker::default();
    let earlier = writes.begin();
    assert_eq!(writes.finish().now_or_never(), None);
    let mut second_wait = Box::pin(writes.finish());
    assert_eq!((&mut second_wait).now_or_never(), None);
    let _later = writes.begin();
    drop(earlier);
    assert_eq!(second_wait.now_or_never(), Some(()));
}
