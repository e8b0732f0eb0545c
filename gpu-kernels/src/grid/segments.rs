//! The passes over ragged segments.

use super::cut::Chunk;
use super::groups::{Crew, Part, Pass, Plan, lanes_for};
use super::range::Range;
use super::readahead::Readahead;
use super::{Bounds, Positions, Tree};
use crate::arch::{ALL_LANES, WARP_LANES};
use crate::ops::{BitOr, Max, Sum};
use crate::thread::{Share, Source};
use crate::warp::Warp;

/// Each warp takes one chunk of the work, and fits as many segments into each pass as it can.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SegmentPlan {
    /// At least one segment.
    pub bounds: Bounds,
    pub positions: Positions,
    /// Two leaves for each warp.
    pub tree: Tree,
    /// The warps in the grid.
    pub warps: u32,
    /// The least work in a chunk is 2 to this power.
    pub min_chunk_bits: u32,
    pub ahead: u32,
}

/// The segment that a lane works on in one pass.
struct Seat {
    /// Which of the next 32 segments it is.
    nth: u32,
    share: Share,
    /// How many segments the pass takes.
    segments: u32,
    widest: u32,
}

impl Plan for SegmentPlan {
    #[inline]
    unsafe fn for_each_pass<S: Source>(&self, crew: Crew<S>, mut pass: impl FnMut(Pass<S>)) {
        let Crew { warp, source, .. } = crew;
        let (bounds, lane) = (&self.bounds, warp.lane());
        // SAFETY: the whole warp is here.
        let chunk = unsafe { self.chunk(crew.index) };
        let stop = chunk.end.segment + u64::from(chunk.end.taken > 0);
        let mut next = chunk.start.segment;
        if next >= stop {
            return;
        }

        let last = bounds.segment(stop - 1, stop);
        let items_end = if chunk.end.taken > 0 { last.begin + chunk.end.taken } else { last.end };
        let mut items_ahead = Readahead::new(0, items_end.min(bounds.limit));
        let mut indices_ahead = Readahead::new(0, stop << bounds.ends.size_bits);
        let mut segment = bounds.segment(next + u64::from(lane), stop);

        while next < stop {
            let left = (stop - next).min(WARP_LANES.into()) as u32;
            if warp.ballot(!bounds.is_valid(segment)) != 0 {
                if !bounds.is_valid(segment) {
                    crew.report.raise(bounds.fault(segment), next + u64::from(lane));
                }
                return;
            }

            let (mut begin, mut len) = (segment.begin, segment.end - segment.begin);
            let (mut offset, mut part) = (0, None);
            let mut seat =
                Seat { nth: lane, share: Share { rank: 0, threads: 1 }, segments: left, widest: 1 };
            if warp.ballot(len > S::BATCH_ITEMS as u64) != 0 {
                seat = seat_lanes(warp, lanes_for::<S>(len, crew.commutative), left);
                (begin, len) = warp.shuffle((begin, len), seat.nth);
                if seat.nth >= seat.segments {
                    len = 0;
                }
                if seat.widest == WARP_LANES {
                    (offset, len, part) = self.clip(chunk, crew.index, next, len);
                    begin += offset;
                }
            }

            let index = next + u64::from(seat.nth);
            next += u64::from(seat.segments);
            // The next bounds and the items after these are on their way while this pass runs.
            segment = bounds.segment(next + u64::from(lane), stop);
            // SAFETY: both ranges end within their arrays, and all lanes agree on the positions.
            unsafe {
                indices_ahead.keep_ahead_of(
                    bounds.ends.bytes(),
                    next << bounds.ends.size_bits,
                    self.ahead.min(1),
                );
                if self.positions.blocks > 0 {
                    // A list may jump about, so there is no telling what comes next.
                } else {
                    items_ahead.keep_ahead_of(source, warp.shuffle(begin + len, 0), self.ahead);
                }
            }

            pass(Pass {
                range: Range { source: source.skip(begin), len, offset, share: seat.share },
                widest: seat.widest,
                index,
                delivers: seat.nth < seat.segments && seat.share.rank == 0,
                part,
            });
        }
    }
}

impl SegmentPlan {
    /// The offset and length of what lies in the chunk of a segment of `len` items, and its place
    /// among the segment's parts if it is split.
    #[inline]
    fn clip(&self, chunk: Chunk, warp: u32, segment: u64, len: u64) -> (u64, u64, Option<Part>) {
        let from = if segment == chunk.start.segment { chunk.start.taken } else { 0 };
        let to = if segment == chunk.end.segment { chunk.end.taken } else { len };
        if from == 0 && to == len {
            return (0, len, None);
        }
        let position = match from {
            0 => (u64::from(warp + 1) << chunk.bits) - to,
            _ => (u64::from(warp) << chunk.bits) - from,
        };
        let (first, last) = (position >> chunk.bits, (position + len - 1) >> chunk.bits);
        // Only bad offsets elsewhere can put the end of a segment outside the grid.
        let last = last.min(u64::from(self.warps) - 1);
        let (first_warp, parts) = (first as u32, (last - first) as u32 + 1);
        (
            from,
            to.saturating_sub(from),
            Some(Part { tree: self.tree, first_warp, index: warp - first_warp, parts }),
        )
    }
}

/// Gives consecutive lanes to as many of the next `left` segments as fit. Lane `n` knows how many
/// `lanes` the `n`th of them wants.
#[inline]
fn seat_lanes(warp: Warp, lanes: u32, left: u32) -> Seat {
    let lane = warp.lane();
    if warp.ballot(lanes == WARP_LANES) & 1 == 1 {
        return Seat {
            nth: 0,
            share: Share { rank: lane, threads: WARP_LANES },
            segments: 1,
            widest: WARP_LANES,
        };
    }
    let end = warp.inclusive_scan(lanes, Sum);
    let fits = end <= WARP_LANES && lane < left;
    // Mark the last lane of each group. The marks below a lane then count the groups before it.
    let last_lanes = warp.all_reduce(if fits { 1 << (end - 1) } else { 0_u32 }, BitOr);
    let below = last_lanes & !(ALL_LANES << lane);
    let rank = lane - (WARP_LANES - below.leading_zeros());
    let threads = rank + 1 + (last_lanes >> lane).trailing_zeros();
    let widest = warp.all_reduce(if fits { lanes } else { 0 }, Max);
    Seat {
        nth: below.count_ones(),
        share: Share { rank, threads },
        segments: last_lanes.count_ones(),
        widest,
    }
}
