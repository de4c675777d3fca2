use async_trait::async_trait;
use hopwell_core::{
    Image, ImageId, OwnerId,
    ports::{ImageQuota, Images, StoreResult, Write},
};

use crate::{
    Lane, Outcome, Row, SqlDirectory, Value,
    driver::{guard, sql},
};

const IMAGE: &str = "id, owner, uploaded_by, created_at, media_type, width, height, bytes";

#[async_trait]
impl Images for SqlDirectory {
    async fn add_image(
        &self,
        image: &Image,
        file: Vec<u8>,
        quota: ImageQuota,
    ) -> StoreResult<Write> {
        let Image { id, owner, uploaded_by, created_at, media_type, width, height, bytes } = image;
        let has_room = guard(
            "SELECT 1 FROM (SELECT count(*) AS files, CAST(coalesce(sum(bytes), 0) AS bigint) AS total
                            FROM images WHERE uploaded_by = $1) AS used
             WHERE (files < $2 AND total < $3) OR EXISTS (SELECT 1 FROM images WHERE id = $4)",
            &[uploaded_by, &quota.count, &quota.bytes, id],
        );
        let mut insert = sql(
            "INSERT INTO images VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING",
            &[id, owner, uploaded_by, created_at, media_type, width, height, bytes],
        );
        insert.params.push(Value::Bytes(file));
        let outcome = self.0.write(Lane::Bulk, Some("images"), vec![has_room, insert]).await?;
        Ok(Write::applied_if(matches!(outcome, Outcome::Committed(_))))
    }

    async fn image(&self, id: ImageId) -> StoreResult<Option<Image>> {
        let query = sql(format!("SELECT {IMAGE} FROM images WHERE id = $1"), &[&id]);
        self.first(Lane::Bulk, query, image).await
    }

    async fn image_file(&self, id: ImageId) -> StoreResult<Option<(String, Vec<u8>)>> {
        let query = sql("SELECT media_type, file FROM images WHERE id = $1", &[&id]);
        self.first(Lane::Bulk, query, |row| Ok((row.take()?, row.take()?))).await
    }

    async fn images(&self, owner: OwnerId) -> StoreResult<Vec<Image>> {
        let query =
            format!("SELECT {IMAGE} FROM images WHERE owner = $1 ORDER BY created_at DESC, id");
        self.all(Lane::Bulk, sql(query, &[&owner]), image).await
    }

    async fn remove_image(&self, id: ImageId) -> StoreResult<()> {
        self.write_bulk(sql("DELETE FROM images WHERE id = $1", &[&id])).await.map(drop)
    }

    async fn move_images(&self, from: OwnerId, to: OwnerId) -> StoreResult<()> {
        let update = sql("UPDATE images SET owner = $2 WHERE owner = $1", &[&from, &to]);
        self.write_bulk(update).await.map(drop)
    }
}

fn image(row: &mut Row) -> StoreResult<Image> {
    Ok(Image {
        id: row.take()?,
        owner: row.take()?,
        uploaded_by: row.take()?,
        created_at: row.take()?,
        media_type: row.take()?,
        width: row.take()?,
        height: row.take()?,
        bytes: row.take()?,
    })
}
