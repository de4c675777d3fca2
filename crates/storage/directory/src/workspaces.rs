use async_trait::async_trait;
use hopwell_core::{
    Label, Member, Membership, OwnerId, UserId, Workspace, WorkspaceRole,
    ports::{Grantor, MemberChange, StoreResult, Workspaces, Write},
};

use crate::{
    ACCOUNTS, Lane, Outcome, Row, SqlDirectory, Statement,
    driver::{guard, sql},
    users::{self, USER, user},
};

/// These are the columns that [`workspace`] reads.
const WORKSPACE: &str = "id, name, created_at, closing";

/// This matches unless the user `$2` is a manager of `$1`, and no other manager there is enabled.
const IS_NOT_LAST_MANAGER: &str = r#"
    WITH managers AS (SELECT "user" FROM members WHERE workspace = $1 AND role = 'manager')
    SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM managers WHERE "user" = $2)
    OR EXISTS (SELECT 1 FROM managers JOIN users ON id = "user" WHERE id <> $2 AND NOT disabled)"#;

#[async_trait]
impl Workspaces for SqlDirectory {
    async fn add_workspace(
        &self,
        workspace: &Workspace,
        creator: UserId,
        max: usize,
    ) -> StoreResult<Write> {
        let Workspace { id, name, created_at, is_closing } = workspace;
        let has_room =
            "SELECT 1 WHERE (SELECT count(*) FROM workspaces WHERE created_by = $1) < $2";
        let add = "INSERT INTO workspaces VALUES ($1, $2, $3, $4, $5)";
        let steps = [
            users::is_not_retired(creator),
            guard(has_room, &[&creator, &max]),
            sql(add, &[id, name, created_at, is_closing, &creator]),
            sql("INSERT INTO members VALUES ($1, $2, 'manager', FALSE)", &[id, &creator]),
        ];
        self.write_if(ACCOUNTS, steps).await
    }

    async fn workspace(&self, id: OwnerId) -> StoreResult<Option<Workspace>> {
        let query = sql(format!("SELECT {WORKSPACE} FROM workspaces WHERE id = $1"), &[&id]);
        self.first(Lane::Lookup, query, workspace).await
    }

    async fn workspaces(&self) -> StoreResult<Vec<Workspace>> {
        let query = sql(format!("SELECT {WORKSPACE} FROM workspaces ORDER BY created_at, id"), &[]);
        self.all(Lane::Bulk, query, workspace).await
    }

    async fn rename_workspace(&self, id: OwnerId, name: &Label) -> StoreResult<Write> {
        let update = guard("UPDATE workspaces SET name = $2 WHERE id = $1", &[&id, name]);
        self.write_if(ACCOUNTS, [update]).await
    }

    async fn set_closing(&self, id: OwnerId, is_closing: bool) -> StoreResult<()> {
        let update = sql("UPDATE workspaces SET closing = $2 WHERE id = $1", &[&id, &is_closing]);
        self.write(ACCOUNTS, [update]).await
    }

    async fn remove_workspace(&self, id: OwnerId) -> StoreResult<Write> {
        let steps = [
            guard("DELETE FROM workspaces WHERE id = $1 AND closing", &[&id]),
            sql("DELETE FROM api_keys WHERE workspace = $1", &[&id]),
            sql("DELETE FROM presets WHERE owner = $1", &[&id]),
            sql("DELETE FROM shares WHERE owner = $1", &[&id]),
            sql("DELETE FROM webhooks WHERE owner = $1", &[&id]),
        ];
        self.write_if(ACCOUNTS, steps).await
    }

    async fn memberships(&self, user: UserId) -> StoreResult<Vec<Membership>> {
        let query = format!(
            r#"SELECT {WORKSPACE}, role, from_group FROM members JOIN workspaces ON id = workspace
               WHERE "user" = $1 ORDER BY created_at, id"#
        );
        let read = |row: &mut Row| {
            Ok(Membership {
                workspace: workspace(row)?,
                role: row.take()?,
                is_from_group: row.take()?,
            })
        };
        self.all(Lane::Lookup, sql(query, &[&user]), read).await
    }

    async fn members(&self, workspace: OwnerId) -> StoreResult<Vec<Member>> {
        let query = format!(
            r#"SELECT {USER}, members.role, from_group FROM members JOIN users ON id = "user"
               WHERE workspace = $1 ORDER BY created_at, id"#
        );
        let read = |row: &mut Row| {
            Ok(Member { user: user(row)?, role: row.take()?, is_from_group: row.take()? })
        };
        self.all(Lane::Bulk, sql(query, &[&workspace]), read).await
    }

    async fn set_member(
        &self,
        workspace: OwnerId,
        user: UserId,
        role: Option<WorkspaceRole>,
        by: Grantor,
    ) -> StoreResult<MemberChange> {
        let exists = guard("SELECT 1 FROM workspaces WHERE id = $1", &[&workspace]);
        let mut steps = vec![exists, users::is_not_retired(user)];
        if by == Grantor::Manager && role != Some(WorkspaceRole::Manager) {
            steps.push(guard(IS_NOT_LAST_MANAGER, &[&workspace, &user]));
        }
        // A manager's change does not free a member from their group, or they would keep their
        // access after leaving it.
        let upsert = r#"INSERT INTO members VALUES ($1, $2, $3, $4) ON CONFLICT (workspace, "user")
                        DO UPDATE SET role = $3, from_group = members.from_group OR $4"#;
        let remove = |table| {
            let remove = format!(r#"DELETE FROM {table} WHERE workspace = $1 AND "user" = $2"#);
            sql(remove, &[&workspace, &user])
        };
        match role {
            Some(role) => {
                steps.push(sql(upsert, &[&workspace, &user, &role, &(by == Grantor::Group)]))
            }
            None => steps.extend(["members", "api_keys"].map(remove)),
        }
        steps.extend((by == Grantor::Group).then(appoint_missing_managers));
        Ok(match self.0.write(Lane::Write, ACCOUNTS, steps).await? {
            Outcome::Committed(_) => MemberChange::Made,
            Outcome::RolledBack(0) => MemberChange::NoSuchWorkspace,
            Outcome::RolledBack(1) => MemberChange::NoSuchUser,
            Outcome::RolledBack(_) => MemberChange::LastManager,
        })
    }
}

/// Gives each workspace that has no enabled manager to the oldest administrator, preferring one who
/// can sign in.
pub(crate) fn appoint_missing_managers() -> Statement {
    let appoint = r#"
        INSERT INTO members
        SELECT workspaces.id, admin.id, 'manager', FALSE FROM workspaces, (
            SELECT id FROM users WHERE role = 'admin' AND NOT retired AND NOT disabled
            ORDER BY password IS NULL AND oidc_subject IS NULL, created_at, id LIMIT 1
        ) AS admin
        WHERE NOT EXISTS (
            SELECT 1 FROM members JOIN users ON users.id = "user"
            WHERE workspace = workspaces.id AND members.role = 'manager' AND NOT disabled
        )
        ON CONFLICT (workspace, "user") DO UPDATE SET role = 'manager', from_group = FALSE"#;
    sql(appoint, &[])
}

fn workspace(row: &mut Row) -> StoreResult<Workspace> {
    Ok(Workspace {
        id: row.take()?,
        name: row.take()?,
        created_at: row.take()?,
        is_closing: row.take()?,
    })
}
