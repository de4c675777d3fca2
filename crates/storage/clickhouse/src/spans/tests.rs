use super::Spans;

#[test]
fn a_period_takes_the_longest_spans_that_no_edge_cuts() {
    for (edges, quarters, days) in [
        (&[0, 1_440, 2_880][..], 0..2_880, 0..2_880),
        (&[7, 7, 1_440, 3_001], 15..3_000, 1_440..2_880),
        (&[1_095, 2_535, 3_975], 1_095..3_975, 0..0),
        (&[0, 1, 5_000], 0..0, 0..0),
        (&[16, 29], 0..0, 0..0),
        (&[u32::MAX, u32::MAX], 0..0, 0..0),
    ] {
        let whole = edges[0]..edges[edges.len() - 1];
        assert_eq!(Spans::between(edges), Spans { whole, quarters, days });
    }
}
