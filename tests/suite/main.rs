//! One suite for the simulator and the GPU. GPU tests are ignored unless asked for.

mod answers;
mod arg_offsets;
mod arguments;
mod arithmetic;
mod atomics;
mod builtins;
mod calls;
mod collectives;
#[cfg(feature = "cuda")]
mod crash;
#[cfg(feature = "sim")]
mod deferred;
mod elementwise;
mod exact;
mod failures;
mod functors;
mod groups;
mod histograms;
mod host_functors;
mod host_memory;
mod images;
#[cfg(feature = "cuda")]
mod interop;
#[cfg(feature = "cuda")]
mod large;
mod lazy;
mod math;
#[cfg(feature = "cuda")]
mod memory;
#[cfg(feature = "sim")]
mod miri;
mod outputs;
mod panics;
mod partition;
mod rank_selection;
mod runs;
mod scans;
mod scatter;
#[cfg(feature = "sim")]
mod schedules;
mod selection;
mod shaped_scans;
mod shapes;
#[cfg(feature = "sim")]
mod simulator;
#[cfg(feature = "cuda")]
mod soak;
mod sorts;
mod statistics;
mod streams;
mod tiles;

/// What nearly every test file needs.
mod common {
    pub use std::convert::identity;
    use std::ops::RangeFrom;
    use warpfold::Plain;
    use warpfold::memory::GlobalPtr;
    pub use warpfold::ops::*;
    pub use warpfold::prelude::*;
    pub use warpfold::{Error, Prefix, bf16, f16};
    use warpfold_kernels::device::scan::ScanAgent;
    use warpfold_kernels::device::single_pass::SinglePassScan;
    use warpfold_kernels::io::Array;
    use warpfold_kernels::tuning::SCAN_THREADS;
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

    pub fn octets(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
        (0..len).map(|_| rng.u8(..)).collect()
    }

    pub fn padded(rng: &mut fastrand::Rng, len: usize) -> Vec<Padded> {
        (0..len)
            .map(|_| Padded { first: rng.u8(..), total: rng.u64(..), last: rng.u16(..) })
            .collect()
    }

    /// The items in a tile of a scan of `T`.
    pub fn scan_tile<T: Plain>() -> usize
    where
        Sum: BinaryOp<T>,
    {
        SinglePassScan::<ScanAgent<Array<T>, Sum, kind::Operator, GlobalPtr<T>>>::TILE as usize
    }

    /// Lengths around the share of a thread, of a warp and of a block in a single-pass scan, for items of
    /// 4 and 8 bytes, and one that needs a second level of the look-back tree, or on a GPU a third.
    pub fn scan_lengths(gpu: &Device) -> Vec<usize> {
        let (mut rng, tile, threads) = (rng(), scan_tile::<u32>(), SCAN_THREADS as usize);
        // A warp takes its share as two warp tiles.
        let shares =
            |tile| [tile / threads / 2, tile / (threads / 32) / 2, tile / (threads / 32), tile];
        let edges = [tile, scan_tile::<u64>()].into_iter().flat_map(shares);
        let edges = edges.flat_map(|len| [len - 1, len, len + 1]);
        let random = [300, tile * 3 / 2].map(|limit| rng.usize(..limit));
        let deep = scaled(gpu, 33, 33 * 33) * tile + tile / 4;
        [0, 1, deep].into_iter().chain(edges).chain(random).collect()
    }

    /// Uploads items to the end of a buffer, so that they start at any alignment. The range is theirs.
    pub fn upload_skewed<T: Plain>(gpu: &Device, items: &[T]) -> (Buffer<T>, RangeFrom<usize>) {
        let skew = rng().usize(..17).min(items.len());
        (gpu.upload(&[&items[..skew], items].concat()).unwrap(), skew..)
    }

    pub const HASH: Hash = Hash { base: 0x0100_0193 };
}
