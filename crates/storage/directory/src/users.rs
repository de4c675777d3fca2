use async_trait::async_trait;
use hopwell_core::{
    ApiKey, Email, Role, SingleSignOn, User, UserId,
    ports::{Retirement, StoreResult, Users, Write},
};
use jiff::Timestamp;

use crate::{
    ACCOUNTS, Lane, Outcome, Row, SqlDirectory, Statement,
    driver::{guard, sql},
    keys, sessions, workspaces,
};

/// These are the columns that [`user`] reads.
pub(crate) const USER: &str =
    "users.id, email, email_confirmed, users.role, users.created_at, retired, disabled,
     password IS NOT NULL, totp_secret IS NOT NULL, oidc_subject IS NOT NULL, oidc_allowed, suspended";

/// This matches unless the user is [the last administrator](Retirement::LastAdministrator).
const HAS_SUCCESSOR: &str = r#"
    WITH full_keys AS (
        SELECT "user", issuers FROM api_keys
        WHERE NOT read_only AND workspace IS NULL AND valid_until IS NULL)
    SELECT 1 FROM users AS leaving WHERE id = $1 AND (role <> 'admin' OR disabled OR EXISTS (
        SELECT 1 FROM users WHERE role = 'admin' AND NOT retired AND NOT disabled AND id <> $1 AND (
            password IS NOT NULL OR oidc_subject IS NOT NULL
            OR leaving.password IS NULL AND leaving.oidc_subject IS NULL AND (
                EXISTS (SELECT 1 FROM full_keys WHERE "user" = users.id AND instr(issuers, $1) = 0)
                OR NOT EXISTS (SELECT 1 FROM full_keys WHERE "user" = $1)))))"#;

#[async_trait]
impl Users for SqlDirectory {
    async fn add_first_user(&self, user: &User, key: &ApiKey) -> StoreResult<Write> {
        let is_first = guard("SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM users)", &[]);
        let mut steps = vec![is_first, add(user)];
        steps.extend(keys::put(key));
        self.write_if(ACCOUNTS, steps).await
    }

    async fn add_user(&self, user: &User) -> StoreResult<Write> {
        self.write_if(ACCOUNTS, [add(user)]).await
    }

    async fn user(&self, id: UserId) -> StoreResult<Option<User>> {
        let query = sql(format!("SELECT {USER} FROM users WHERE id = $1"), &[&id]);
        self.first(Lane::Lookup, query, user).await
    }

    async fn user_with_email(&self, email: &Email) -> StoreResult<Option<User>> {
        let query = sql(format!("SELECT {USER} FROM users WHERE email = $1"), &[email]);
        self.first(Lane::Lookup, query, user).await
    }

    async fn has_several_users(&self) -> StoreResult<bool> {
        let query = sql("SELECT EXISTS (SELECT 1 FROM users LIMIT 1 OFFSET 1)", &[]);
        self.one(Lane::Lookup, query, Row::take).await
    }

    async fn users(&self) -> StoreResult<Vec<User>> {
        let query = sql(format!("SELECT {USER} FROM users ORDER BY created_at, id"), &[]);
        // This avoids the bulk lane, because a node reads the users before it can start.
        self.all(Lane::Write, query, user).await
    }

    async fn set_email(&self, id: UserId, email: &Email, is_confirmed: bool) -> StoreResult<Write> {
        let if_changed = r#""user" IN (SELECT id FROM users WHERE id = $1 AND email <> $2)"#;
        let cancel = |table| sql(format!("DELETE FROM {table} WHERE {if_changed}"), &[&id, email]);
        let update = "
            UPDATE users SET email = $2, email_confirmed = $3,
                             oidc_allowed = oidc_allowed AND coalesce(email = $2, FALSE)
            WHERE id = $1 AND NOT retired
            AND NOT EXISTS (SELECT 1 FROM users WHERE email = $2 AND id <> $1)";
        let update = guard(update, &[&id, email, &is_confirmed]);
        self.write_if(ACCOUNTS, [cancel("invitations"), cancel("challenges"), update]).await
    }

    async fn set_disabled(&self, id: UserId, disabled: bool) -> StoreResult<Write> {
        let mut steps = Vec::new();
        if disabled {
            steps.extend(step_down(id));
            steps.extend(sessions::end_all(id));
        }
        let update = "UPDATE users SET disabled = $2 WHERE id = $1 AND NOT retired";
        steps.push(guard(update, &[&id, &disabled]));
        steps.extend(disabled.then(workspaces::appoint_missing_managers));
        self.write_if(ACCOUNTS, steps).await
    }

    async fn set_role(&self, id: UserId, role: Role) -> StoreResult<Write> {
        let mut steps = if role == Role::Admin { Vec::new() } else { step_down(id) };
        let update =
            "UPDATE users SET role = $2 WHERE id = $1 AND NOT retired AND suspended IS NULL";
        steps.push(guard(update, &[&id, &role]));
        self.write_if(ACCOUNTS, steps).await
    }

    async fn set_suspension(&self, id: UserId, since: Option<Timestamp>) -> StoreResult<Write> {
        let update = "UPDATE users SET suspended = CASE WHEN $2 THEN coalesce(suspended, $3) END
                      WHERE id = $1 AND role = 'member' AND NOT (retired AND $2)";
        self.write_if(ACCOUNTS, [guard(update, &[&id, &since.is_some(), &since])]).await
    }

