use futures_util::future::join_all;
use hopwell_core::ports::{Directory, Write};

#[macro_export]
macro_rules! certificates_suite {
    ($set_up:ident) => {
        $crate::suite!(
            certificates,
            $set_up,
            [a_poll_finds_each_change_of_a_certificate, one_of_many_claims_on_a_host_wins,]
        );
    };
}

async fn changed_after(directory: &dyn Directory, revision: u64) -> Vec<String> {
    let records = directory.certificate_records(revision, 2).await.unwrap();
    records.iter().map(|it| format!("{} {} {}", it.revision, it.host, it.state)).collect()
}

pub async fn a_poll_finds_each_change_of_a_certificate(directory: &dyn Directory) {
    for (host, state) in [("a", "old"), ("b", "only"), ("c", "only"), ("a", "new")] {
        assert_eq!(directory.put_certificate_record(host, state, None).await, Ok(Write::Applied));
    }
    assert_eq!(changed_after(directory, 0).await, ["2 b only", "3 c only"]);
    assert_eq!(changed_after(directory, 3).await, ["4 a new"]);

    assert_eq!(directory.remove_certificate_record("a").await, Ok(Write::Conflict));
    assert_eq!(directory.remove_certificate_record("b").await, Ok(Write::Applied));
    assert_eq!(directory.put_certificate_record("b", "again", Some(0)).await, Ok(Write::Applied));
    assert_eq!(changed_after(directory, 3).await, ["4 a new", "5 b again"]);
}

pub async fn one_of_many_claims_on_a_host_wins(directory: &dyn Directory) {
    for revision in [0, 1] {
        let claims = (0..8).map(|_| directory.put_certificate_record("a", "", Some(revision)));
        let won = join_all(claims).await.into_iter().map(Result::unwrap);
        assert_eq!(won.filter(|write| *write == Write::Applied).count(), 1);
    }
}
