//! The plan for top-k and quantiles.

use super::Card;
use warpfold_kernels::device::LineSet;
use warpfold_kernels::device::rank_select::{MAX_SORTED_ROW, WARP_CANDIDATES};

/// The most items in a part, whose offsets have 32 bits with room to spare.
const MAX_PART_ITEMS: u64 = 1 << 31;

/// How lines are divided between warps and blocks, and among blocks.
#[derive(Clone, Copy, Debug)]
pub struct SelectPlan {
    /// Blocks take the lines from this length on, and warps the others.
    pub block_len: u64,
    pub part_items: u64,
    /// The parts of a line that is as long as one may be.
    pub parts: u64,
    /// The most jobs that blocks may have.
    pub jobs: u64,
    /// The most parts of lines that have several.
    pub slots: u64,
}

/// What a selection needs of a plan.
#[derive(Clone, Copy, Debug)]
pub enum Selection {
    TopK(u64),
    Ranks,
}

/// The number and the length of the lines, if they are rows that are quicker to sort.
#[inline]
pub fn rows_to_sort(card: Card, selection: Selection, set: &LineSet) -> Option<(u64, u32)> {
    let (tuning, &LineSet::Rows { count, len }) = (&card.tuning().select, set) else { return None };
    let longest = match selection {
        Selection::TopK(k) => tuning.sorted_row_items + k * tuning.sorted_row_items_per_result,
        Selection::Ranks => u64::MAX,
    };
    (count > 0 && (1..=longest.min(MAX_SORTED_ROW.into())).contains(&len))
        .then_some((count, len as u32))
}

/// Plans lines of `len` items in all. `listed` is as in [`SegmentSizes`](super::SegmentSizes).
#[inline]
pub fn select(
    card: Card,
    selection: Selection,
    set: &LineSet,
    (len, listed): (u64, bool),
) -> SelectPlan {
    let (tuning, lines, longest) = (&card.tuning().select, set.count(), set.longest());
    let (are_segments, fits_a_warp) =
        (matches!(set, LineSet::Segments(_)), u64::from(WARP_CANDIDATES));
    let (warp_len, blocks, min_part_items) = match selection {
        Selection::TopK(k) => {
            let streams = 2 * k <= fits_a_warp && lines >= card.saturating_warps() as u64 / 4;
            let warp_len = if streams { tuning.max_warp_items } else { fits_a_warp };
            (warp_len, tuning.top_k_blocks_per_multiprocessor, k * tuning.min_items_per_result)
        }
        Selection::Ranks => (
            fits_a_warp,
            tuning.rank_blocks_per_multiprocessor,
            if are_segments { tuning.min_segment_part_items } else { 0 },
        ),
    };
    let blocks = (blocks * card.multiprocessors) as u64;
    let part_items = match set {
        LineSet::Segments(_) => len.div_ceil(blocks),
        _ => longest.div_ceil((blocks / lines.max(1)).max(1)),
    };
    let part_items = part_items
        .max(min_part_items)
        .max(1)
        .next_multiple_of(tuning.part_multiple)
        .min(MAX_PART_ITEMS);
    let parts = longest.div_ceil(part_items).max(1);
    let slots = match set {
        _ if parts == 1 => 0,
        // A line that is longer than a part fills more than half of its parts.
        LineSet::Segments(_) if !listed || longest <= MAX_PART_ITEMS => 2 * len / part_items,
        _ => lines * parts,
    };
    let long_lines = if listed { lines } else { lines.min(len / warp_len) };
    SelectPlan {
        // The length of a counted line is not known, and one launch is faster than two.
        block_len: if set.is_counted() { 0 } else { warp_len + 1 },
        part_items,
        parts,
        jobs: if are_segments { long_lines + slots } else { lines * parts },
        slots,
    }
}
