//! Uploaded images, for social cards and logos. Anybody who has an image's id may fetch it.

mod reencode;

use std::sync::Arc;

use hopwell_core::{
    AuditAction, Destination, Domain, Image, ImageId, InvalidValue, OwnerId,
    ports::{Directory, ImageQuota, StoreError, Write},
    time,
};
use tokio::{sync::Semaphore, task::spawn_blocking};

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Action, Caller},
    audit::Recorder,
    domains::DomainTable,
    presets::Presets,
};

pub const MAX_UPLOAD_BYTES: usize = 10 << 20;
const QUOTA_PER_USER: ImageQuota = ImageQuota { count: 2_000, bytes: 250 << 20 };

pub struct Images {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    domains: Arc<DomainTable>,
    audit: Arc<Recorder>,
    accounts: Arc<Accounts>,
    presets: Arc<Presets>,
    /// A decoded photo takes up to 128 MiB, so only one is handled at a time.
    decoding: Arc<Semaphore>,
}

impl Images {
    pub(crate) fn new(
        wiring: &Wiring,
        accounts: &Arc<Accounts>,
        presets: &Arc<Presets>,
    ) -> Arc<Self> {
        Arc::new(Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            domains: wiring.domains.clone(),
            audit: wiring.audit.clone(),
            accounts: accounts.clone(),
            presets: presets.clone(),
            decoding: Arc::new(Semaphore::new(1)),
        })
    }

    /// Stores a re-encoded copy. Uploading the same file to a workspace again gives the same image.
    pub async fn upload(&self, caller: &Caller, owner: OwnerId, file: Vec<u8>) -> Result<Image> {
        self.accounts.must_take_links(caller, owner).await?;
        drop(self.accounts.begin_write(caller).await?);
        let permit =
            self.decoding.clone().acquire_owned().await.map_err(StoreError::unavailable)?;
        let work = spawn_blocking(move || (reencode::reencode(&file), permit).0);
        let clean = work.await.map_err(|_| reencode::unreadable("it is damaged"))??;

        let (_write_guard, caller) = &self.accounts.begin_write_as(caller).await?;
        self.accounts.must_take_links(caller, owner).await?;
        let image = Image {
            id: self.id_of(owner, &clean.file),
            owner,
            uploaded_by: caller.user,
            created_at: time::whole_microseconds(self.context.now()),
            media_type: clean.format.to_mime_type().to_owned(),
            width: clean.width,
            height: clean.height,
            bytes: clean.file.len() as u64,
        };
        if self.directory.add_image(&image, clean.file, QUOTA_PER_USER).await? == Write::Conflict {
            let ImageQuota { count, bytes } = QUOTA_PER_USER;
            let limit = format!(
                "You can upload {count} images, of {} MiB in all. Delete some first.",
                bytes >> 20
            );
            return Err(InvalidValue(limit).into());
        }
        Ok(self.directory.image(image.id).await?.unwrap_or(image))
    }

    /// Returns the media type and the bytes.
    pub async fn file(&self, id: ImageId) -> Result<(String, Vec<u8>)> {
        self.directory.image_file(id).await?.ok_or(Error::NotFound("image"))
    }

    /// Returns where bots fetch a card's image. An upload is served by the link's own domain, since
    /// the main one may be internal or may have changed. One that was deleted is left out.
    pub async fn url_for_card(&self, stored: &Destination, domain: &Domain) -> Option<String> {
        let (stored, public_url) = (stored.as_str(), &self.domains.public_url);
        let Some(id) = ImageId::at(stored) else { return Some(stored.to_owned()) };
        match self.directory.image(id).await {
            Ok(Some(_)) => Some(format!("{}{}", public_url.base_of(domain), id.path())),
            Ok(None) if stored == id.url(public_url) => None,
            _ => Some(stored.to_owned()),
        }
    }

    pub async fn list(&self, caller: &Caller, owner: OwnerId) -> Result<Vec<Image>> {
        caller.may(Action::View, owner)?;
        Ok(self.directory.images(owner).await?)
    }

    pub async fn delete(&self, caller: &Caller, id: ImageId) -> Result<()> {
        let (_write_guard, caller) = &self.accounts.begin_write_as(caller).await?;
        let image = self.directory.image(id).await?.ok_or(Error::NotFound("image"))?;
        caller.may(Action::Edit, image.owner)?;
        if self.is_logo_of_domain(id) {
            let refusal = "This image is a domain's logo. An administrator must change that first.";
            return Err(InvalidValue::new(refusal).into());
        }
        if self.presets.qr_style(caller, Some(image.owner)).await?.logo == Some(id) {
            caller.may(Action::Manage, image.owner)?;
        }
        self.audit.charge(caller).await?;
        self.directory.remove_image(id).await?;
        let event = self.audit.event(caller, AuditAction::ImageDeleted, id);
        self.audit.record(event.within(image.owner)).await;
        Ok(())
    }

    /// Deletes a workspace's images, except for the logos of domains. It checks no permissions.
    pub(crate) async fn delete_all(&self, owner: OwnerId) -> Result<()> {
        for image in self.directory.images(owner).await? {
            if !self.is_logo_of_domain(image.id) {
                self.directory.remove_image(image.id).await?;
            }
        }
        Ok(())
    }

    fn is_logo_of_domain(&self, id: ImageId) -> bool {
        self.domains.all().iter().any(|settings| settings.brand.logo == Some(id))
    }

    /// The hash is keyed, so that nobody can test whether a workspace has a given picture.
    fn id_of(&self, owner: OwnerId, file: &[u8]) -> ImageId {
        let hasher = siphasher::sip128::SipHasher13::new_with_key(&self.context.keyed_hasher.key());
        let of_file = hasher.hash(file).as_bytes();
        ImageId::from_bytes(hasher.hash(&[owner.to_bytes(), of_file].concat()).as_bytes())
    }
}

/// Checks that a logo which is about to be set exists.
pub(crate) async fn check_logo(directory: &dyn Directory, logo: Option<ImageId>) -> Result<()> {
    match logo {
        Some(id) if directory.image(id).await?.is_none() => {
            Err(InvalidValue(format!("There is no image with the id {id}. Upload the logo first."))
                .into())
        }
        _ => Ok(()),
    }
}
