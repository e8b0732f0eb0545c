//! Selecting by rank without sorting a long line: its first `k` items, the item of one rank, or its quantiles.
//!
//! | Lines | Top-k | A rank, or quantiles |
//! |---|---|---|
//! | short rows, with a block for several | [`SortedRows`] | [`SortedRows`] |
//! | other short ones, with a warp for each | [`TopK`] of warps | [`ShortRanks`] |
//! | others, with a block for each part | [`TopK`] of blocks | [`RadixSelect`] |
//!
//! If `k` is too large for shared memory, the lines are sorted after all, and [`TakeRanked`] takes their first items.

#![allow(clippy::needless_range_loop, reason = "loops over iterators do not always unroll")]

mod candidates;
mod jobs;
mod radix_select;
mod ranks;
mod short_ranks;
mod sorted_rows;
mod take_ranked;
mod top_k;

pub use candidates::{BLOCK_CANDIDATES, Blocks, Selectors, WARP_CANDIDATES, Warps};
pub use jobs::{Job, Jobs, ListJobs};
pub use radix_select::RadixSelect;
pub use ranks::{MAX_QUANTILES, Ranks, Wanted};
pub use short_ranks::ShortRanks;
pub use sorted_rows::{FirstItems, MAX_SORTED_ROW, RowResults, SortedRows};
pub use take_ranked::TakeRanked;
pub use top_k::TopK;
