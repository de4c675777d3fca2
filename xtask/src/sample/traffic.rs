//! Clicks with the rhythm of days and weeks, slow growth, and a mailing now and then.

use std::f64::consts::TAU;

use fastrand::Rng;
use hopwell_core::{Click, LinkRef, Traits, Visitor};
use jiff::{SignedDuration, Timestamp};

use crate::audience::{Audience, Ranked};

/// Generates clicks in order of time. About `busiest` of them are on the first link.
pub fn clicks(
    audience: &Audience,
    links: Vec<LinkRef>,
    busiest: u32,
    start: Timestamp,
    days: u16,
) -> impl Iterator<Item = Click> {
    let links = Ranked::new(links, 2.0);
    let total = f64::from(busiest) * links.total_weight();
    let agents = audience.agents.items.iter().map(|text| hopwell_agents::classify(text));
    let (agents, mut random): (Vec<_>, _) = (agents.collect(), Rng::with_seed(2));
    let people: Vec<_> = (0..=total as usize * 2 / 3).map(|_| random.u64(..)).collect();

    times(start, days, total).map(move |at| {
        // Somebody who comes back has the same device and place.
        let seed = people[random.usize(..people.len())];
        let mut person = Rng::with_seed(seed);
        let agent = agents[audience.agents.draw_index(&mut person)];
        let [country, region, city] = &audience.places.draw(&mut person).names;
        let host = audience.referrers.draw(&mut random);
        let referrer = if host.is_empty() { "direct" } else { host };
        let source = if host.is_empty() && random.bool() { "qr" } else { "link" };
        let (device, variant) = (agent.device.name(), Traits::UNKNOWN);
        let traits =
            [country, region, city, referrer, device, agent.browser, agent.os, source, variant];
        Click {
            link: links.draw(&mut random).clone(),
            at,
            visitor: if agent.is_bot { Visitor::Bot } else { Visitor::Person(seed as u32) },
            traits: Traits::from(traits.map(Into::into)),
        }
    })
}

fn times(start: Timestamp, days: u16, total: f64) -> impl Iterator<Item = Timestamp> {
    let (hours, mut random) = (24 * i64::from(days), Rng::with_seed(3));
    let weights: Vec<_> = (0..hours)
        .map(|hour| {
            let day = (start.as_second() / 3_600 + hour) as f64 / 24.0;
            let daily = 1.0 - 0.7 * (TAU * (day - 0.1)).cos();
            let weekly = 1.0 - 0.25 * (TAU * (day - 3.0) / 7.0).cos();
            let mailing = 1.0 + 1.5 * (-((hour - hours).rem_euclid(24 * 19) as f64) / 36.0).exp();
            daily * weekly * mailing * (1.0 + hour as f64 / hours as f64) * (0.5 + random.f64())
        })
        .collect();
    let scale = total / weights.iter().sum::<f64>();
    (0..).zip(weights).flat_map(move |(hour, weight)| {
        let count = (weight * scale + random.f64()) as i64;
        (0..count).map(move |n| start + SignedDuration::from_secs(3_600 * hour + 3_600 * n / count))
    })
}
