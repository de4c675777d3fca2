//! The stores that the `link_store` setting can name. The URL's scheme selects one.

mod cassandra;

use std::{fmt, str::FromStr, sync::Arc};

use anyhow::{Context, Error, Result, bail};
use async_trait::async_trait;
use hopwell_cassandra::CassandraUrl;
use hopwell_core::ports::{ChangeFeed, Directory, LinkStore, SearchIndex, StoreResult};

/// Each store's URL scheme, its name in messages, and the parser of its URLs.
const STORES: &[(&str, &str, Parser)] = &[("cassandra", "Cassandra", parser::<CassandraUrl>)];

type Parser = fn(&str) -> Result<Box<dyn Connect>>;

/// A parsed URL of one kind of store. It must display without its credentials.
#[async_trait]
trait Connect: fmt::Display + Send + Sync {
    async fn connect(&self) -> Result<Box<dyn ExternalLinkStore>>;
}

/// A store that holds a deployment's links outside its database.
#[async_trait]
pub trait ExternalLinkStore: Send + Sync {
    fn links(&self) -> Arc<dyn LinkStore>;

    fn changes(&self) -> Arc<dyn ChangeFeed>;

    /// Makes the store queue its writes for the search index, which is in the database.
    fn queue_writes_for(&self, index: Arc<dyn SearchIndex>);

    /// Checks whether the deployment with this directory has claimed the store.
    async fn belongs_to(&self, directory: &dyn Directory) -> StoreResult<bool>;

    /// Claims the store for this directory's deployment. Returns `false` if another has claimed it.
    async fn claim_for(&self, directory: &dyn Directory) -> StoreResult<bool>;
}

pub struct LinkStoreUrl {
    product: &'static str,
    url: Box<dyn Connect>,
}

impl LinkStoreUrl {
    pub fn product(&self) -> &'static str {
        self.product
    }

    pub async fn connect(&self) -> Result<Box<dyn ExternalLinkStore>> {
        self.url.connect().await.with_context(|| super::cannot_use(self, "link_store"))
    }
}

impl FromStr for LinkStoreUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (scheme, _) = text.split_once("://").context("give a URL, with its scheme and ://")?;
        match STORES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(scheme)) {
            Some((_, product, parse)) => Ok(Self { product, url: parse(text)? }),
            None => {
                let known: Vec<_> =
                    STORES.iter().map(|(known, ..)| format!("{known}://")).collect();
                bail!("give a URL that starts with {}", known.join(" or "))
            }
        }
    }
}

impl fmt::Display for LinkStoreUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

fn parser<T: Connect + FromStr<Err: Into<Error>> + 'static>(
    text: &str,
) -> Result<Box<dyn Connect>> {
    Ok(Box::new(text.parse::<T>().map_err(Into::into)?))
}
