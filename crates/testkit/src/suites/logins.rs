//! The directory's tests of invitations, passwords and sessions. `directory_suite!` includes them.

use futures_util::future::{join_all, try_join_all};
use hopwell_core::{
    ApiKey, Domain, Email, Issuers, Login, Pass, PasswordHash, Role, SignInMethod, TokenHash, User,
    ports::{Acceptance, Directory, Proof, Retirement, Write},
};

use super::{directory::add, winners};
use crate::samples::{api_key, time, user};

#[doc(hidden)]
#[macro_export]
macro_rules! logins_suite {
    ($set_up:ident) => {
        $crate::suite!(
            logins,
            $set_up,
            [
                one_of_racing_uses_of_an_invitation_wins,
                a_new_invitation_replaces_the_old_one,
                a_taken_address_does_not_use_up_an_invitation,
                a_user_keeps_the_newest_sessions,
                a_new_password_ends_sessions_and_invitations,
                a_domain_pass_is_redeemed_once_and_ends_with_its_session,
                a_retired_user_cannot_sign_in,
                expired_sessions_and_invitations_are_removed,
                an_administrator_can_leave_only_if_another_has_access,
            ]
        );
    };
}

/// Returns a session or invitation that expires `n` seconds into the year.
fn pass(user: &User, n: u8) -> Pass {
    Pass { hash: TokenHash([n; 32]), user: user.id, expires_at: time(n.into()) }
}

fn hash(name: impl ToString) -> PasswordHash {
    PasswordHash(name.to_string())
}

fn email(user: &User) -> &Email {
    user.email.as_ref().unwrap()
}

async fn invite(directory: &dyn Directory, user: &User, n: u8) -> TokenHash {
    assert_eq!(directory.put_invitation(pass(user, n), None).await, Ok(Write::Applied));
    pass(user, n).hash
}

async fn member_with_password(directory: &dyn Directory, address: &str) -> Login {
    let member = add(directory, user(address, Role::Member)).await;
    let (invitation, password) = (invite(directory, &member, 255).await, hash(address));
    let accepted = directory.accept_invitation(invitation, email(&member), &password).await;
    assert_eq!(accepted, Ok(Acceptance::Accepted));
    Login { user: User { has_password: true, ..member }, password }
}

async fn sign_in(directory: &dyn Directory, login: &Login, n: u8) -> Write {
    directory.add_session(pass(&login.user, n), Proof::Password(&login.password), 3).await.unwrap()
}

/// Returns which of the sessions 0 to 9 exist.
async fn sessions(directory: &dyn Directory) -> Vec<u8> {
    let found = try_join_all((0..10).map(|n| directory.session(TokenHash([n; 32])))).await;
    found.unwrap().into_iter().flatten().map(|(session, ..)| session.hash.0[0]).collect()
}

pub async fn one_of_racing_uses_of_an_invitation_wins(directory: &dyn Directory) {
    let admin = add(directory, User { email: None, ..user("a@example.com", Role::Admin) }).await;
    let invitation = invite(directory, &admin, 1).await;
    let tries: Vec<(Email, _)> =
        (0..8).map(|n| (format!("{n}@example.com").parse().unwrap(), hash(n))).collect();
    let uses = tries.iter().map(|(to, hash)| directory.accept_invitation(invitation, to, hash));
    let outcomes = try_join_all(uses).await.unwrap();
    let lost = outcomes.iter().filter(|outcome| **outcome == Acceptance::NoSuchInvitation);
    assert_eq!(lost.count(), 7);
    for ((email, password), outcome) in tries.into_iter().zip(outcomes) {
        let user = User { email: Some(email.clone()), has_password: true, ..admin.clone() };
        let login = (outcome == Acceptance::Accepted).then_some(Login { user, password });
        assert_eq!(directory.login(&email).await, Ok(login));
    }
}

