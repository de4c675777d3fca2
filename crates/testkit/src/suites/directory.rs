use futures_util::future::{join_all, try_join_all};
use hopwell_core::{
    ApiKey, Brand, Destination, Domain, DomainSettings, ImageId, Issuers, KeyHash, Role, User,
    UserId,
    ports::{Directory, Issuance, Retirement, VisitorKey, Write},
};

use super::winners;
use crate::samples::{api_key, time, user};

#[macro_export]
macro_rules! directory_suite {
    ($set_up:ident) => {
        $crate::suite!(
            directory,
            $set_up,
            [
                racing_nodes_agree_on_a_secret,
                only_the_requested_days_visitor_keys_are_kept,
                the_issuance_floor_only_rises_and_its_length_only_falls,
                there_is_one_first_user,
                an_email_address_has_one_user,
                keys_are_found_replaced_and_removed,
                a_retired_user_has_no_keys,
                a_key_needs_its_issuers_to_be_administrators,
                an_administrators_revoked_key_is_remembered,
                the_last_administrator_cannot_be_retired,
                an_email_address_changes_unless_it_is_taken,
                racing_demotions_leave_an_administrator,
                domain_settings_are_replaced_and_removed,
            ]
        );
        $crate::logins_suite!($set_up);
        $crate::watchdog_suite!($set_up);
        $crate::moderation_suite!($set_up);
        $crate::cluster_suite!($set_up);
        $crate::forms_suite!($set_up);
        $crate::teams_suite!($set_up);
        $crate::campaigns_suite!($set_up);
        $crate::reports_suite!($set_up);
        $crate::certificates_suite!($set_up);
        $crate::webhooks_suite!($set_up);
    };
}

pub(super) async fn add(directory: &dyn Directory, user: User) -> User {
    assert_eq!(directory.add_user(&user).await, Ok(Write::Applied));
    user
}

pub async fn racing_nodes_agree_on_a_secret(directory: &dyn Directory) {
    let secrets = try_join_all((0..8).map(|n| directory.secret("codes", [n; 16]))).await.unwrap();
    assert_eq!(secrets, [secrets[0]; 8]);
    assert_eq!(directory.secret("codes", [9; 16]).await, Ok(secrets[0]));
    assert_eq!(directory.secret("another", [9; 16]).await, Ok([9; 16]));
}

pub async fn the_issuance_floor_only_rises_and_its_length_only_falls(directory: &dyn Directory) {
    assert_eq!(directory.issuance().await, Ok(None));
    let record = |first, floor, shortest_length| {
        directory.record_issuance(first, Issuance { floor, shortest_length })
    };
    for (first, floor, length) in [(0, 1_000, 7), (1_000, 2_000, 5), (3_000, 1 << 40, 8)] {
        assert_eq!(winners(&join_all([(); 8].map(|()| record(first, floor, length))).await), 1);
    }
    assert_eq!(record(2_000, 3_000, 4).await, Ok(Write::Conflict));
    assert_eq!(
        directory.issuance().await,
        Ok(Some(Issuance { floor: 1 << 40, shortest_length: 5 }))
    );
}

pub async fn there_is_one_first_user(directory: &dyn Directory) {
    let admins = [(); 8].map(|()| User { email: None, ..user("a@example.com", Role::Admin) });
    let keys: Vec<_> = admins.iter().zip(0..).map(|(admin, n)| api_key(admin, n)).collect();
    let adds = admins.iter().zip(&keys).map(|(admin, key)| directory.add_first_user(admin, key));
    assert_eq!(winners(&join_all(adds).await), 1);
    let (users, keys) = (directory.users().await.unwrap(), directory.keys(None).await.unwrap());
    assert_eq!((users.len(), keys.len(), keys[0].user), (1, 1, users[0].id));
}

pub async fn an_email_address_has_one_user(directory: &dyn Directory) {
    let first = add(directory, user("z@example.com", Role::Admin)).await;
    let second = add(directory, user("a@example.com", Role::Member)).await;
    assert_eq!(directory.add_user(&user("z@example.com", Role::Member)).await, Ok(Write::Conflict));
    assert_eq!(directory.user(second.id).await, Ok(Some(second.clone())));
    assert_eq!(directory.user(UserId::generate()).await, Ok(None));
    assert_eq!(directory.users().await, Ok(vec![first, second]));
}

