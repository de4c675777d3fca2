//! Compares an answer with the one that a release gave.

use serde_json::Value;

/// A later version may add fields, but may neither change nor drop one.
#[track_caller]
pub fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (name, then) in then {
                let place = format!("{place} .{name}");
                let Some(now) = now.get(name) else { panic!("{place} is gone; it was {then}") };
                assert_holds(now, then, &place);
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_holds(now, then, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}
