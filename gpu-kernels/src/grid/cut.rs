//! Dividing ragged segments into equal shares of work.
//!
//! Lay the segments end to end, each followed by its overhead, and cut that line into equal chunks,
//! one for each warp. A cut inside a segment that is longer than a chunk splits it. A shorter segment
//! stays whole, with the chunk in which it starts.
//!
//! Bad offsets make the cuts meaningless, but harmless: neighbours still agree on the cut between
//! them, so some warp looks at every segment and reports the bad ones.

use super::join::Part;
use super::search::{PROBES, reached, search};
use super::{Bounds, Positions, SEGMENTS_PER_MARK};
use crate::arch::{self, Space};
use crate::kernel::Kernel;
use crate::warp::Warp;

/// The threads in a block of [`Cutter`].
pub const CUT_THREADS: u32 = 128;

/// How many cuts a block finds: one with each half of a warp.
pub const CUTS_PER_BLOCK: u32 = CUT_THREADS / PROBES;

/// A place on the line: after `taken` items of `segment`, which is valid and split if that is not 0.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Cut {
    segment: u64,
    taken: u64,
}

/// The cuts before and after each warp's chunk, in scratch memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cuts {
    /// Room for [`Cuts::bytes`].
    pub address: u64,
    /// The warps in the grid that reduces. Each has fewer than 2^31 segments.
    pub warps: u32,
}

/// A warp's share.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub first: u64,
    pub segments: u32,
}

impl Cuts {
    /// One more cut than there are warps, and then the chunk size as a power of two.
    pub fn bytes(warps: u32) -> u64 {
        (u64::from(warps) + 2) * size_of::<Cut>() as u64
    }

    #[inline]
    fn place(self, index: u32) -> u64 {
        self.address + u64::from(index) * size_of::<Cut>() as u64
    }

    #[inline]
    fn around(self, warp: u32) -> [Cut; 2] {
        // SAFETY: the plan runs `Cutter` first.
        unsafe { arch::read(Space::Global, self.place(warp)).assume_init() }
    }

    #[inline]
    pub(super) fn chunk(self, warp: u32) -> Chunk {
        let [start, end] = self.around(warp);
        let segments = (end.segment + u64::from(end.taken > 0)).saturating_sub(start.segment);
        // Only bad offsets can make it more, and then the first bad one is among these.
        Chunk { first: start.segment, segments: segments.min(1 << 31) as u32 }
    }

    /// The items that `warp` has of a segment of `len`.
    #[inline]
    pub(super) fn clip(self, warp: u32, segment: u64, len: u64) -> (u64, u64) {
        let [start, end] = self.around(warp);
        let from = if segment == start.segment { start.taken } else { 0 };
        (from, if segment == end.segment { end.taken.max(from) } else { len })
    }

    /// The place of what `warp` has of a split segment among the parts.
    #[inline]
    pub(super) fn part(self, warp: u32, segment: u64, len: u64) -> Part {
        // SAFETY: the plan runs `Cutter` first.
        let bits =
            unsafe { arch::read::<u32>(Space::Global, self.place(self.warps + 1)).assume_init() };
        let position = match self.clip(warp, segment, len) {
            (0, to) => (u64::from(warp + 1) << bits) - to,
            (from, _) => (u64::from(warp) << bits) - from,
        };
        // Only bad offsets elsewhere can put the end of a segment outside the grid.
        let last_warp = ((position + len - 1) >> bits).min(u64::from(self.warps) - 1) as u32;
        let first_warp = (position >> bits) as u32;
        Part { first_warp, index: warp - first_warp, parts: last_warp - first_warp + 1 }
    }
}

/// Fills in [`Cuts`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cutter {
    bounds: Bounds,
    positions: Positions,
    cuts: Cuts,
    min_chunk_bits: u32,
}

impl Kernel for Cutter {
    const MAX_THREADS: u32 = CUT_THREADS;

