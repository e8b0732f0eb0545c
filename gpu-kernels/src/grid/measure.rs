//! Adding up the work in segments given by begins and ends, so that it can be divided evenly.
//!
//! An offsets array needs none of this: it already is that running total.

use super::Bounds;
use crate::arch::{self, Space};
use crate::block::Block;
use crate::kernel::Kernel;
use crate::ops::Sum;
use crate::unroll::array_of;
use crate::warp::Warp;

/// The threads in a block of [`Measure`].
pub const MEASURE_THREADS: u32 = 1024;

/// The running total is kept at every so many segments: a mark.
pub const SEGMENTS_PER_MARK: u64 = 16;

/// The running total at each mark, in two levels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Positions {
    /// A `u64` for each mark: the work before it in its block's stretch.
    pub marks: u64,
    /// A `u64` for each block: the work before its stretch. Then one more: all the work.
    pub stretches: u64,
    /// A stretch has 2 to this power marks, and at least as many as a block has threads.
    pub stretch_bits: u32,
    /// At most [`MEASURE_THREADS`], or 0 if the segments come from an offsets array.
    pub blocks: u32,
}

impl Positions {
    /// # Safety
    /// [`Measure`] has run, and the mark exists.
    #[inline]
    pub(super) unsafe fn of_mark(self, mark: u64) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { read(self.stretches, mark >> self.stretch_bits) + read(self.marks, mark) }
    }

    /// # Safety
    /// [`Measure`] has run.
    #[inline]
    pub(super) unsafe fn total(self) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { read(self.stretches, self.blocks.into()) }
    }
}

#[inline]
unsafe fn read(array: u64, index: u64) -> u64 {
    // SAFETY: the callers' promises.
    unsafe { arch::read(Space::Global, array + 8 * index).assume_init() }
}

#[inline]
unsafe fn write(array: u64, index: u64, value: u64) {
    // SAFETY: the callers' promises.
    unsafe { arch::write(Space::Global, array + 8 * index, value) }
}

/// Fills in [`Positions`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Measure {
    bounds: Bounds,
    positions: Positions,
    ticket: u64,
}

impl Measure {
    /// # Safety
    /// The arrays are as their types describe, and there is a zeroed `u32` at `ticket`.
    pub unsafe fn new(bounds: Bounds, positions: Positions, ticket: u64) -> Self {
        Self { bounds, positions, ticket }
    }

    /// Gives lane `n` the work in the segments of mark `first + n`, with loads that coalesce.
    #[inline]
    fn work_of_marks(&self, warp: Warp, first: u64) -> u64 {
        const PER_MARK: usize = SEGMENTS_PER_MARK as usize;
        let lane = warp.lane();
        let index = |round: usize| first * SEGMENTS_PER_MARK + 32 * round as u64 + u64::from(lane);
        let work: [u64; PER_MARK] = array_of(|round| self.bounds.work(index(round)));
        let mut own = 0;
        for (round, &(mut work)) in (0..).zip(&work) {
            // Each half of the warp holds one mark's segments.
            for step in 0..PER_MARK.ilog2() {
                work += warp.shuffle(work, lane ^ 1 << step);
            }
            let of_mark = warp.shuffle(work, lane % 2 * PER_MARK as u32);
            own = if lane / 2 == round { of_mark } else { own };
        }
        own
    }
}

impl Kernel for Measure {
    const MAX_THREADS: u32 = MEASURE_THREADS;

    #[inline]
    fn run(&self) {
        // SAFETY: the plan has this shape, and all threads take the same branches around collectives.
        let (block, warp) = unsafe { (Block::<MEASURE_THREADS>::new(), Warp::new()) };
        let Positions { marks, stretches, stretch_bits, blocks } = self.positions;
        let (stretch, thread) = (arch::block_index()[0], u64::from(block.thread()));
        let start = u64::from(stretch) << stretch_bits;
        let end = self.bounds.count.div_ceil(SEGMENTS_PER_MARK).min(start + (1 << stretch_bits));

        let mut work = 0;
        for round in (start..end).step_by(MEASURE_THREADS as usize) {
            let mark = round + thread;
            let scanned = block.scan(self.work_of_marks(warp, mark - u64::from(warp.lane())), Sum);
            if mark < end {
                // SAFETY: each mark has one writer.
                unsafe { write(marks, mark, work + scanned.exclusive.unwrap_or(0)) };
            }
            work += scanned.total;
        }

        // The last block to finish scans the stretches' totals.
        // SAFETY: each block writes its own total before it takes a ticket, and the last has acquired
        // them all.
        unsafe {
            let last = thread == 0 && {
                write(stretches, stretch.into(), work);
                arch::fence();
                let ticket = arch::take_ticket(self.ticket, blocks - 1);
                arch::fence();
                ticket == blocks - 1
            };
            if block.broadcast(last, 0) {
                let used = thread < blocks.into();
                let scanned = block.scan(if used { read(stretches, thread) } else { 0 }, Sum);
                if used {
                    write(stretches, thread, scanned.exclusive.unwrap_or(0));
                }
                if thread == 0 {
                    write(stretches, blocks.into(), scanned.total);
                }
            }
        }
    }
}
