use super::*;

fn drawn(clicks: &[u64], referrer: &str, width: Option<usize>) -> String {
    let total: u64 = clicks.iter().sum();
    let series = clicks.iter().enumerate().map(|(day, clicks)| {
        json!({ "start": format!("2030-01-{:02}T00:00:00+01:00", day % 31 + 1), "clicks": clicks })
    });
    let share = |value, clicks| json!({ "value": value, "clicks": clicks });
    let answer = json!({
        "clicks": total, "unique_visitors": total / 2, "bot_clicks": 3,
        "conversions": [], "conversion_rate": 0.0,
        "series": series.collect::<Vec<_>>(),
        "breakdowns": {
            "country": [share("GB", total - total / 4), share("unknown", total / 4)],
            "city": [share("unknown", total)],
            "referrer": [share(referrer, total / 2), share("direct", total / 4), share("t.co", 1)],
        },
        "top_links": [{ "short_code": "menu", "title": referrer, "clicks": total }],
    });
    let layout = Layout { width, interval: "day", zone: "Europe/Paris", top: 2, with_links: true };
    StatsResponse::deserialize(answer).unwrap().lines(&layout).join("\n")
}

#[test]
fn a_terminal_gets_a_chart_and_panels_side_by_side() {
    insta::assert_snapshot!(drawn(&[1, 0, 20, 160, 79, 100], "example.org", Some(80)));
}

#[test]
fn a_pipe_gets_a_line_for_each_figure() {
    insta::assert_snapshot!(drawn(&[0, 16, 4], "example.org", None));
}

#[test]
fn buckets_that_do_not_fit_are_added_up() {
    let text = drawn(&[2; 100], "example.org", Some(40));
    assert!(text.contains("CLICKS PER 3 DAYS\n6 ┤███"), "{text}");
}

#[test]
fn with_no_clicks_there_are_only_totals() {
    assert!(drawn(&[0; 30], "example.org", Some(80)).ends_with("Visitors  0\nBots      3"));
}

#[test]
fn any_text_fits_any_width_and_cannot_steer_the_terminal() {
    let hostile = format!("\u{1B}[2J\r\n\u{9B}\u{202E}{}", "東京".repeat(40));
    for width in (1..=200).map(Some).chain([None]) {
        for clicks in [&[7][..], &[9_000_000_000; 400]] {
            for line in drawn(clicks, &hostile, width).split('\n') {
                assert!(!line.contains(|c: char| c.is_control() || c == '\u{202E}'), "{line:?}");
                assert!(console::measure_text_width(line) <= width.unwrap_or(usize::MAX), "{line}");
            }
        }
    }
}