    #[inline]
    fn run(&self) {
        // SAFETY: blocks are whole warps, and all lanes take the same branches around collectives.
        let warp = unsafe { Warp::new() };
        let index = arch::block_index()[0] * CUTS_PER_BLOCK + arch::thread_index()[0] / PROBES;
        let (cut, bits) = self.cut(warp, index);
        if warp.lane() % PROBES == 0 && index <= self.cuts.warps {
            // SAFETY: the constructor's promise; each cut has one writer.
            unsafe {
                arch::write(Space::Global, self.cuts.place(index), cut);
                if index == 0 {
                    arch::write(Space::Global, self.cuts.place(self.cuts.warps + 1), bits);
                }
            }
        }
    }
}

impl Cutter {
    /// A chunk has at least 2 to the power `min_chunk_bits` of work, which takes a whole warp.
    ///
    /// # Safety
    /// The arrays are as their types describe, and there is at least one segment.
    pub unsafe fn new(
        bounds: Bounds,
        positions: Positions,
        cuts: Cuts,
        min_chunk_bits: u32,
    ) -> Self {
        Self { bounds, positions, cuts, min_chunk_bits }
    }

    /// The cut before chunk `index`, and the chunk size as a power of two.
    #[inline]
    fn cut(&self, warp: Warp, index: u32) -> (Cut, u32) {
        let count = self.bounds.count;
        let measured = self.positions.blocks > 0;
        let first_offset = self.bounds.segment(0).begin;
        // An offsets array has a position for every segment, a measured list for every mark.
        let position_of = |step: u64| match measured {
            // SAFETY: the search stays below the number of marks.
            true => unsafe { self.positions.of_mark(step) },
            false => self.position_in_offsets(self.bounds.segment(step).begin, first_offset, step),
        };
        let (steps, total) = match measured {
            // SAFETY: the plan runs `Measure` first.
            true => (count.div_ceil(SEGMENTS_PER_MARK), unsafe { self.positions.total() }),
            false => (
                count,
                self.position_in_offsets(self.bounds.segment(count - 1).end, first_offset, count),
            ),
        };

        let mut bits = self.min_chunk_bits;
        while (total - 1) >> bits >= self.cuts.warps.into() {
            bits += 1;
        }
        let target = u64::from(index) << bits;
        let inside = 0 < target && target < total;

        let guess = (target as f64 / total as f64 * steps as f64) as u64;
        let (mut segment, mut position) =
            search(warp, if inside { steps } else { 1 }, guess, target, position_of);
        if measured {
            (segment, position) = self.search_mark(warp, segment, position, target);
        }

        let (len, taken) = (self.bounds.len(self.bounds.segment(segment)), target - position);
        let (segment, taken) = match target {
            0 => (0, 0),
            _ if !inside => (count, 0),
            _ if taken == 0 || (taken < len && len > 1 << bits) => (segment, taken),
            _ => (segment + 1, 0),
        };
        (Cut { segment, taken }, bits)
    }

    #[inline]
    fn position_in_offsets(&self, offset: u64, first_offset: u64, segment: u64) -> u64 {
        offset.min(self.bounds.limit).saturating_sub(first_offset) + segment * self.bounds.overhead
    }

    /// The last segment of `mark` that starts by `target`, and its position.
    #[inline]
    fn search_mark(&self, warp: Warp, mark: u64, position: u64, target: u64) -> (u64, u64) {
        const { assert!(SEGMENTS_PER_MARK == PROBES as u64) };
        // SAFETY: the whole warp is here.
        let half = unsafe { Warp::<PROBES>::new() };
        let first = mark * SEGMENTS_PER_MARK;
        let own = first + u64::from(half.lane());
        let position = half.exclusive_scan(self.bounds.work(own), position, crate::ops::Sum);
        let found = reached(warp, own < self.bounds.count && position <= target) - 1;
        (first + u64::from(found), half.shuffle(position, found))
    }
}
