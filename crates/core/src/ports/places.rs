use std::{fmt::Debug, net::IpAddr};

use crate::Place;

/// A GeoIP database. It is asked about every click, so it must answer from memory.
pub trait Places: Debug + Send + Sync {
    fn locate(&self, address: IpAddr) -> Place;

    fn locate_all(&self, addresses: &[IpAddr]) -> Vec<Place> {
        addresses.iter().map(|&address| self.locate(address)).collect()
    }

    /// Returns the attribution that the data's licence requires beside the places, if any.
    fn credit(&self) -> Option<Credit>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Credit {
    pub text: &'static str,
    /// Where the text links to.
    pub url: &'static str,
}