pub async fn keys_are_found_replaced_and_removed(directory: &dyn Directory) {
    let one = add(directory, user("one@example.com", Role::Admin)).await;
    let other = add(directory, user("other@example.com", Role::Member)).await;
    let (key, others) = (api_key(&one, 1), ApiKey { read_only: true, ..api_key(&other, 2) });
    for key in [&key, &others] {
        assert_eq!(directory.put_key(key).await, Ok(Write::Applied));
    }
    assert_eq!(directory.put_key(&api_key(&other, 1)).await, Ok(Write::Conflict));
    let nobody = user("nobody@example.com", Role::Member);
    assert_eq!(directory.put_key(&api_key(&nobody, 3)).await, Ok(Write::Conflict));
    assert_eq!(directory.key_with_hash(key.hash).await, Ok(Some((key.clone(), one))));
    assert_eq!(directory.keys(Some(other.id)).await, Ok(vec![others.clone()]));
    assert_eq!(directory.keys(None).await, Ok(vec![key.clone(), others.clone()]));

    let replaced = ApiKey { hash: KeyHash([4; 32]), ..key.clone() };
    assert_eq!(directory.put_key(&replaced).await, Ok(Write::Applied));
    assert_eq!(directory.key_with_hash(key.hash).await, Ok(None));
    assert_eq!(directory.key(key.id).await, Ok(Some(replaced)));

    directory.remove_key(key.id).await.unwrap();
    assert_eq!(directory.keys(None).await, Ok(vec![others]));
}

pub async fn a_retired_user_has_no_keys(directory: &dyn Directory) {
    let member = add(directory, user("member@example.com", Role::Member)).await;
    assert_eq!(directory.put_key(&api_key(&member, 1)).await, Ok(Write::Applied));
    directory.remove_user(member.id, time(0)).await.unwrap();
    for _ in 0..2 {
        assert_eq!(directory.retire_user(member.id).await, Ok(Retirement::Retired));
    }
    assert_eq!(directory.users().await, Ok(vec![User { retired: true, ..member.clone() }]));
    assert_eq!(directory.put_key(&api_key(&member, 2)).await, Ok(Write::Conflict));
    assert_eq!(directory.keys(None).await, Ok(vec![]));

    directory.remove_user(member.id, time(0)).await.unwrap();
    assert_eq!(directory.retire_user(member.id).await, Ok(Retirement::NoSuchUser));
    add(directory, user("member@example.com", Role::Member)).await;
}

pub async fn the_last_administrator_cannot_be_retired(directory: &dyn Directory) {
    add(directory, user("member@example.com", Role::Member)).await;
    let admins = (0..8).map(|n| add(directory, user(&format!("{n}@example.com"), Role::Admin)));
    let admins = join_all(admins).await;
    let outcomes = try_join_all(admins.iter().map(|admin| directory.retire_user(admin.id))).await;
    let kept = outcomes.unwrap().into_iter().filter(|o| *o == Retirement::LastAdministrator);
    assert_eq!(kept.count(), 1);
}

pub async fn an_email_address_changes_unless_it_is_taken(directory: &dyn Directory) {
    let one = add(directory, user("one@example.com", Role::Admin)).await;
    let other = add(directory, user("other@example.com", Role::Member)).await;
    let email = "new@example.com".parse().unwrap();
    assert_eq!(directory.set_email(UserId::generate(), &email, true).await, Ok(Write::Conflict));
    for _ in 0..2 {
        assert_eq!(directory.set_email(one.id, &email, true).await, Ok(Write::Applied));
    }
    assert_eq!(directory.set_email(other.id, &email, true).await, Ok(Write::Conflict));
    assert_eq!(directory.users().await, Ok(vec![User { email: Some(email), ..one }, other]));
}

