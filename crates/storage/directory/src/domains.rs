use async_trait::async_trait;
use hopwell_core::{
    Brand, Domain, DomainSettings,
    ports::{Domains, StoreResult, Write},
};

use crate::{
    Lane, Row, SqlDirectory,
    driver::{guard, sql},
};

#[async_trait]
impl Domains for SqlDirectory {
    async fn domains(&self) -> StoreResult<Vec<DomainSettings>> {
        let query = "SELECT domain, home, not_found, retired, workspaces, gone, brand_name, brand_logo,
                            brand_color, private, apple_app_site_association, assetlinks FROM sites";
        self.all(Lane::Poll, sql(query, &[]), settings).await
    }

    async fn put_domain(&self, settings: &DomainSettings) -> StoreResult<()> {
        let Brand { name, logo, color } = &settings.brand;
        // SQLite's triggers count a generation for an insert or a delete, but not for an update.
        let upsert = sql(
            "REPLACE INTO sites VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
            &[
                &settings.domain,
                &settings.home,
                &settings.not_found,
                &settings.is_retired,
                &settings.workspaces,
                &settings.gone,
                name,
                logo,
                color,
                &settings.is_private,
                &settings.apple_app_site_association,
                &settings.assetlinks,
            ],
        )
        .on_postgres(
            "INSERT INTO sites VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
             ON CONFLICT (domain) DO UPDATE
             SET home = $2, not_found = $3, retired = $4, workspaces = $5,
                 gone = $6, brand_name = $7, brand_logo = $8, brand_color = $9,
                 private = $10, apple_app_site_association = $11, assetlinks = $12",
        );
        self.write(None, [upsert]).await
    }

    async fn remove_domain(&self, domain: &Domain) -> StoreResult<Write> {
        let remove = guard("DELETE FROM sites WHERE domain = $1 AND retired", &[domain]);
        self.write_if(None, [remove]).await
    }
}

fn settings(row: &mut Row) -> StoreResult<DomainSettings> {
    Ok(DomainSettings {
        domain: row.take()?,
        home: row.take()?,
        not_found: row.take()?,
        is_retired: row.take()?,
        workspaces: row.take()?,
        gone: row.take()?,
        brand: Brand { name: row.take()?, logo: row.take()?, color: row.take()? },
        is_private: row.take()?,
        apple_app_site_association: row.take()?,
        assetlinks: row.take()?,
    })
}
