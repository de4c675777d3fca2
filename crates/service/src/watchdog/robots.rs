//! `robots.txt`, by RFC 9309.

use std::{convert::Infallible, sync::Arc, time::Duration};

use hopwell_core::{Destination, ports::FetchError};
use quick_cache::{Weighter, sync::Cache};
use robotstxt::DefaultMatcher;
use tokio::{task::spawn_blocking, time::Instant};

use super::{content, fetcher::Manner, hosts::Hosts};

const PRODUCT_TOKEN: &str = "hopwell";
/// The standard's minimums.
const MAX_BYTES: usize = 500 * 1_024;
const MAX_REDIRECTS: usize = 5;
/// Matching takes the product of a rule's length and the path's.
const MAX_MATCHED_BYTES: usize = 512;
const CACHE_BYTES: u64 = 16 << 20;
const LIFETIME: Duration = Duration::from_secs(3_600);
/// A host that is down is not asked again for each of its links.
const FAILURE_LIFETIME: Duration = Duration::from_secs(60);

type Rules = Result<Arc<str>, FetchError>;
type Filter<'a> = &'a (dyn Fn(&Destination) -> bool + Sync);

/// Each entry has the time until which it is used.
pub(super) struct Robots(Cache<String, (Rules, Instant), Size>);

impl Robots {
    pub fn new() -> Self {
        Self(Cache::with_weighter(10_000, CACHE_BYTES, Size))
    }

    /// Also fails if the file cannot be read, with the error that the page itself would give.
    pub async fn must_allow(
        &self,
        hosts: &Hosts,
        url: &Destination,
        manner: Manner,
        may_contact: Filter<'_>,
    ) -> Result<(), FetchError> {
        let Some(file) = url.join("/robots.txt") else { return Ok(()) };
        let key = file.as_str().to_owned();
        self.0.remove_if(&key, |(_, until)| manner.is_by_hand || *until <= Instant::now());
        let read = async {
            let rules = download(hosts, file, manner, may_contact).await;
            let lifetime = if rules.is_ok() { LIFETIME } else { FAILURE_LIFETIME };
            Ok::<_, Infallible>((rules, Instant::now() + lifetime))
        };
        let Ok((rules, _)) = self.0.get_or_insert_async(&key, read).await;
        let (rules, url) = (rules?, format!("{:.MAX_MATCHED_BYTES$}", url.as_str()));
        let is_allowed = move || {
            DefaultMatcher::default().one_agent_allowed_by_robots(&rules, PRODUCT_TOKEN, &url)
        };
        match spawn_blocking(is_allowed).await {
            Ok(true) => Ok(()),
            _ => Err(FetchError::Other("The site's robots.txt does not allow a check.".into())),
        }
    }
}

/// A site without the file allows everything.
async fn download(
    hosts: &Hosts,
    mut url: Destination,
    manner: Manner,
    may_contact: Filter<'_>,
) -> Rules {
    for hop in 0..=MAX_REDIRECTS {
        let mut response = match hosts.get(&url, "text/plain", manner).await {
            Ok(response) => response,
            Err(error) if hop == 0 => return Err(error),
            Err(_) => break,
        };
        match (response.download.status, response.redirect(&url).filter(may_contact)) {
            (_, Some(next)) => url = next,
            (200..300, _) => {
                let file = content::read(&mut response.download, MAX_BYTES).await;
                return Ok(String::from_utf8_lossy(&file).into());
            }
            (status @ (429 | 500..), _) => {
                let detail = format!("The site answers with status {status} for its robots.txt.");
                return Err(FetchError::Other(detail));
            }
            _ => break,
        }
    }
    Ok("".into())
}

#[derive(Clone)]
struct Size;

impl Weighter<String, (Rules, Instant)> for Size {
    fn weight(&self, key: &String, (rules, _): &(Rules, Instant)) -> u64 {
        (300 + key.len() + rules.as_ref().map_or(0, |text| text.len())) as u64
    }
}
