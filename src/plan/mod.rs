//! Launch plans: how each shape's work is divided among blocks, warps and lanes.
//!
//! A plan is a pure function of sizes and of a [`Card`]. It never sees an address, so results repeat
//! bit for bit. The constants are in [`PlanTuning`].

mod by_index;
mod column_scan;
mod columns;
mod element;
mod even_share;
mod histogram;
mod ragged;
mod rank_select;
mod rows;
mod segments;
mod single_pass;
mod sort;
#[cfg(test)]
mod tests;

pub use by_index::{by_index, group_copies};
pub use column_scan::column_scan;
pub use columns::{ColumnPlan, columns, expected_column_blocks};
pub use element::{fill_blocks, grid_stride, scatter_slots, stride_blocks};
pub use even_share::{BlockPlan, even_share, takes_a_wave};
pub use histogram::{counting, histogram};
pub use ragged::{RaggedPlan, ragged, segments_want_blocks};
pub use rank_select::{SelectPlan, Selection, rows_to_sort, select};
pub use rows::{RowPlan, columns_are_tiny, rows, rows_want_blocks};
pub use segments::segments;
pub use single_pass::{find_blocks, tiles};
pub use sort::{SortPlan, sort, sort_window};

use crate::Plain;
use crate::ops::Reduction;
use warpfold_kernels::device::reduce::{ColumnReduce, tiny_per_lane};
use warpfold_kernels::io::Source;
use warpfold_kernels::tuning::PlanTuning;

/// The lanes of a warp.
const LANES: usize = 32;

/// What a plan knows of the device.
#[derive(Clone, Copy, Debug)]
pub struct Card {
    /// The compute capability, such as 90.
    pub architecture: u32,
    pub multiprocessors: usize,
    /// The most threads on a multiprocessor.
    pub resident_threads: u32,
}

impl Card {
    #[inline]
    pub fn tuning(self) -> &'static PlanTuning {
        PlanTuning::of(self.architecture)
    }

    /// How many warps it takes to saturate the card.
    #[inline]
    fn saturating_warps(self) -> usize {
        self.multiprocessors * self.tuning().warps_per_multiprocessor
    }

    /// The blocks of `threads` in a wave, if registers let `blocks` of them fit on a multiprocessor.
    #[inline]
    pub fn wave(self, blocks: u32, threads: u32) -> usize {
        blocks.min(self.resident_threads / threads) as usize * self.multiprocessors
    }
}

/// What a plan knows of a reduction and of its items.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    item_bytes: usize,
    /// The items of one vector load.
    packet_items: usize,
    /// The items that a thread loads before it uses any.
    batch_items: usize,
    /// The same for a thread that goes down a column.
    batch_rows: usize,
    /// How many tiny rows a lane takes at once.
    tiny_per_lane: usize,
    accumulator_bytes: usize,
    output_bytes: usize,
    commutative: bool,
    /// Whether the grouping of the items cannot change the result.
    exact: bool,
}

impl Workload {
    pub const fn of<S: Source, R: Reduction<S::Item, K>, K: Plain>() -> Self {
        Self {
            item_bytes: S::ITEM_BYTES,
            packet_items: S::PACKET_ITEMS,
            batch_items: S::BATCH_ITEMS,
            batch_rows: ColumnReduce::<S, R, K>::BATCH_ROWS as usize,
            tiny_per_lane: tiny_per_lane::<R::Acc>(),
            accumulator_bytes: size_of::<R::Acc>(),
            output_bytes: size_of::<R::Output>(),
            commutative: R::COMMUTATIVE,
            exact: R::EXACT,
        }
    }
}

/// The size of some segments.
#[derive(Clone, Copy, Debug)]
pub struct SegmentSizes {
    pub count: usize,
    /// The items of the input that they lie in.
    pub len: usize,
    /// Whether they have separate begins and ends, and so may overlap, instead of one array of offsets.
    pub listed: bool,
}
