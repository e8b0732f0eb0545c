//! Dividing ragged segments into equal shares of work.
//!
//! Lay the segments end to end, each followed by its overhead, and cut that line into equal chunks,
//! one for each warp. A cut inside a segment that is longer than a chunk splits it. A shorter segment
//! stays whole, with the chunk in which it starts.
//!
//! Bad offsets make the cuts meaningless, but harmless: neighbours still agree on the cut between
//! them, so some warp looks at every segment and reports the bad ones.

use super::{SEGMENTS_PER_MARK, SegmentPlan};
use crate::arch::WARP_LANES;
use crate::warp::Warp;

/// Each half of a warp looks for one end of its chunk, with this many probes at a time.
const PROBES: u32 = WARP_LANES / 2;

/// A place on the line: after `taken` items of `segment`, which is valid and split if that is not 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cut {
    pub segment: u64,
    pub taken: u64,
}

/// A warp's share.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Chunk {
    pub start: Cut,
    pub end: Cut,
    /// The work in a chunk is 2 to this power.
    pub bits: u32,
}

impl SegmentPlan {
    /// The share of warp `index`.
    ///
    /// It is compiled once for all kernels. The C ABI passes its structs in registers, not memory.
    ///
    /// # Safety
    /// All 32 lanes call it alike.
    #[inline(never)]
    pub(super) unsafe extern "C-unwind" fn chunk(self, index: u32) -> Chunk {
        // SAFETY: the caller's promise.
        let warp = unsafe { Warp::new() };
        let count = self.bounds.count;
        let measured = self.positions.blocks > 0;
        let first_offset = self.bounds.segment(0, count).begin;
        // An offsets array has a position for every segment, a measured list for every mark.
        let position_of = |step: u64| match measured {
            // SAFETY: the search stays below the number of marks.
            true => unsafe { self.positions.of_mark(step) },
            false => {
                self.position_in_offsets(self.bounds.segment(step, count).begin, first_offset, step)
            }
        };
        let (steps, total) = match measured {
            // SAFETY: the plan runs `Measure` first.
            true => (count.div_ceil(SEGMENTS_PER_MARK), unsafe { self.positions.total() }),
            false => (
                count,
                self.position_in_offsets(
                    self.bounds.segment(count - 1, count).end,
                    first_offset,
                    count,
                ),
            ),
        };

        let mut bits = self.min_chunk_bits;
        while (total - 1) >> bits >= self.warps.into() {
            bits += 1;
        }
        let half = warp.lane() / PROBES;
        let target = u64::from(index + half) << bits;
        let inside = 0 < target && target < total;

        let guess = (target as f64 / total as f64 * steps as f64) as u64;
        let (mut segment, mut position) =
            search(warp, if inside { steps } else { 1 }, guess, target, position_of);
        if measured {
            (segment, position) = self.search_mark(warp, segment, position, target);
        }

        let (len, taken) =
            (self.bounds.len(self.bounds.segment(segment, count)), target - position);
        let cut = match target {
            0 => Cut { segment: 0, taken: 0 },
            _ if !inside => Cut { segment: count, taken: 0 },
            _ if taken == 0 || (taken < len && len > 1 << bits) => Cut { segment, taken },
            _ => Cut { segment: segment + 1, taken: 0 },
        };
        Chunk { start: warp.shuffle(cut, 0), end: warp.shuffle(cut, PROBES), bits }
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

/// How many lanes of the caller's half, from its first on, vote yes without a gap.
#[inline]
fn reached(warp: Warp, vote: bool) -> u32 {
    (warp.ballot(vote) >> (warp.lane() / PROBES * PROBES)).trailing_ones().min(PROBES)
}

/// The last step below `steps` whose position is at most `target`, and that position.
///
/// The first probes surround `guess`, which settles even lengths in one round trip.
#[inline]
fn search(
    warp: Warp,
    steps: u64,
    guess: u64,
    target: u64,
    position_of: impl Fn(u64) -> u64,
) -> (u64, u64) {
    let (rank, first_lane) = (warp.lane() % PROBES, warp.lane() / PROBES * PROBES);
    // `low` is at or before the target, and `high` is past it.
    let (mut low, mut position, mut high) = (0, 0, steps);
    let (mut first, mut stride) = (guess.saturating_sub((PROBES / 2).into()).min(steps).max(1), 1);
    while warp.ballot(high - low > 1) != 0 {
        let probe = first + u64::from(rank) * stride;
        let found = if probe < high { position_of(probe) } else { u64::MAX };
        let passed = reached(warp, found <= target);
        let last_found = warp.shuffle(found, first_lane + passed.max(1) - 1);
        if passed < PROBES {
            high = high.min(first + u64::from(passed) * stride);
        }
        if passed > 0 {
            (low, position) = (first + u64::from(passed - 1) * stride, last_found);
        }
        stride = (high - low).div_ceil(PROBES.into());
        first = low + stride;
    }
    (low, position)
}
