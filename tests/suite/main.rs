//! One suite for the simulator and the GPU. GPU tests are ignored unless asked for.

mod answers;
mod arguments;
mod builtins;
mod collectives;
mod functors;
mod host_functors;
#[cfg(feature = "cuda")]
mod interop;
#[cfg(feature = "cuda")]
mod large;
mod shapes;
#[cfg(feature = "sim")]
mod simulator;
mod streams;

/// What nearly every test file needs.
mod common {
    pub use std::convert::identity;
    pub use warpfold::ops::*;
    pub use warpfold::prelude::*;
    pub use warpfold::{Error, bf16, f16};
    pub use warpfold_tests::case::{Case, check, check_case, for_cases};
    pub use warpfold_tests::devices::{rng, scaled};
    pub use warpfold_tests::kernels::functors::*;
    pub use warpfold_tests::reference::{self, MAX, MIN};
    pub use warpfold_tests::sample::{Sample, awkward, small};
    pub use warpfold_tests::{assert_same, everywhere, for_types};

    pub fn pair<T>(value: T, offset: u64) -> Option<ItemOffsetPair<T>> {
        Some(ItemOffsetPair { value, offset })
    }

    pub fn words(rng: &mut fastrand::Rng, len: usize) -> Vec<u32> {
        (0..len).map(|_| rng.u32(..)).collect()
    }

    pub const HASH: Hash = Hash { base: 0x0100_0193 };
}
