//! Filling tiles with whole lines that are shorter than one.

use super::items::{PerItem, SortBlock, TileItems, shared, uniform};
use super::ranks::Line;
use crate::arch::WARP_LANES;
use crate::device::LineSet;
use crate::device::scan::{ShapeHeads, low_bits};
use crate::ops::{Each, Min};
use crate::tuning::{MAX_SORT_ITEMS, SORT_THREADS};
use crate::warp::Warp;

/// Each block takes the lines that begin in one window of the input. An item in no segment is a line of its own.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ShortLines {
    pub heads: ShapeHeads,
    pub set: LineSet,
    /// The items of the input, unless the set is counted.
    pub len: u64,
    /// The items in a window.
    pub window: u32,
}

/// The heads among a thread's consecutive items of a tile.
#[derive(Clone, Copy)]
pub struct TileHeads {
    heads: u32,
    /// The position in the tile of the head before those.
    open: u32,
}

impl ShortLines {
    /// Moves `start` on to the next short line that begins before `end`, and gives how many items of whole lines
    /// from there fit a tile with `count` for each thread. The input has `len`.
    ///
    /// # Safety
    /// All threads call it, and `end` is at most `len`.
    #[inline]
    pub(super) unsafe fn next(
        &self,
        block: SortBlock,
        count: u32,
        start: &mut u64,
        (end, len): (u64, u64),
    ) -> Option<(u32, TileHeads)> {
        // SAFETY: the caller's promise.
        let warp = unsafe { Warp::<WARP_LANES>::new() };
        let (tile, first, warp_first) =
            (SORT_THREADS * count, block.thread() * count, warp.in_block() * WARP_LANES * count);
        while *start < end {
            let [left, wanted] = [len, end].map(|limit| (limit - *start).min(tile.into()) as u32);
            let (mut heads, mut open) = (0, 0);
            if warp_first < left {
                let items = left.saturating_sub(first).min(count);
                // SAFETY: the warp's first item lies in the input.
                let places = unsafe {
                    self.heads.of_lane(
                        warp,
                        *start + u64::from(warp_first),
                        first - warp_first,
                        items,
                    )
                };
                (heads, open) = (places.heads, first.wrapping_sub(places.offset as u32));
            }
            // The end of the input counts as a head.
            heads |= 1_u32.unbounded_shl(left.wrapping_sub(first)) & low_bits(count);

            let earliest =
                |heads: u32| if heads == 0 { tile } else { first + heads.trailing_zeros() };
            let latest = heads.checked_ilog2().map_or(0, |bit| first + bit);
            let own = [
                earliest(heads),
                earliest(heads & !low_bits(wanted.saturating_sub(first))),
                !latest,
            ];
            match uniform(block, block.all_reduce(own, Each(Min))) {
                [0, unwanted, latest] if !latest > 0 => {
                    return Some((unwanted.min(!latest), TileHeads { heads, open }));
                }
                [0, ..] => *start += u64::from(tile),
                [earliest, ..] => *start += u64::from(earliest),
            }
        }
        None
    }
}

impl TileHeads {
    /// The line of each of the thread's items.
    ///
    /// # Safety
    /// All threads call it, with the striped tile that they were found for. Nothing else uses the shared memory,
    /// which has 4 bytes for each item.
    #[inline]
    pub(super) unsafe fn lines(self, block: SortBlock, tile: TileItems) -> PerItem<Line> {
        let (starts, ends) =
            (shared::<u16>(0), shared::<u16>(2 * SORT_THREADS * tile.count as u32));
        let (first, mut open) = (block.thread() * tile.count as u32, self.open);
        let (mut own, mut lines) = ([0; MAX_SORT_ITEMS], [Line::default(); MAX_SORT_ITEMS]);
        // SAFETY: the caller's promise. Each line has one last item.
        unsafe {
            for nth in 0..tile.count as u32 {
                open = if self.heads & 1 << nth != 0 { first + nth } else { open };
                starts.skip(first + nth).write(open as u16);
            }
            block.sync();
            // The tile ends at a head, which has been written too. A place past that takes its last item's line.
            let start_at = |position: u32| starts.skip(position).read().assume_init();
            for nth in 0..tile.count {
                let position = tile.position(nth).min(tile.len - 1);
                let (start, next) = (start_at(position), start_at(position + 1));
                if tile.has(nth) & (next != start) {
                    ends.skip(start.into()).write(next);
                }
                own[nth] = start;
            }
            block.sync();
            for nth in 0..tile.count {
                let end = ends.skip(own[nth].into()).read().assume_init();
                lines[nth] = Line::new(own[nth], end - own[nth]);
            }
        }
        lines
    }
}
