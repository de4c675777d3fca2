//! The small, relational part of a deployment, with one port for each feature.
//!
//! No redirect waits for it. Each operation is atomic and checks its conditions in the store, so
//! nodes need not know of each other.

mod abuse_reports;
mod audit;
mod blocklist;
mod certificate_records;
mod challenges;
mod checkpoints;
mod cluster;
mod conversions;
mod domain_passes;
mod domains;
mod forms;
mod health;
mod identities;
mod images;
mod jobs;
mod keys;
mod late_visits;
mod presets;
mod second_factors;
mod secrets;
mod sessions;
mod shares;
mod strikes;
mod users;
mod webhooks;
mod workspaces;

pub use abuse_reports::*;
pub use audit::*;
pub use blocklist::*;
pub use certificate_records::*;
pub use challenges::*;
pub use checkpoints::*;
pub use cluster::*;
pub use conversions::*;
pub use domain_passes::*;
pub use domains::*;
pub use forms::*;
pub use health::*;
pub use identities::*;
pub use images::*;
pub use jobs::*;
pub use keys::*;
pub use late_visits::*;
pub use presets::*;
pub use second_factors::*;
pub use secrets::*;
pub use sessions::*;
pub use shares::*;
pub use strikes::*;
pub use users::*;
pub use webhooks::*;
pub use workspaces::*;

pub trait Directory:
    AbuseReports
    + AuditLog
    + Blocklist
    + CertificateRecords
    + Challenges
    + Checkpoints
    + Conversions
    + DomainPasses
    + Domains
    + HealthRecords
    + Identities
    + Images
    + Jobs
    + Keys
    + LateVisits
    + Leases
    + Presets
    + SecondFactors
    + Secrets
    + SentForms
    + Sessions
    + Shares
    + Strikes
    + Users
    + Webhooks
    + Workspaces
{
}