pub async fn a_new_invitation_replaces_the_old_one(directory: &dyn Directory) {
    let login = member_with_password(directory, "a@example.com").await;
    let member = &login.user;
    assert_eq!(sign_in(directory, &login, 1).await, Write::Applied);
    let (old, new) = (invite(directory, member, 2).await, invite(directory, member, 3).await);
    assert_eq!(directory.invitation(old).await, Ok(None));
    assert_eq!(directory.invitation(new).await, Ok(Some((pass(member, 3), member.clone()))));
    assert_eq!(directory.invitations().await, Ok(vec![pass(member, 3)]));
    assert_eq!(directory.invitation(pass(member, 1).hash).await, Ok(None));
    assert_eq!(sessions(directory).await, [1]);

    let accepted = directory.accept_invitation(new, email(member), &hash("new")).await;
    assert_eq!((accepted, sessions(directory).await), (Ok(Acceptance::Accepted), vec![]));
    let nobody = user("nobody@example.com", Role::Member);
    assert_eq!(directory.put_invitation(pass(&nobody, 4), None).await, Ok(Write::Conflict));
}

pub async fn a_taken_address_does_not_use_up_an_invitation(directory: &dyn Directory) {
    let other = member_with_password(directory, "other@example.com").await;
    let member = add(directory, user("a@example.com", Role::Member)).await;
    let invitation = invite(directory, &member, 1).await;
    let refused = directory.accept_invitation(invitation, email(&other.user), &hash("new")).await;
    assert_eq!(refused, Ok(Acceptance::EmailTaken));
    assert_eq!(directory.login(email(&member)).await, Ok(None));
    assert_eq!(directory.invitation(invitation).await, Ok(Some((pass(&member, 1), member))));
    assert_eq!(directory.login(email(&other.user)).await, Ok(Some(other)));
}

pub async fn a_user_keeps_the_newest_sessions(directory: &dyn Directory) {
    let one = member_with_password(directory, "one@example.com").await;
    let other = member_with_password(directory, "other@example.com").await;
    for (login, n) in [(&other, 0), (&one, 5), (&one, 3), (&one, 4), (&one, 6), (&one, 1)] {
        assert_eq!(sign_in(directory, login, n).await, Write::Applied);
    }
    assert_eq!(sessions(directory).await, [0, 1, 5, 6]);
    let session = pass(&one.user, 5);
    assert_eq!(
        directory.session(session.hash).await,
        Ok(Some((session, one.user, SignInMethod::Password)))
    );
    directory.remove_session(session.hash).await.unwrap();
    assert_eq!(sessions(directory).await, [0, 1, 6]);
}

pub async fn a_new_password_ends_sessions_and_invitations(directory: &dyn Directory) {
    let one = member_with_password(directory, "one@example.com").await;
    let other = member_with_password(directory, "other@example.com").await;
    assert_eq!(sign_in(directory, &one, 1).await, Write::Applied);
    assert_eq!(sign_in(directory, &other, 2).await, Write::Applied);
    invite(directory, &one.user, 3).await;

    let hashes: Vec<_> = (0..8).map(hash).collect();
    let changes = join_all(hashes.iter().map(|new| directory.replace_password(&one, new))).await;
    assert_eq!(winners(&changes), 1);
    assert_eq!(sign_in(directory, &one, 4).await, Write::Conflict);
    assert_eq!((sessions(directory).await, directory.invitations().await), (vec![2], Ok(vec![])));
    let login = directory.login(email(&one.user)).await.unwrap().unwrap();
    let winner = changes.iter().position(|change| *change == Ok(Write::Applied)).unwrap();
    assert_eq!(login.password, hashes[winner]);
}

pub async fn a_retired_user_cannot_sign_in(directory: &dyn Directory) {
    let login = member_with_password(directory, "a@example.com").await;
    assert_eq!(sign_in(directory, &login, 1).await, Write::Applied);
    invite(directory, &login.user, 2).await;
    assert_eq!(directory.retire_user(login.user.id).await, Ok(Retirement::Retired));
    assert_eq!(sign_in(directory, &login, 3).await, Write::Conflict);
    assert_eq!(directory.put_invitation(pass(&login.user, 4), None).await, Ok(Write::Conflict));
    assert_eq!(directory.login(email(&login.user)).await, Ok(None));
    assert_eq!((sessions(directory).await, directory.invitations().await), (vec![], Ok(vec![])));
    directory.remove_user(login.user.id, time(0)).await.unwrap();
}

