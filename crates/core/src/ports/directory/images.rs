use async_trait::async_trait;

use crate::{
    Image, ImageId, OwnerId,
    ports::{StoreResult, Write},
};

/// Uploaded images. They are in the directory, so that every node and every backup has them.
#[async_trait]
pub trait Images: Send + Sync {
    /// Does nothing if the id exists. Conflicts if the uploader's other images have reached the quota.
    async fn add_image(
        &self,
        image: &Image,
        file: Vec<u8>,
        quota: ImageQuota,
    ) -> StoreResult<Write>;

    async fn image(&self, id: ImageId) -> StoreResult<Option<Image>>;

    /// Returns the media type and the bytes.
    async fn image_file(&self, id: ImageId) -> StoreResult<Option<(String, Vec<u8>)>>;

    /// Returns a workspace's images, newest first.
    async fn images(&self, owner: OwnerId) -> StoreResult<Vec<Image>>;

    async fn remove_image(&self, id: ImageId) -> StoreResult<()>;

    async fn move_images(&self, from: OwnerId, to: OwnerId) -> StoreResult<()>;
}

#[derive(Debug, Clone, Copy)]
pub struct ImageQuota {
    pub count: u64,
    pub bytes: u64,
}
