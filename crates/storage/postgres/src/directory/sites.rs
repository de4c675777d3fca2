use crate::pool::{Columns, Pool, all};
use hopwell_core::{Destination, Domain, DomainSettings, ports::StoreResult};

pub(super) async fn get_all(pool: &Pool) -> StoreResult<Vec<DomainSettings>> {
    all(pool.query("SELECT domain, home, not_found, retired FROM sites", &[]).await?, |row| {
        Ok(DomainSettings {
            domain: Domain::from_stored(row.at(0)?),
            home: row.at::<Option<_>>(1)?.map(Destination::from_stored),
            not_found: row.at::<Option<_>>(2)?.map(Destination::from_stored),
            is_retired: row.at(3)?,
        })
    })
}

pub(super) async fn put(pool: &Pool, site: &DomainSettings) -> StoreResult<()> {
    let sql = "INSERT INTO sites VALUES ($1, $2, $3, $4)
               ON CONFLICT (domain) DO UPDATE SET home = $2, not_found = $3, retired = $4";
    let [home, not_found] =
        [&site.home, &site.not_found].map(|page| page.as_ref().map(Destination::as_str));
    let domain = site.domain.as_stored();
    pool.execute(sql, &[&domain, &home, &not_found, &site.is_retired]).await.map(drop)
}

pub(super) async fn remove(pool: &Pool, domain: &Domain) -> StoreResult<bool> {
    let sql = "DELETE FROM sites WHERE domain = $1 AND retired";
    Ok(pool.execute(sql, &[&domain.as_stored()]).await? == 1)
}
