//! libFuzzer's entry point. `fuzz/run` builds and starts it.

#![no_main]

use std::{env, sync::LazyLock};

use hopwell_fuzz::Target;

static TARGET: LazyLock<Box<dyn Target>> = LazyLock::new(|| {
    hopwell_fuzz::start(&env::var("FUZZ_TARGET").unwrap_or_default()).expect("a target starts")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    TARGET.run(input).expect("the input is handled");
});
