//! Finding a number among given edges, with a guide table that leaves few to compare it with.

use super::binning::{ROUNDING, is_within, rounded_down};
use crate::block::Block;
use crate::error::{ErrorReporter, Fault};
use crate::kernel::grid_stride;
use crate::memory::{GlobalPtr, SharedPtr};
use crate::ops::CastTo;
use crate::thread::partition_point;
use crate::tuning::{GUIDE_CELLS, HISTOGRAM_THREADS};

/// The words of shared memory that a guide takes.
pub const GUIDE_WORDS: u32 = GUIDE_CELLS + 1;

/// The edges of some bins. Their range is cut into even cells, and the guide says how many inner edges lie in the cells
/// before each.
#[derive(Clone, Copy)]
pub struct Edges {
    edges: GlobalPtr<f64>,
    guide: SharedPtr<u32>,
    low: f64,
    high: f64,
    /// The cells in a unit, or 0 if all numbers are in the first.
    scale: f64,
}

impl Edges {
    /// Writes the guide, and reports the first bad edge. Every thread of the grid calls it, and a barrier must follow.
    ///
    /// # Safety
    /// `bins` is not 0, and the edges number one more. Nothing else uses the guide's words.
    #[inline]
    pub unsafe fn new(
        block: Block<HISTOGRAM_THREADS>,
        (edges, bins): (GlobalPtr<f64>, u32),
        guide: SharedPtr<u32>,
        report: ErrorReporter,
    ) -> Self {
        // SAFETY: the caller's promise.
        let edge = |index: u32| unsafe { edges.skip(index.into()).read().assume_init() };
        let (low, high) = (edge(0), edge(bins));
        let scale = f64::from((GUIDE_CELLS - 1) as f32 / (high - low) as f32);
        let own =
            Self { edges, guide, low, high, scale: if scale.is_normal() { scale } else { 0.0 } };
        for cell in (block.thread()..GUIDE_WORDS).step_by(HISTOGRAM_THREADS as usize) {
            let before = partition_point(bins - 1, |inner| own.cell(edge(inner + 1)) < cell);
            // SAFETY: the caller's promise.
            unsafe { guide.skip(cell).write(before) };
        }
        let is_bad = |&index: &u64| {
            let own = edge(index as u32);
            own.is_nan() || own < edge((index as u32).saturating_sub(1))
        };
        if let Some(index) = grid_stride(u64::from(bins) + 1).find(is_bad) {
            report.raise(Fault::BadEdge, index);
        }
        own
    }

    /// It never falls as a number in the range rises.
    #[inline]
    fn cell(&self, x: f64) -> u32 {
        let nearest = ((x - self.low) * self.scale + ROUNDING).to_bits() as u32;
        nearest.min(if self.scale == 0.0 { 0 } else { GUIDE_CELLS - 1 })
    }

    /// A bin, and whether the number is in it.
    #[inline]
    pub fn bin<T: CastTo<f64>>(&self, number: T) -> (u32, bool) {
        let rounded @ (x, _) = rounded_down(number);
        let cell = self.guide.skip(self.cell(x));
        // SAFETY: the guide has been written, with the numbers of bins whatever the edges are.
        unsafe {
            let [first, last] = [0, 1].map(|nth| cell.skip(nth).read().assume_init());
            let is_passed =
                |inner| self.edges.skip(u64::from(first + inner + 1)).read().assume_init() <= x;
            let bin = first + partition_point(last.saturating_sub(first), is_passed);
            (bin, is_within(rounded, self.low, self.high))
        }
    }
}
