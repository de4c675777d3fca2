use async_trait::async_trait;

use crate::{
    Domain, DomainSettings,
    ports::{StoreResult, Write},
};

#[async_trait]
pub trait Domains: Send + Sync {
    /// Returns all domains, in no order.
    async fn domains(&self) -> StoreResult<Vec<DomainSettings>>;

    /// Adds a domain, or replaces its settings.
    async fn put_domain(&self, settings: &DomainSettings) -> StoreResult<()>;

    /// Conflicts unless the domain is retired.
    async fn remove_domain(&self, domain: &Domain) -> StoreResult<Write>;
}
