//! The small, relational part of a deployment, with one port for each feature.
//!
//! No redirect waits for it. Each operation is atomic and checks its conditions in the store, so
//! nodes need not know of each other.

mod abuse_reports;
mod blocklist;
mod checkpoints;
mod cluster;
mod domains;
mod forms;
mod jobs;
mod keys;
mod secrets;
mod sessions;
mod strikes;
mod users;

pub use abuse_reports::*;
pub use blocklist::*;
pub use checkpoints::*;
pub use cluster::*;
pub use domains::*;
pub use forms::*;
pub use jobs::*;
pub use keys::*;
pub use secrets::*;
pub use sessions::*;
pub use strikes::*;
pub use users::*;

pub trait Directory:
    AbuseReports
    + Blocklist
    + Checkpoints
    + Domains
    + Jobs
    + Keys
    + Leases
    + Secrets
    + SentForms
    + Sessions
    + Strikes
    + Users
{
}