pub async fn expired_sessions_and_invitations_are_removed(directory: &dyn Directory) {
    let one = member_with_password(directory, "one@example.com").await;
    let other = member_with_password(directory, "other@example.com").await;
    for (login, n) in [(&one, 5), (&other, 6)] {
        assert_eq!(sign_in(directory, login, n).await, Write::Applied);
        invite(directory, &login.user, n).await;
    }
    directory.remove_expired_passes(time(5)).await.unwrap();
    assert_eq!(sessions(directory).await, [6]);
    assert_eq!(directory.invitations().await, Ok(vec![pass(&other.user, 6)]));
}

pub async fn an_administrator_can_leave_only_if_another_has_access(directory: &dyn Directory) {
    let first = add(directory, user("first@example.com", Role::Admin)).await;
    let next = add(directory, user("next@example.com", Role::Admin)).await;
    let put = async |key: ApiKey| assert_eq!(directory.put_key(&key).await, Ok(Write::Applied));
    let must_stay = async || {
        assert_eq!(directory.set_role(first.id, Role::Member).await, Ok(Write::Conflict));
        assert_eq!(directory.retire_user(first.id).await, Ok(Retirement::LastAdministrator));
    };
    let give_password = async |user: &User, n| {
        let (invitation, email) = (pass(user, n), user.email.as_ref().unwrap());
        assert_eq!(directory.put_invitation(invitation, None).await, Ok(Write::Applied));
        directory.accept_invitation(invitation.hash, email, &hash(n)).await.unwrap();
    };
    put(api_key(&first, 1)).await;
    put(ApiKey { issuers: Issuers::default().followed_by(first.id), ..api_key(&next, 2) }).await;
    put(ApiKey { read_only: true, ..api_key(&next, 3) }).await;
    must_stay().await;

    // The other administrator's own key is enough only while the one who leaves has no password.
    put(api_key(&next, 4)).await;
    for role in [Role::Member, Role::Admin] {
        assert_eq!(directory.set_role(first.id, role).await, Ok(Write::Applied));
    }
    give_password(&first, 1).await;
    must_stay().await;
    give_password(&next, 2).await;
    assert_eq!(directory.retire_user(first.id).await, Ok(Retirement::Retired));
}

pub async fn a_domain_pass_is_redeemed_once_and_ends_with_its_session(directory: &dyn Directory) {
    let ann = member_with_password(directory, "ann@example.com").await;
    let (session, domain, hash) =
        (pass(&ann.user, 1), Domain::from_stored("go.example"), |n| TokenHash([n; 32]));
    let issue = async |n: u8| {
        directory.add_domain_pass(hash(n), session.hash, &domain, time(n.into()), 2).await
    };
    assert_eq!(issue(10).await, Ok(Write::Conflict));
    assert_eq!(sign_in(directory, &ann, 1).await, Write::Applied);
    for n in [10, 11, 12] {
        assert_eq!(issue(n).await, Ok(Write::Applied));
    }
    // The first has made room for the third, the second has expired, and the third is for one domain.
    for (token, on, now) in [(10, &domain, 0), (11, &domain, 12), (12, &Domain::DEFAULT, 0)] {
        assert_eq!(
            directory.redeem_domain_pass(hash(token), hash(99), on, time(now)).await,
            Ok(Write::Conflict)
        );
    }
    assert_eq!(directory.session_of_domain_pass(hash(12), &domain).await, Ok(None));
    let racing = (20..24)
        .map(|cookie| directory.redeem_domain_pass(hash(12), hash(cookie), &domain, time(0)));
    let outcomes = join_all(racing).await;
    assert_eq!(winners(&outcomes), 1);
    let cookie = hash(20 + outcomes.iter().position(|it| *it == Ok(Write::Applied)).unwrap() as u8);
    assert_eq!(
        directory.redeem_domain_pass(cookie, hash(99), &domain, time(0)).await,
        Ok(Write::Conflict)
    );
    assert_eq!(directory.session_of_domain_pass(cookie, &domain).await, Ok(Some(session.hash)));
    assert_eq!(directory.session_of_domain_pass(cookie, &Domain::DEFAULT).await, Ok(None));
    directory.remove_session(session.hash).await.unwrap();
    assert_eq!(directory.session_of_domain_pass(cookie, &domain).await, Ok(None));
}
