use hopwell_core::certificate::KeyPair;

use super::*;

const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

fn day(number: u32) -> Timestamp {
    after(START, DAY * number)
}

fn issued(days: u32, now: Timestamp) -> Schedule {
    let pair = KeyPair { chain: "chain".into(), key: "key".into() };
    let names = vec!["sho.rt".into()];
    let mut schedule = Schedule::default().at("first");
    schedule.begin(now);
    schedule.succeed(Certificate { pair, names, valid_from: START, valid_until: day(days) }, now);
    schedule
}

/// Returns the times of the attempts in a year. `after_each` is what ends an attempt.
fn attempts(after_each: impl Fn(&mut Schedule, Timestamp)) -> Vec<Timestamp> {
    let (mut schedule, mut now, mut times) = (Schedule::default(), START, Vec::new());
    while now < day(365) {
        times.push(now);
        schedule.begin(now);
        after_each(&mut schedule, now);
        now = schedule.due_at(now).max(after(now, Duration::from_millis(1)));
    }
    times
}

fn refuse(schedule: &mut Schedule, now: Timestamp) {
    schedule.fail(OrderFailure::new(Cause::WrongServer, ""), now);
}

#[test]
fn refusals_crashes_and_an_impatient_operator_all_keep_within_five_failures_an_hour() {
    let impatient = |schedule: &mut Schedule, now| {
        refuse(schedule, now);
        schedule.hurry(now);
    };
    for times in [attempts(refuse), attempts(|_, _| {}), attempts(impatient)] {
        // This is the authority's bucket: five tokens, and a new one every twelve minutes.
        let mut tokens = 5.0;
        for pair in times.windows(2) {
            let refill = pair[0].duration_until(pair[1]).as_secs_f64() / 720.0;
            tokens = f64::min(5.0, tokens - 1.0 + refill);
            assert!(tokens > 0.999, "the attempt at {} has no token", pair[1]);
        }
    }
}

#[test]
fn a_name_that_never_works_is_tried_soon_at_first_and_then_once_a_day() {
    let times = attempts(refuse);
    assert_eq!(times.iter().filter(|&&time| time < after(START, MINUTE * 10)).count(), 4);
    assert!(times.len() < 365 + 30, "{}", times.len());
}

#[test]
fn the_two_challenges_take_turns_until_one_works() {
    let mut schedule = issued(90, START);
    for next in [Validation::TlsAlpn, Validation::Http, Validation::TlsAlpn] {
        refuse(&mut schedule, START);
        assert_eq!(schedule.validation, next);
    }
    schedule.succeed(schedule.certificate.clone().unwrap(), START);
    assert_eq!((schedule.validation, schedule.failure), (Validation::TlsAlpn, None));
}

#[test]
fn an_outage_uses_up_no_attempts_and_is_tried_twice_an_hour() {
    let mut schedule = Schedule::default();
    for _ in 0..100 {
        schedule.begin(START);
        schedule.fail(OrderFailure::new(Cause::Unavailable, ""), START);
    }
    assert!(
        (after(START, MINUTE * 15)..=after(START, MINUTE * 30)).contains(&schedule.due_at(START))
    );
    schedule.begin(START);
    refuse(&mut schedule, START);
    assert_eq!(schedule.due_at(START), after(START, Duration::from_secs(2)));
}

#[test]
fn nobody_can_shorten_the_wait_that_the_authority_asks_for() {
    let mut schedule = Schedule::default();
    let failure = OrderFailure::new(Cause::RateLimited, "");
    schedule.fail(OrderFailure { retry_after: Some(DAY * 2), ..failure }, START);
    assert!(!schedule.hurry(START));
    assert_eq!(schedule.due_at(START), day(2));
}

#[test]
fn renewal_is_due_after_two_thirds_or_when_the_authority_advises() {
    assert_eq!(issued(6, START).due_at(START), day(3));
    let mut schedule = issued(90, START);
    assert_eq!(schedule.due_at(START), day(60));
    for (window, due) in [(day(50)..day(54), 51), (day(0)..day(2), 1), (day(95)..day(99), 81)] {
        schedule.follow(Some(RenewalAdvice { window, ask_again_after: HOUR }), 0.25, START);
        assert_eq!(schedule.due_at(START), day(due));
        assert!(!schedule.wants_advice(START) && schedule.wants_advice(after(START, HOUR)));
    }
}

#[test]
fn a_wrong_clock_causes_neither_a_flood_of_orders_nor_a_missed_renewal() {
    let schedule = issued(90, day(5_000));
    assert_eq!(schedule.due_at(day(5_000)), day(5_001));
    assert_eq!(schedule.due_at(day(1)), day(60));
}

#[test]
fn another_authority_is_asked_at_once_and_the_certificate_stays_meanwhile() {
    assert_eq!(issued(90, START).at("first").due_at(START), day(60));
    let schedule = issued(90, START).at("second");
    assert!(schedule.due_at(START) <= START && schedule.has_valid_certificate(START));
}

#[test]
fn the_stored_form_stays_readable() {
    let stored = r#"{
        "certificate": {"pair": {"chain": "c", "key": "k"}, "names": ["sho.rt"],
            "valid_from": "2027-01-15T08:00:00Z", "valid_until": "2027-04-15T08:00:00Z"},
        "proof": {"http": {"token": "t", "response": "r"}}, "validation": "tls-alpn-01",
        "failure": {"cause": "no_dns_record", "detail": "d"}, "authority": "a", "failures": 2,
        "renew_at": "2027-03-16T08:00:00Z", "ask_for_advice_at": "2027-01-16T08:00:00Z",
        "wait_until": "2027-01-17T08:00:00Z", "allowance_full_at": "2027-01-18T08:00:00Z"}"#;
    let schedule: Schedule = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::json!(schedule), stored.parse::<serde_json::Value>().unwrap());
}

#[test]
fn a_closed_port_does_not_hide_the_fault_on_the_other() {
    let mut schedule = Schedule::default();
    schedule.fail(OrderFailure::new(Cause::WrongServer, "A 404."), START);
    schedule.fail(OrderFailure::new(Cause::NoConnection, "Refused."), START);
    assert_eq!(
        schedule.failure,
        Some(OrderFailure::new(Cause::WrongServer, "A 404. Then: Refused."))
    );
}
