//! Seeded property tests of the parsers, the plans and the validation.

mod parsers;
mod pictures;
mod plans;
mod validation;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
