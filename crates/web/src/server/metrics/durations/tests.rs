use prometheus_client::{
    encoding::text::encode,
    metrics::{family::Family, histogram},
    registry::{Metric, Registry},
};

use super::*;

fn text(metric: impl Metric) -> String {
    let (mut registry, mut text) = (Registry::default(), String::new());
    registry.register("duration", "", metric);
    encode(&mut text, &registry).unwrap();
    text
}

#[test]
fn several_threads_add_up_to_what_the_librarys_histogram_says() {
    let ours = Durations::new();
    let theirs = Family::<_, _>::new_with_constructor(|| histogram::Histogram::new(BOUNDS));
    for milliseconds in [0, 125, 250, 1_000, 1_500, 60_000] {
        let duration = Duration::from_millis(milliseconds);
        std::thread::scope(|scope| {
            scope.spawn(|| ours.observe((302, "redirect".into()), duration));
        });
        let labels = [("route", "redirect"), ("status", "302")];
        theirs.get_or_create(&labels).observe(duration.as_secs_f64());
    }
    assert_eq!(text(ours), text(theirs));
}
