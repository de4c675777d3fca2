//! Counts people by label, in every dimension.

use std::cmp::Reverse;

use foldhash::HashMap;
use hopwell_core::Dimension;

use crate::{Label, facts::Fact};

/// The labels of a country, a region and a city. They are counted together, because a name such as
/// Paris does not identify a place.
pub(crate) type Place = [Label; 3];

/// Labels, each with its number of people.
pub(crate) type Counts = Vec<(Label, u64)>;

/// Stands for the values that a rollup had no room for.
pub(crate) const UNLISTED: Label = 0;

/// The commonest texts are seen first and get the lowest labels, so most counts need no hashing.
const DENSE_LABELS: usize = 32_768;

#[derive(Default)]
pub(crate) struct Breakdowns {
    /// Indexed by the city's label, for the first place that is seen with it.
    cities: Vec<City>,
    /// The places that `cities` has no room for.
    more_places: HashMap<Place, u64>,
    /// Indexed by the dimension's number, and empty for those of a place. It grows for any extra
    /// dimension that a fact has, known or not, so that a rollup is complete whichever version
    /// writes it.
    others: Vec<Counter>,
}

#[derive(Clone, Copy, Default)]
struct City {
    country_and_region: (Label, Label),
    people: u64,
}

#[derive(Default)]
struct Counter {
    dense: Vec<u64>,
    sparse: HashMap<Label, u64>,
}

impl Breakdowns {
    #[inline]
    pub fn add_place(&mut self, place @ [country, region, city]: Place, people: u64) {
        let index = city as usize;
        if (self.cities.len()..DENSE_LABELS).contains(&index) {
            self.cities.resize(index + 1, City::default());
        }
        match self.cities.get_mut(index) {
            Some(city) if city.country_and_region == (country, region) => city.people += people,
            Some(city) if city.people == 0 => {
                *city = City { country_and_region: (country, region), people }
            }
            _ => *self.more_places.entry(place).or_default() += people,
        }
    }

    /// Adds a fact's labels in the dimensions from the index `first` on.
    #[inline]
    pub fn add_from(&mut self, first: usize, fact: &Fact, people: u64) {
        for index in first..Dimension::FIXED {
            self.add(index, fact.fixed[index], people);
        }
        for &(number, label) in &fact.extra {
            self.add(number.into(), label, people);
        }
    }

    #[inline]
    pub fn add(&mut self, index: usize, label: Label, people: u64) {
        match self.others.get_mut(index).and_then(|it| it.dense.get_mut(label as usize)) {
            Some(count) => *count += people,
            None => self.add_rare(index, label, people),
        }
    }

    fn add_rare(&mut self, index: usize, label: Label, people: u64) {
        if index >= self.others.len() {
            self.others.resize_with(index + 1, Counter::default);
        }
        let Counter { dense, sparse } = &mut self.others[index];
        if (label as usize) < DENSE_LABELS {
            dense.resize(dense.len().max(label as usize + 1), 0);
            dense[label as usize] += people;
        } else {
            *sparse.entry(label).or_default() += people;
        }
    }

    /// Returns a number that is above that of every dimension that has been counted.
    pub fn dimensions(&self) -> usize {
        self.others.len()
    }

    /// Returns the counts of a dimension that is not part of a place, most people first.
    pub fn counts(&self, index: usize) -> Counts {
        let Some(Counter { dense, sparse }) = self.others.get(index) else { return Vec::new() };
        let dense = (0..).zip(dense.iter().copied()).filter(|&(_, people)| people > 0);
        commonest_first(dense.chain(sparse.iter().map(|(&label, &people)| (label, people))))
    }

    /// Returns the places, most people first.
    pub fn places(&self) -> Vec<(Place, u64)> {
        commonest_first(self.each_place())
    }

    /// Returns the counts of the groups that `key` puts the places in, most people first.
    pub fn places_by<K: Ord + Copy + std::hash::Hash>(
        &self,
        key: impl Fn(Place) -> K,
    ) -> Vec<(K, u64)> {
        let mut groups = HashMap::<K, u64>::default();
        for (place, people) in self.each_place() {
            *groups.entry(key(place)).or_default() += people;
        }
        commonest_first(groups.into_iter())
    }

    fn each_place(&self) -> impl Iterator<Item = (Place, u64)> {
        let cities = (0..).zip(&self.cities).filter(|(_, city)| city.people > 0);
        let cities =
            cities.map(|(label, &City { country_and_region: (country, region), people })| {
                ([country, region, label], people)
            });
        cities.chain(self.more_places.iter().map(|(&place, &people)| (place, people)))
    }
}

fn commonest_first<K: Ord + Copy>(counts: impl Iterator<Item = (K, u64)>) -> Vec<(K, u64)> {
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|&(key, people)| (Reverse(people), key));
    counts
}