pub async fn racing_demotions_leave_an_administrator(directory: &dyn Directory) {
    let users = (0..8).map(|n| add(directory, user(&format!("{n}@example.com"), Role::Member)));
    let users = join_all(users).await;
    let set_all = |role| join_all(users.iter().map(move |user| directory.set_role(user.id, role)));
    assert_eq!(winners(&set_all(Role::Admin).await), 8);
    assert_eq!(winners(&set_all(Role::Member).await), 7);
    let users = directory.users().await.unwrap();
    assert_eq!(users.iter().filter(|user| user.role == Role::Admin).count(), 1);
    assert_eq!(directory.set_role(UserId::generate(), Role::Admin).await, Ok(Write::Conflict));
}

pub async fn domain_settings_are_replaced_and_removed(directory: &dyn Directory) {
    let plain =
        DomainSettings { domain: Domain::from_stored("go.example"), ..DomainSettings::default() };
    let [home, not_found] = ["https://a.example/", "https://b.example/"].map(Destination::parse);
    let (home, not_found) = (home.ok(), not_found.ok());
    let (name, color) = (Brand::name("Acme").unwrap(), "1a2b3c".parse().ok());
    let (gone, brand) = (home.clone(), Brand { name, color, logo: Some(ImageId::generate()) });
    let full = DomainSettings { home, not_found, gone, brand, is_retired: true, ..plain.clone() };
    for settings in [&plain, &DomainSettings::default(), &full] {
        directory.put_domain(settings).await.unwrap();
    }
    let mut domains = directory.domains().await.unwrap();
    domains.sort_by_key(|settings| settings.domain.clone());
    assert_eq!(domains, [DomainSettings::default(), full]);
    assert_eq!(directory.remove_domain(&plain.domain).await, Ok(Write::Applied));
    assert_eq!(directory.remove_domain(&Domain::DEFAULT).await, Ok(Write::Conflict));
    assert_eq!(directory.domains().await, Ok(vec![DomainSettings::default()]));
}

pub async fn only_the_requested_days_visitor_keys_are_kept(directory: &dyn Directory) {
    let offer = async |today: u32, value: u8| {
        let candidates = [today, today + 1].map(|day| VisitorKey { day, value: [value; 16] });
        let kept = directory.visitor_keys(candidates.into()).await.unwrap();
        kept.iter().map(|key| (key.day, key.value[0])).collect::<Vec<_>>()
    };
    let racing = join_all((0..8).map(|value| offer(100, value))).await;
    assert!(racing.iter().all(|keys| keys.len() == 2 && *keys == racing[0]), "{racing:?}");
    assert_eq!(offer(101, 50).await, [racing[0][1], (102, 50)]);
    assert_eq!(offer(100, 60).await, [(100, 60), racing[0][1]]);
    assert_eq!(offer(101, 70).await, [racing[0][1], (102, 70)]);
}

pub async fn a_key_needs_its_issuers_to_be_administrators(directory: &dyn Directory) {
    let first = add(directory, user("first@example.com", Role::Admin)).await;
    let second = add(directory, user("second@example.com", Role::Admin)).await;
    let holder = add(directory, user("holder@example.com", Role::Member)).await;
    let issuers = Issuers::default().followed_by(first.id).followed_by(second.id);
    let key = ApiKey { issuers, ..api_key(&holder, 1) };
    assert_eq!(directory.put_key(&key).await, Ok(Write::Applied));
    assert_eq!(directory.key(key.id).await, Ok(Some(key.clone())));

    assert_eq!(directory.set_role(first.id, Role::Member).await, Ok(Write::Applied));
    assert_eq!(directory.key(key.id).await, Ok(None));
    assert_eq!(directory.put_key(&key).await, Ok(Write::Conflict));
}

pub async fn an_administrators_revoked_key_is_remembered(directory: &dyn Directory) {
    let stays = add(directory, user("stays@example.com", Role::Admin)).await;
    let leaves = add(directory, user("leaves@example.com", Role::Admin)).await;
    let keys = [api_key(&stays, 1), api_key(&stays, 2), api_key(&leaves, 3)];
    for key in &keys {
        assert_eq!(directory.put_key(key).await, Ok(Write::Applied));
    }
    directory.remove_key(keys[1].id).await.unwrap();
    assert_eq!(directory.retire_user(leaves.id).await, Ok(Retirement::Retired));
    let revoked = try_join_all(keys.iter().map(|key| directory.was_revoked(key.hash))).await;
    assert_eq!(revoked, Ok(vec![false, true, true]));
}
