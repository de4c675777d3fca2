//! Users.

use axum::{Json, http::StatusCode};
use hopwell_core::{Role, User, UserId};
use hopwell_service::LinksOfRemoved;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, IdPath, Query},
    json,
};
use crate::{app::Context, problem::Problem};

/// Add a user
///
/// For administrators.
#[utoipa::path(post, path = "/api/v1/users", operation_id = "addUser", tag = "Users",
    request_body = NewUser,
    responses(
        (status = 201, description = "The user", body = UserJson),
        (status = 409, description = "`email_taken`"),
    ),
)]
pub(super) async fn add(
    context: Context,
    Authenticated(caller): Authenticated,
    body: BufferedBody,
) -> ApiResult<(StatusCode, Json<UserJson>)> {
    let new: NewUser = json::parse(body.bytes())?;
    let role = new.role.unwrap_or_default().role();
    let user = context.service.accounts.add_user(&caller, new.email.parse()?, role).await?;
    Ok((StatusCode::CREATED, Json(user.into())))
}

/// List users
///
/// For administrators.
#[utoipa::path(get, path = "/api/v1/users", operation_id = "listUsers", tag = "Users",
    responses((status = 200, description = "Every user, oldest first", body = UserList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
) -> ApiResult<Json<UserList>> {
    let users = context.service.accounts.users(&caller).await?;
    Ok(Json(UserList { users: users.into_iter().map(UserJson::from).collect() }))
}

/// Read the caller's own user
#[utoipa::path(get, path = "/api/v1/me", operation_id = "getMe", tag = "Users",
    responses((status = 200, description = "The user whose key this is", body = UserJson)),
)]
pub(super) async fn me(
    context: Context,
    Authenticated(caller): Authenticated,
) -> ApiResult<Json<UserJson>> {
    Ok(Json(context.service.accounts.own_user(&caller).await?.into()))
}

/// Remove a user
///
/// For administrators. The user's keys stop working, and their links pass to the caller.
#[utoipa::path(delete, path = "/api/v1/users/{id}", operation_id = "removeUser", tag = "Users",
    params(("id" = String, Path), RemovalQuery),
    responses(
        (status = 204, description = "The user is removed"),
        (status = 409, description = "`last_administrator`"),
    ),
)]
pub(super) async fn remove(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<UserId>,
    Query(query): Query<RemovalQuery>,
) -> ApiResult<StatusCode> {
    let their_links = match query.links.as_deref() {
        None => LinksOfRemoved::PassOn,
        Some("delete") => LinksOfRemoved::Delete,
        Some("release") => LinksOfRemoved::ReleaseAndPassOn,
        Some(_) => {
            let advice = "`links` is `delete` or `release`, or left out to keep them as they are.";
            return Err(Problem::invalid(advice));
        }
    };
    context.service.remove_user(&caller, id, their_links).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct RemovalQuery {
    /// `delete` deletes the user's links. `release` lifts the block of a suspension from them, which
    /// otherwise stays.
    links: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewUser {
    #[schema(format = Email, example = "name@example.com")]
    email: String,
    /// By default `member`.
    role: Option<RoleJson>,
}

#[derive(Default, Clone, Copy, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = Role)]
pub(crate) enum RoleJson {
    #[default]
    Member,
    Admin,
}

impl RoleJson {
    pub fn role(self) -> Role {
        match self {
            Self::Member => Role::Member,
            Self::Admin => Role::Admin,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct UserList {
    users: Vec<UserJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = User)]
pub(super) struct UserJson {
    id: String,
    /// `null` for the administrator that the first start made.
    #[schema(required)]
    email: Option<String>,
    role: RoleJson,
    /// Removal began and was cut short. Remove the user again to complete it.
    removing: bool,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    suspended_at: Option<Timestamp>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

impl From<User> for UserJson {
    fn from(user: User) -> Self {
        Self {
            id: user.id.to_string(),
            email: user.email.map(|email| email.as_str().to_owned()),
            role: if user.role == Role::Admin { RoleJson::Admin } else { RoleJson::Member },
            removing: user.retired,
            suspended_at: user.suspended_at,
            created_at: user.created_at,
        }
    }
}
