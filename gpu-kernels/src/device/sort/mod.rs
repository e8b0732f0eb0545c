//! Sorting, from the most significant digit down.
//!
//! A *bucket* is a range of items that only have to be sorted among themselves. At first each line is one.
//!
//! ```text
//! ListLines                 lists the lines that are longer than a tile
//! RadixPasses               for each digit, counts it in each listed bucket, and then partitions the bucket by it.
//!                           It lists the new buckets that are still too long, and the others as batches
//! SortTiles                 sorts each batch, or the short lines, in shared memory
//! ```
//!
//! The lists are in device memory, so the launches do not depend on the data.

#![allow(clippy::needless_range_loop, reason = "loops over iterators do not always unroll")]

mod buffers;
mod counts;
mod digits;
mod items;
mod lists;
mod order;
mod partition;
mod pass;
mod ranks;
mod short_lines;
mod sorted;
mod tiles;

pub use buffers::Buffers;
pub use counts::PartCounts;
pub use digits::DigitTable;
pub use items::Location;
pub use lists::{Batch, Bucket, List, ListLines, WorkLists};
pub use pass::RadixPasses;
pub use short_lines::ShortLines;
pub use sorted::{Sorted, Values};
pub use tiles::{SortTiles, TileJobs};

pub(super) use items::{PerItem, RowLen, SortBlock, TileItems, shared, vote};
pub(super) use order::position_in;
pub(super) use ranks::{Line, Ranker};

use digits::Digits;

/// The bits of a digit.
pub const DIGIT_BITS: u32 = 8;

const DIGITS: u32 = 1 << DIGIT_BITS;
