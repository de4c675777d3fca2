use async_trait::async_trait;
use hopwell_core::{
    JobId, OwnerId, UserId, WebhookId,
    ports::{DELIVERIES_KEPT, LISTED_BODY_CHARS, StoreResult, WebhookLimits, Webhooks, Write},
    webhook::{Delivery, Pause, Secret, Subscription, Webhook, WebhookPatch},
};
use jiff::Timestamp;

use crate::{
    Lane, Row, SqlDirectory, Statement,
    driver::{guard, sql},
};

const SELECT: &str = "SELECT id, owner, url, events, format, secret, former_secret, former_until,
                      pause, failing_since, dropped, authorized_by, created_at FROM webhooks";
const DELIVERY: &str =
    "id, event, attempts, attempted_at, duration, status, answer, next_attempt_at";

impl SqlDirectory {
    /// Makes a write that changes what nodes cache.
    async fn change_subscriptions(&self, mut steps: Vec<Statement>) -> StoreResult<Write> {
        steps.push(sql("UPDATE editions SET webhooks = webhooks + 1", &[]));
        self.write_if(Some("webhooks"), steps).await
    }
}

#[async_trait]
impl Webhooks for SqlDirectory {
    async fn add_webhook(&self, new: &Webhook, limits: WebhookLimits) -> StoreResult<Write> {
        let Webhook { id, owner, url, events, format, secret, authorized_by, created_at, .. } = new;
        let WebhookLimits { per_workspace, per_user, in_all } = &limits;
        let has_room = "SELECT 1
            WHERE (SELECT count(*) FROM webhooks WHERE owner = $1) < $2
              AND (SELECT count(*) FROM webhooks WHERE authorized_by = $3) < $4
              AND (SELECT count(*) FROM webhooks) < $5";
        let insert = "INSERT INTO webhooks VALUES ($1, $2, $3, $4, $5, $6, NULL, NULL, NULL, NULL, 0, $7, $8)";
        self.change_subscriptions(vec![
            guard(has_room, &[owner, per_workspace, authorized_by, per_user, in_all]),
            sql(insert, &[id, owner, url, events, format, secret, authorized_by, created_at]),
        ])
        .await
    }

    async fn webhook(&self, id: WebhookId) -> StoreResult<Option<Webhook>> {
        self.first(Lane::Write, sql(format!("{SELECT} WHERE id = $1"), &[&id]), webhook).await
    }

    async fn webhooks(&self, owner: OwnerId) -> StoreResult<Vec<Webhook>> {
        let query = format!("{SELECT} WHERE owner = $1 ORDER BY created_at, id");
        self.all(Lane::Bulk, sql(query, &[&owner]), webhook).await
    }

    async fn subscriptions(&self) -> StoreResult<Vec<Subscription>> {
        let query = sql("SELECT id, owner, events, pause FROM webhooks", &[]);
        let all = self.all(Lane::Write, query, |row| Ok(subscription(row).ok())).await?;
        Ok(all.into_iter().flatten().collect())
    }

    async fn edit_webhook(
        &self,
        id: WebhookId,
        WebhookPatch { url, events, format, paused }: &WebhookPatch,
        by: UserId,
    ) -> StoreResult<Write> {
        let update = "UPDATE webhooks SET url = coalesce($2, url), events = coalesce($3, events),
                      format = coalesce($4, format) WHERE id = $1";
        let mut steps = vec![guard(update, &[&id, url, events, format])];
        if let Some(paused) = paused {
            let reason = paused.then_some(Pause::ByUser);
            steps.push(sql("UPDATE webhooks SET pause = $2 WHERE id = $1", &[&id, &reason]));
        }
        if url.is_some() || *paused == Some(false) {
            let renew =
                "UPDATE webhooks SET failing_since = NULL, authorized_by = $2 WHERE id = $1";
            steps.push(sql(renew, &[&id, &by]));
        }
        self.change_subscriptions(steps).await
    }

    async fn pause_webhook(&self, id: WebhookId, reason: Pause) -> StoreResult<Write> {
        let pause = "UPDATE webhooks SET pause = $2 WHERE id = $1 AND pause IS NULL";
        self.change_subscriptions(vec![guard(pause, &[&id, &reason])]).await
    }

    async fn replace_webhook_secret(
        &self,
        id: WebhookId,
        secret: Secret,
        former_until: Timestamp,
    ) -> StoreResult<Write> {
        let replace = "UPDATE webhooks SET former_secret = secret, secret = $2, former_until = $3
                       WHERE id = $1";
        self.write_if(None, [guard(replace, &[&id, &secret, &former_until])]).await
    }

