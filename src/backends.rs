//! From the settings to the ports. Without the cargo feature `cluster`, all are on SQLite.

mod backup_place;
#[cfg(feature = "cluster")]
mod cluster;
mod link_store;
pub mod location;
#[cfg(not(feature = "cluster"))]
mod one_box;

pub use backup_place::BackupPlace;
#[cfg(feature = "cluster")]
pub use cluster::*;
#[cfg(not(feature = "cluster"))]
pub use one_box::*;
