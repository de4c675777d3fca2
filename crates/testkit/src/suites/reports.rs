use futures_util::future::join_all;
use hopwell_core::{
    Label, LinkId, LinkKey, OwnerId, Owners, PasswordHash, Share, ShareId, Shared, Token, UserId,
    conversion::{Conversion, Money, TrackedClick},
    ports::{Added, Directory, Write},
};

use crate::samples::time;

#[macro_export]
macro_rules! reports_suite {
    ($set_up:ident) => {
        $crate::suite!(
            reports,
            $set_up,
            [
                shares_are_found_by_token_and_follow_their_tag,
                a_conversion_counts_once_in_its_workspace_and_for_its_link,
                conversions_are_summed_moved_purged_and_forgotten,
            ]
        );
    };
}

pub async fn shares_are_found_by_token_and_follow_their_tag(directory: &dyn Directory) {
    let (owner, link) = (OwnerId::generate(), LinkId::generate());
    let share = |subject, second| Share {
        id: ShareId::generate(),
        token: Token::derived("share", &ShareId::generate().to_string()),
        owner,
        subject,
        password: (second == 1).then(|| PasswordHash("hash".into())),
        expires_at: (second == 1).then(|| time(9)),
        created_by: UserId::generate(),
        created_at: time(second),
    };
    let of_link = share(Shared::Link(link, LinkKey::from_stored("go.example", "a")), 1);
    let [spring, summer] =
        [("Spring", 2), ("Summer", 3)].map(|(tag, at)| share(Shared::Tag(tag.into()), at));
    for share in [&of_link, &spring, &summer] {
        assert_eq!(directory.add_share(share, 3).await, Ok(Write::Applied));
        assert_eq!(directory.share_by_token(&share.token).await, Ok(Some(share.clone())));
    }
    assert_eq!(
        directory.add_share(&share(Shared::Tag("x".into()), 4), 3).await,
        Ok(Write::Conflict)
    );

    for (owner, old, new, outcome) in [
        (owner, "SPRING", Some("Lent"), Write::Applied),
        (OwnerId::generate(), "lent", None, Write::Conflict),
        (owner, "summer", None, Write::Applied),
    ] {
        assert_eq!(directory.rename_shared_tag(owner, old, new).await, Ok(outcome));
    }
    let lent = Share { subject: Shared::Tag("Lent".into()), ..spring };
    assert_eq!(directory.shares(owner).await, Ok(vec![lent.clone(), of_link.clone()]));
    directory.remove_shares_of_links(&[link]).await.unwrap();
    assert_eq!(directory.share(of_link.id).await, Ok(None));
    assert_eq!(directory.remove_share(lent.id).await, Ok(Write::Applied));
    assert_eq!(directory.remove_share(lent.id).await, Ok(Write::Conflict));
}

fn conversion(link: LinkId, click: u8, event: &str, value: Option<(u64, &str)>) -> Conversion {
    let key = LinkKey::from_stored("", &link.to_string());
    Conversion {
        id: LinkId::generate().to_bytes(),
        link,
        click: TrackedClick {
            id: [click; 12],
            link: key,
            minute: click.into(),
            fingerprints: [1, 2, 3, 4, 5, u32::MAX],
        },
        event: Label::from_stored(event.into()),
        value: value.and_then(|(amount, code)| Money::parse(Some(amount), Some(code)).unwrap()),
        reported_at: time(1),
    }
}

pub async fn a_conversion_counts_once_in_its_workspace_and_for_its_link(directory: &dyn Directory) {
    let ([owner, other], [a, b]) =
        ([(); 2].map(|()| OwnerId::generate()), [(); 2].map(|()| LinkId::generate()));
    let sale = conversion(a, 1, "sale", Some((5, "EUR")));
    let racing = join_all([(); 4].map(|()| directory.add_conversion(owner, &sale, 2, &[]))).await;
    let repeat = Ok(Added::Repeat(sale.clone()));
    assert_eq!(racing.iter().filter(|added| **added == Ok(Added::New)).count(), 1);
    assert_eq!(racing.iter().filter(|added| **added == repeat).count(), 3);

    let on_another_link = Conversion { id: sale.id, ..conversion(b, 2, "sale", None) };
    assert_eq!(directory.add_conversion(owner, &on_another_link, 2, &[]).await, repeat);
    assert_eq!(directory.add_conversion(other, &sale, 2, &[]).await, repeat);
    assert_eq!(directory.add_conversion(other, &on_another_link, 2, &[]).await, Ok(Added::New));

    for (event, added) in
        [("signup", Added::New), ("third", Added::TooManyEvents), ("sale", Added::New)]
    {
        assert_eq!(
            directory.add_conversion(owner, &conversion(a, 1, event, None), 2, &[]).await,
            Ok(added)
        );
    }
}

pub async fn conversions_are_summed_moved_purged_and_forgotten(directory: &dyn Directory) {
    let ([owner, heir], [a, b]) =
        ([(); 2].map(|()| OwnerId::generate()), [(); 2].map(|()| LinkId::generate()));
    for new in [
        conversion(a, 20, "sale", Some((Money::MAX_AMOUNT, "EUR"))),
        conversion(a, 10, "sale", Some((5, "EUR"))),
        conversion(a, 10, "sale", Some((7, "USD"))),
        conversion(a, 10, "signup", None),
        conversion(b, 15, "signup", None),
    ] {
        directory.add_conversion(owner, &new, 9, &[]).await.unwrap();
    }
    let sums = async |period, event| {
        let sums = directory.conversion_sums(&[a], period, event).await.unwrap();
        assert!(
            sums.iter().all(|sum| sum.link == a && sum.fingerprints == [1, 2, 3, 4, 5, u32::MAX])
        );
        let mut sums = Vec::from_iter(sums.into_iter().map(|sum| match sum.event {
            None => format!("{} clicks", sum.count),
            Some((event, None)) => format!("{} {event}", sum.count),
            Some((event, Some(value))) => format!("{} {event} {value}", sum.count),
        }));
        sums.sort();
        sums
    };
    let all = ["1 sale 0.07 USD", "1 signup", "2 clicks", "2 sale 10,000,000,000.05 EUR"];
    assert_eq!(sums(10..21, None).await, all);
    assert_eq!(sums(0..20, Some("sale")).await, ["1 clicks", "1 sale 0.05 EUR", "1 sale 0.07 USD"]);

    let links = async |owners: Owners, since, after| {
        let links = directory.converting_links(owners, since, after, 9).await.unwrap();
        Vec::from_iter(links.into_iter().map(|(id, _)| id))
    };
    assert_eq!(links(owner.into(), 15, None).await, [a, b]);
    assert_eq!(links(owner.into(), 16, None).await, [a]);
    assert_eq!(links(Owners::All, 0, Some(a)).await, [b]);
    assert_eq!(links(Owners::Only(None), 0, None).await, []);
    directory.move_conversions(&[b], heir).await.unwrap();
    assert_eq!(links(heir.into(), 0, None).await, [b]);

    directory.purge_conversions(20).await.unwrap();
    assert_eq!(sums(0..99, None).await, ["1 clicks", "1 sale 10,000,000,000.00 EUR"]);
    assert_eq!(links(Owners::All, 0, None).await, [a]);
    directory.forget_conversions(&[a]).await.unwrap();
    assert!(sums(0..99, None).await.is_empty() && links(Owners::All, 0, None).await.is_empty());
}
