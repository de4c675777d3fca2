//! One conformance suite for each port.
//!
//! A back end names a suite and gives an async function that returns something to keep alive and
//! an empty instance of the port:
//!
//! ```text
//! hopwell_testkit::link_store_suite!(empty_link_store);
//! ```

pub mod analytics;
pub mod campaigns;
pub mod certificates;
pub mod change_feed;
pub mod cluster;
pub mod directory;
pub mod forms;
pub mod id_coordinator;
pub mod link_store;
pub mod logins;
pub mod moderation;
pub mod records;
pub mod reports;
pub mod search;
pub mod shared_cache;
pub mod teams;
pub mod watchdog;
pub mod webhooks;

use hopwell_core::ports::{StoreResult, Write};

/// Defines a module with one test for each case of a suite.
#[doc(hidden)]
#[macro_export]
macro_rules! suite {
    ($suite:ident, $set_up:ident, [$($case:ident),* $(,)?]) => {
        mod $suite {
            $(
                #[tokio::test(flavor = "multi_thread")]
                async fn $case() {
                    let (_keep_alive, port) = super::$set_up().await;
                    $crate::suites::$suite::$case(&*port).await;
                }
            )*
        }
    };
}

/// How many of some racing writes were applied.
fn winners(outcomes: &[StoreResult<Write>]) -> usize {
    let outcomes = outcomes.iter().map(|outcome| outcome.as_ref().unwrap());
    outcomes.filter(|write| **write == Write::Applied).count()
}