    async fn suspensions(&self) -> StoreResult<Vec<(UserId, Timestamp)>> {
        let query = "SELECT id, suspended FROM users WHERE suspended IS NOT NULL
                     UNION ALL SELECT id, suspended FROM removed_users WHERE suspended IS NOT NULL";
        // This avoids the bulk lane, because each node must learn of a suspension within a second.
        self.all(Lane::Write, sql(query, &[]), |row| Ok((row.take()?, row.take()?))).await
    }

    async fn retire_user(&self, id: UserId) -> StoreResult<Retirement> {
        let mut steps = vec![guard("UPDATE users SET retired = TRUE WHERE id = $1", &[&id])];
        steps.extend(step_down(id));
        steps.extend(keys::revoke(r#""user" = $1"#, &id));
        steps.extend(sessions::set_password(id, None));
        steps.push(sql("UPDATE users SET oidc_subject = NULL WHERE id = $1", &[&id]));
        steps.push(sql(r#"DELETE FROM members WHERE "user" = $1"#, &[&id]));
        steps.push(workspaces::appoint_missing_managers());
        Ok(match self.0.write(Lane::Write, ACCOUNTS, steps).await? {
            Outcome::Committed(_) => Retirement::Retired,
            Outcome::RolledBack(0) => Retirement::NoSuchUser,
            Outcome::RolledBack(_) => Retirement::LastAdministrator,
        })
    }

    async fn remove_user(&self, id: UserId, now: Timestamp) -> StoreResult<()> {
        let keep = "INSERT INTO removed_users
                    SELECT id, email, suspended, $2 FROM users WHERE id = $1 AND retired";
        let remove = sql("DELETE FROM users WHERE id = $1 AND retired", &[&id]);
        let [presets, shares, webhooks] = ["presets", "shares", "webhooks"].map(|table| {
            let own = "owner IN (SELECT id FROM users WHERE id = $1 AND retired)";
            sql(format!("DELETE FROM {table} WHERE {own}"), &[&id])
        });
        self.write(ACCOUNTS, [sql(keep, &[&id, &now]), presets, shares, webhooks, remove]).await
    }

    async fn email_of(&self, id: UserId) -> StoreResult<Option<Email>> {
        let query = "SELECT email FROM users WHERE id = $1
                     UNION ALL SELECT email FROM removed_users WHERE id = $1";
        Ok(self.first(Lane::Lookup, sql(query, &[&id]), Row::take).await?.flatten())
    }

    async fn id_of_email(&self, email: &Email) -> StoreResult<Option<UserId>> {
        let query = "SELECT id, NULL AS removed FROM users WHERE email = $1
                     UNION ALL SELECT id, removed_at FROM removed_users WHERE email = $1
                     ORDER BY removed DESC NULLS FIRST LIMIT 1";
        self.first(Lane::Bulk, sql(query, &[email]), Row::take).await
    }

    async fn erase_removed_user(&self, id: UserId) -> StoreResult<Write> {
        let own_events = "DELETE FROM audit_events
                          WHERE target = $2 AND action LIKE 'user.%' AND coalesce(actor, $1) = $1";
        let steps = [
            guard("UPDATE removed_users SET email = NULL WHERE id = $1", &[&id]),
            sql("DELETE FROM removed_users WHERE id = $1 AND suspended IS NULL", &[&id]),
            sql("DELETE FROM sent_forms WHERE sender = $1", &[&id]),
            sql(own_events, &[&id, &id.to_string()]),
        ];
        let erased = self.write_if(ACCOUNTS, steps).await?;
        self.0.scrub("removed_users").await.map(|()| erased)
    }

    async fn forget_removed_users(&self, cutoff: Timestamp) -> StoreResult<()> {
        let steps = [
            "DELETE FROM removed_users WHERE removed_at < $1 AND suspended IS NULL",
            "UPDATE removed_users SET email = NULL WHERE removed_at < $1 AND email IS NOT NULL",
        ];
        self.write(ACCOUNTS, steps.map(|step| sql(step, &[&cutoff]))).await
    }
}

pub(crate) fn is_not_retired(id: UserId) -> Statement {
    guard("SELECT 1 FROM users WHERE id = $1 AND NOT retired", &[&id])
}

pub(crate) fn is_enabled(id: UserId) -> Statement {
    guard("SELECT 1 FROM users WHERE id = $1 AND NOT retired AND NOT disabled", &[&id])
}

pub(crate) fn add(user: &User) -> Statement {
    guard(
        "INSERT INTO users (id, email, role, created_at, retired) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING",
        &[&user.id, &user.email, &user.role, &user.created_at, &user.retired],
    )
}

fn step_down(id: UserId) -> Vec<Statement> {
    [guard(HAS_SUCCESSOR, &[&id])].into_iter().chain(cancel_grants_by(id)).collect()
}

/// An administrator has seen the invitations and keys that they made for others, and could come
/// back with one of them.
pub(crate) fn cancel_grants_by(id: UserId) -> Vec<Statement> {
    let mut steps = vec![sql("DELETE FROM invitations WHERE made_by = $1", &[&id])];
    steps.extend(keys::revoke(r#""user" <> $1 AND instr(issuers, $1) > 0"#, &id));
    steps
}

pub(crate) fn user(row: &mut Row) -> StoreResult<User> {
    Ok(User {
        id: row.take()?,
        email: row.take()?,
        is_email_confirmed: row.take()?,
        role: row.take()?,
        created_at: row.take()?,
        retired: row.take()?,
        disabled: row.take()?,
        has_password: row.take()?,
        has_second_factor: row.take()?,
        single_sign_on: match (row.take()?, row.take()?) {
            (true, _) => SingleSignOn::Connected,
            (false, true) => SingleSignOn::Allowed,
            (false, false) => SingleSignOn::Off,
        },
        suspended_at: row.take()?,
    })
}
