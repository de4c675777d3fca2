//! The directory's tests of submitted forms. `directory_suite!` includes them.

use futures_util::future::join_all;
use hopwell_core::ports::{Directory, FormContent, FormId, SentForm, Write};

use super::winners;
use crate::samples::time;

#[doc(hidden)]
#[macro_export]
macro_rules! forms_suite {
    ($set_up:ident) => {
        $crate::suite!(
            forms,
            $set_up,
            [a_form_is_claimed_once_and_then_expires, a_sender_evicts_only_their_own_forms]
        );
    };
}

pub async fn a_form_is_claimed_once_and_then_expires(directory: &dyn Directory) {
    let id = FormId([1; 32]);
    let claim = || directory.claim_form(id, [1; 16], time(1), 10);
    assert_eq!(claim().await, Ok(Write::Applied));
    directory.remove_form(id).await.unwrap();
    assert_eq!(winners(&join_all([(); 8].map(|()| claim())).await), 1);
    let sent = |content| Ok(Some(SentForm { sent_at: time(1), content }));
    assert_eq!(directory.sent_form(id).await, sent(None));

    let content = FormContent { bytes: vec![0, 255], expires_at: time(5) };
    directory.set_form_content(id, content.clone()).await.unwrap();
    directory.sweep_forms(time(4), time(0)).await.unwrap();
    assert_eq!(directory.sent_form(id).await, sent(Some(content.clone())));
    directory.sweep_forms(time(5), time(0)).await.unwrap();
    let emptied = FormContent { bytes: Vec::new(), ..content };
    assert_eq!(directory.sent_form(id).await, sent(Some(emptied)));
    directory.sweep_forms(time(5), time(1)).await.unwrap();
    assert_eq!(directory.sent_form(id).await, Ok(None));
}

pub async fn a_sender_evicts_only_their_own_forms(directory: &dyn Directory) {
    let mut kept = Vec::new();
    for (n, sender) in [(0, 1), (1, 2), (2, 2), (3, 2), (4, 2)] {
        let claimed = directory.claim_form(FormId([n; 32]), [sender; 16], time(n.into()), 2).await;
        assert_eq!(claimed, Ok(Write::Applied));
    }
    for n in 0..5 {
        kept.extend(directory.sent_form(FormId([n; 32])).await.unwrap().map(|_| n));
    }
    assert_eq!(kept, [0, 3, 4]);
}