    async fn remove_webhook(&self, id: WebhookId) -> StoreResult<Write> {
        self.change_subscriptions(vec![guard("DELETE FROM webhooks WHERE id = $1", &[&id])]).await
    }

    async fn add_dropped(&self, id: WebhookId, count: u64) -> StoreResult<()> {
        let add = "UPDATE webhooks SET dropped = dropped + $2 WHERE id = $1";
        self.write(None, [sql(add, &[&id, &count])]).await
    }

    async fn record_deliveries(&self, id: WebhookId, deliveries: &[Delivery]) -> StoreResult<()> {
        let Some(first) = deliveries.first() else { return Ok(()) };
        // This step also locks the webhook's row, so that the writes of its deliveries take turns.
        let mut steps = vec![match deliveries.iter().any(Delivery::has_succeeded) {
            true => guard("UPDATE webhooks SET failing_since = NULL WHERE id = $1", &[&id]),
            false => guard(
                "UPDATE webhooks SET failing_since = coalesce(failing_since, $2) WHERE id = $1",
                &[&id, &first.at],
            ),
        }];
        let upsert = "
            INSERT INTO webhook_deliveries VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
            ON CONFLICT (webhook, id) DO UPDATE SET succeeded = $3, attempts = $5,
                attempted_at = $6, duration = $7, status = $8, answer = $9, next_attempt_at = $10";
        steps.extend(deliveries.iter().map(|it| {
            let Delivery { event, body, attempts, at, duration, status, answer, .. } = it;
            let (succeeded, next) = (&it.has_succeeded(), &it.next_attempt_at);
            sql(
                upsert,
                &[
                    &id, &it.id, succeeded, event, attempts, at, duration, status, answer, next,
                    body,
                ],
            )
        }));
        let trim = "
            DELETE FROM webhook_deliveries WHERE webhook = $1 AND id IN (
                SELECT id FROM (
                    SELECT id, row_number() OVER (
                        PARTITION BY succeeded ORDER BY attempted_at DESC, id DESC
                    ) AS place FROM webhook_deliveries WHERE webhook = $1
                ) AS numbered WHERE place > $2
            )";
        steps.push(sql(trim, &[&id, &DELIVERIES_KEPT]));
        self.write(None, steps).await
    }

    async fn deliveries(&self, id: WebhookId) -> StoreResult<Vec<Delivery>> {
        let query = format!(
            "SELECT {DELIVERY}, substr(body, 1, {LISTED_BODY_CHARS}) FROM webhook_deliveries
             WHERE webhook = $1 ORDER BY attempted_at DESC, id DESC"
        );
        self.all(Lane::Bulk, sql(query, &[&id]), delivery).await
    }

    async fn delivery(&self, id: WebhookId, wanted: JobId) -> StoreResult<Option<Delivery>> {
        let query = format!(
            "SELECT {DELIVERY}, body FROM webhook_deliveries WHERE webhook = $1 AND id = $2"
        );
        self.first(Lane::Bulk, sql(query, &[&id, &wanted]), delivery).await
    }

    async fn purge_deliveries(&self, before: Timestamp) -> StoreResult<()> {
        let purge = sql("DELETE FROM webhook_deliveries WHERE attempted_at < $1", &[&before]);
        self.write_bulk(purge).await.map(drop)
    }
}

fn webhook(row: &mut Row) -> StoreResult<Webhook> {
    Ok(Webhook {
        id: row.take()?,
        owner: row.take()?,
        url: row.take()?,
        events: row.take()?,
        format: row.take()?,
        secret: row.take()?,
        former_secret: row.take::<Option<_>>()?.zip(row.take()?),
        pause: row.take()?,
        failing_since: row.take()?,
        dropped: row.take()?,
        authorized_by: row.take()?,
        created_at: row.take()?,
    })
}

fn subscription(row: &mut Row) -> StoreResult<Subscription> {
    Ok(Subscription {
        id: row.take()?,
        owner: row.take()?,
        events: row.take()?,
        pause: row.take()?,
    })
}

fn delivery(row: &mut Row) -> StoreResult<Delivery> {
    Ok(Delivery {
        id: row.take()?,
        event: row.take()?,
        attempts: row.take()?,
        at: row.take()?,
        duration: row.take()?,
        status: row.take()?,
        answer: row.take()?,
        next_attempt_at: row.take()?,
        body: row.take()?,
    })
}
