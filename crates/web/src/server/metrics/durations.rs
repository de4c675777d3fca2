//! A family of histograms, sharded by core. The library's own family has one lock for all cores.

use std::{borrow::Cow, collections::BTreeMap, fmt, iter::zip, sync::Arc, time::Duration};

use hopwell_service::PerCore;
use parking_lot::Mutex;
use prometheus_client::{
    encoding::{EncodeLabelSet, EncodeMetric, MetricEncoder, NoLabelSet},
    metrics::MetricType,
};

const BOUNDS: [f64; 14] = [
    0.000_05,
    0.000_25,
    0.001,
    0.002_5,
    0.005,
    0.01,
    0.025,
    0.05,
    0.1,
    0.25,
    1.0,
    2.5,
    10.0,
    f64::INFINITY,
];

#[derive(Clone)]
pub(super) struct Durations(Arc<PerCore<Mutex<BTreeMap<Series, Histogram>>>>);

/// The status comes first, since it is quicker to compare.
type Series = (u16, Cow<'static, str>);

#[derive(EncodeLabelSet)]
struct Labels {
    route: Cow<'static, str>,
    status: u16,
}

#[derive(Default)]
struct Histogram {
    seconds: f64,
    counts: [u64; BOUNDS.len()],
}

impl Durations {
    pub fn new() -> Self {
        Self(Arc::new(PerCore::new(Mutex::default)))
    }

    pub fn observe(&self, series: Series, duration: Duration) {
        let seconds = duration.as_secs_f64();
        let mut histograms = self.0.own().lock();
        let histogram = histograms.entry(series).or_default();
        histogram.seconds += seconds;
        histogram.counts[BOUNDS.iter().take_while(|&&bound| bound < seconds).count()] += 1;
    }

    /// Exports a series at zero, because Prometheus does not count a series' first value as an
    /// increase.
    pub fn expect(&self, series: Series) {
        self.0.own().lock().entry(series).or_default();
    }

    fn of_all_cores(&self) -> BTreeMap<Series, Histogram> {
        let mut sums = BTreeMap::<_, Histogram>::new();
        for histograms in self.0.all() {
            for (series, histogram) in &*histograms.lock() {
                let sum = sums.entry(series.clone()).or_default();
                sum.seconds += histogram.seconds;
                zip(&mut sum.counts, histogram.counts).for_each(|(sum, count)| *sum += count);
            }
        }
        sums
    }
}

impl EncodeMetric for Durations {
    fn encode(&self, mut encoder: MetricEncoder) -> fmt::Result {
        self.of_all_cores().into_iter().try_for_each(|((status, route), histogram)| {
            let Histogram { seconds, counts } = histogram;
            let buckets: Vec<_> = zip(BOUNDS, counts).collect();
            (encoder.encode_family(&Labels { route, status })?).encode_histogram::<NoLabelSet>(
                seconds,
                counts.iter().sum(),
                &buckets,
                None,
            )
        })
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Histogram
    }
}

impl fmt::Debug for Durations {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Durations")
    }
}

#[cfg(test)]
mod tests;
