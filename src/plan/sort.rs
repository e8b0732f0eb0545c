//! The plan for a sort.

use super::Card;
use std::num::NonZero;
use warpfold_kernels::device::sort::{DIGIT_BITS, PartCounts};

/// The passes over the lines that are not shorter than a tile, and the most entries that each list can get.
#[derive(Clone, Copy, Debug)]
pub struct SortPlan {
    pub passes: u32,
    /// Whether the first goes by a table.
    pub has_table: bool,
    pub part_items: u32,
    pub parts: u64,
    pub buckets: u64,
    pub batches: u64,
}

/// Plans `len` items in lines of up to `longest`, with keys that have the bits in `mask`, and that may take a table.
#[inline]
pub fn sort(
    card: Card,
    (len, longest): (u64, u64),
    tile: u32,
    (mask, takes_table): (u64, bool),
) -> SortPlan {
    let (tuning, tiles) = (&card.tuning().sort, len / u64::from(tile));
    let has_table = takes_table && longest > u64::from(tile) * tuning.max_tiles_without_table;
    let top = mask.unbounded_shr(mask.trailing_zeros()).checked_ilog2().unwrap_or(0);
    let passes = top / DIGIT_BITS + 1 + u32::from(has_table);
    let tiles_for =
        |parts: usize| len.div_ceil((card.multiprocessors * parts) as u64 * u64::from(tile));
    let part_tiles = tiles_for(tuning.parts_per_multiprocessor)
        .max(tiles_for(tuning.blocks_per_multiprocessor).min(tuning.min_part_tiles));
    let part_items = part_tiles.clamp(1, (PartCounts::MAX_PART_ITEMS / tile).into()) as u32 * tile;
    SortPlan {
        passes,
        has_table,
        part_items,
        // A bucket that is longer than a part fills more than half of its parts.
        parts: if longest > part_items.into() { 2 * len / u64::from(part_items) } else { 0 },
        buckets: tiles,
        // A pass halves a range of digits that has a tile's worth of items, once for each bit. Each time it makes at
        // most one more batch. Buckets of equal keys are also cut into whole tiles.
        batches: tiles * u64::from(passes * (DIGIT_BITS + 1) + 1),
    }
}

/// The items in which the short lines of one block begin. `row` is the length of the lines, if all have the same.
#[inline]
pub fn sort_window(card: Card, len: u64, row: Option<NonZero<u64>>, tile: u32) -> u32 {
    let tuning = &card.tuning().sort;
    let spread = len / (card.multiprocessors * tuning.parts_per_multiprocessor) as u64;
    let window = match row {
        Some(row) => u64::from(tile - 1) / row * row.get(),
        None => spread.clamp((tile / 2).into(), u64::from(tile) * tuning.max_window_tiles as u64),
    };
    window as u32
}
