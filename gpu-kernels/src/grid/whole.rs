//! Reducing long runs of items, each with whole blocks, in one launch.

use super::Task;
use super::board::Board;
use super::range::{Range, or_zeroed};
use crate::Plain;
use crate::arch::{self, WARP_LANES};
use crate::block::Block;
use crate::kernel::Kernel;
use crate::ops::Reduction;
use crate::thread::{Job, Share, Source};
use crate::warp::Warp;

/// The threads in a block of [`Whole`].
pub const WHOLE_THREADS: u32 = 256;

const WARPS: u32 = WHOLE_THREADS / WARP_LANES;

/// Block `(x, y)` reduces part `y` of row `x`, and a row's parts meet on a board.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Whole<S: Source, R: Reduction<S::Item, K>, K> {
    pub task: Task<S, R, K>,
    /// The items behind each result.
    pub len: u64,
    /// The items in a row of the source. Less than `len` if an image gives a single result.
    pub width: u64,
    /// The consecutive items that each warp takes, or 0 if all threads take packets in turn.
    ///
    /// That keeps the whole card reading in one place, which memory serves best. It needs a reduction
    /// that commutes, rows without gaps, and, if there are several parts, a packet for every thread.
    pub warp_items: u64,
    /// Zeroed scratch of [`Self::scratch_bytes`] for each row, which is left zeroed.
    pub scratch: u64,
    /// The offset of the first item.
    pub first_offset: u64,
    /// Whether the output is a mailbox that the host polls, for the accumulator of at least one item.
    pub to_host: bool,
    /// Whether to ask for the first items before earlier work has ended.
    pub early: bool,
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> Kernel for Whole<S, R, K> {
    const MAX_THREADS: u32 = WHOLE_THREADS;
    const MIN_BLOCKS: u32 = Task::<S, R, K>::blocks_for(40, WHOLE_THREADS);
    const LAYOUT: u64 = Task::<S, R, K>::LAYOUT;

    #[inline]
    fn warm_up(&self) {
        let ([row, part, _], [_, parts, _]) = (arch::block_index(), arch::grid_dim());
        if self.warp_items == 0 && self.early {
            let (rank, threads) =
                (part * WHOLE_THREADS + arch::thread_index()[0], parts * WHOLE_THREADS);
            for nth in 0..S::BATCH_PACKETS as u32 {
                let index = u64::from(rank + nth * threads) * S::PACKET_ITEMS as u64;
                // SAFETY: it lies in the row.
                unsafe {
                    self.task.source.skip_rows(row.into()).skip(index).prefetch(index < self.len)
                };
            }
        }
    }

    #[inline]
    fn run(&self) {
        if self.task.is_shut() {
            return;
        }
        // SAFETY: the plan has this shape, and no thread leaves before a collective that others reach.
        let (block, warp) = unsafe { (Block::<WHOLE_THREADS>::new(), Warp::new()) };
        let ([row, part, _], parts) = (arch::block_index(), arch::grid_dim()[1]);
        let board = Board::<R::Acc>::new(self.scratch, row, parts);
        let mut started_before = 0;
        if parts > 1 && block.thread() == 0 {
            // SAFETY: the plan has scratch if there are several parts.
            started_before = unsafe { board.take_ticket() };
        }

        let mut total = self.reduce_part(block, warp, row, part, parts);

        if parts > 1 {
            // SAFETY: each block posts its own part, and the last to start waits only for running ones.
            unsafe {
                total.inspect(|&total| board.post(part, total));
                if block.broadcast(started_before, 0) != parts - 1 {
                    return;
                }
                total = board.collect(block, &self.task.job, self.task.report);
            }
        }

        match (block.thread(), total) {
            (0, Some(total)) if self.to_host => self.task.post(total),
            (0, _) => self.task.deliver(row.into(), total),
            _ => {}
        }
    }
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> Whole<S, R, K> {
    /// The scratch for one row.
    pub fn scratch_bytes(parts: u32) -> u64 {
        Board::<R::Acc>::new(0, 0, parts).bytes()
    }

    /// Gives thread 0 the summary of the block's items.
    #[inline]
    fn reduce_part(
        &self,
        block: Block<WHOLE_THREADS>,
        warp: Warp,
        row: u32,
        part: u32,
        parts: u32,
    ) -> Option<R::Acc> {
        let (job, in_turn) = (&self.task.job, R::COMMUTATIVE && self.warp_items == 0);
        let start_of = |warp: u32| u64::from(part * WARPS + warp) * self.warp_items;
        let mut offset = start_of(warp.in_block());
        let (end, share) = match in_turn {
            true => (
                self.len,
                Share {
                    rank: part * WHOLE_THREADS + block.thread(),
                    threads: parts * WHOLE_THREADS,
                },
            ),
            false => (
                self.len.min(offset + self.warp_items),
                Share { rank: warp.lane(), threads: WARP_LANES },
            ),
        };
        let (mut row, mut column) = match offset < self.width {
            true => (row.into(), offset),
            false if offset < end => (offset / self.width.max(1), offset % self.width.max(1)),
            false => (0, 0),
        };

        let slice_items = Job::<S::Item, R, K>::slice_items::<S>(share.threads);
        let busy_warps = match (job.0.empty(), in_turn) {
            (Some(_), _) => WARPS,
            (None, true) => {
                let (source, len) =
                    (self.task.source.skip_rows(row), self.len.min(slice_items.into()) as u32);
                Job::<S::Item, R, K>::busy(source, len, WHOLE_THREADS).div_ceil(WARP_LANES)
            }
            (None, false) => {
                warp.ballot(warp.lane() < WARPS && start_of(warp.lane()) < self.len).count_ones()
            }
        };

        let mut total = job.0.empty();
        while offset < end {
            let len = (end - offset).min(self.width - column);
            let range = Range {
                source: self.task.source.skip_rows(row).skip(column),
                len,
                offset: self.first_offset + offset,
                share,
            };
            // SAFETY: the range lies within one row, and all lanes share it.
            unsafe { job.reduce_range(warp, &mut total, range, WARP_LANES, slice_items) };
            (offset, row, column) = (offset + len, row + 1, 0);
        }
        // SAFETY: a busy warp has a total in its first lane.
        unsafe { block.reduce_warps(or_zeroed(total), busy_warps, job) }
    }
}
