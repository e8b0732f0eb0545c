//! The plan for a histogram.

use super::{Card, LANES};
use crate::Grid;
use warpfold_kernels::device::histogram::Counting;
use warpfold_kernels::tuning::HISTOGRAM_THREADS;

/// The most items for one block, which keeps its 32-bit counters from wrapping however pieces are dealt out.
const MAX_BLOCK_ITEMS: u64 = 1 << 30;

/// How blocks with `shared_words` count `items` among so many `keys`, and into how many ranges those are split.
#[inline]
pub fn counting(card: Card, keys: u32, items: u64, shared_words: u32) -> (Counting, u32) {
    let tuning = &card.tuning().histogram;
    let ranges = keys.div_ceil(tuning.max_counters.min(shared_words));
    if ranges > tuning.max_ranges {
        return (Counting::Cached, 1);
    }
    // A block zeroes and adds up each copy, which only pays if it has more items than that.
    let copied = (items / card.multiprocessors as u64)
        .min(tuning.max_copied_counters.min(shared_words).into());
    let copy_bits = (copied as u32 / keys).clamp(1, LANES as u32).ilog2();
    (Counting::Ranges { len: keys.div_ceil(ranges), copy_bits }, ranges)
}

/// A warp for each `piece` of `rows` of `width` items and for each of the `ranges`, up to the `resident` blocks that
/// fit on each multiprocessor.
#[inline]
pub fn histogram(
    card: Card,
    resident: u32,
    (rows, width): (u64, u64),
    piece: u32,
    ranges: u32,
) -> Grid {
    let pieces = rows * width.div_ceil(piece.into());
    let wave = u64::from(resident) * card.multiprocessors as u64 / u64::from(ranges);
    let blocks = pieces.div_ceil(u64::from(HISTOGRAM_THREADS) / LANES as u64).min(wave);
    let blocks = blocks.max((rows * width).div_ceil(MAX_BLOCK_ITEMS)).max(1);
    Grid::new([blocks as u32, ranges], HISTOGRAM_THREADS)
}
