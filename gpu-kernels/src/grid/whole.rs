//! Reducing long runs of items, each with whole blocks, in one launch.

use super::range::{Range, or_zeroed};
use super::{Task, mailbox};
use crate::Plain;
use crate::arch::{self, WARP_LANES};
use crate::block::Block;
use crate::kernel::Kernel;
use crate::ops::Reduction;
use crate::thread::{Share, Source};
use crate::warp::Warp;

/// The threads in a block of [`Whole`].
pub const WHOLE_THREADS: u32 = 256;

const WARPS: u32 = WHOLE_THREADS / WARP_LANES;

/// Block `(x, y)` reduces part `y` of row `x`. Of a row's blocks, the last to start collects the parts.
///
/// That block only waits for blocks that are already running, so no order of scheduling can hang it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Whole<S: Source, R: Reduction<S::Item, K>, K> {
    pub task: Task<S, R, K>,
    /// The items behind each result.
    pub len: u64,
    /// The items in a row of the source. Less than `len` if an image gives a single result.
    pub width: u64,
    /// The consecutive items that each warp takes.
    pub warp_items: u64,
    /// Zeroed scratch of [`Self::scratch_bytes`] for each row, which is left zeroed.
    pub scratch: u64,
    /// Whether the output is a mailbox that the host polls.
    pub to_host: bool,
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> Kernel for Whole<S, R, K> {
    const MAX_THREADS: u32 = WHOLE_THREADS;
    const LAYOUT: u64 = Task::<S, R, K>::LAYOUT;

    #[inline]
    fn run(&self) {
        // SAFETY: the plan has this shape, and no thread leaves before a collective that others reach.
        let (block, warp) = unsafe { (Block::<WHOLE_THREADS>::new(), Warp::new()) };
        let ([row, part, _], parts) = (arch::block_index(), arch::grid_dim()[1]);
        let ticket = self.scratch + u64::from(row) * Self::scratch_bytes(parts);
        let takes_ticket = parts > 1 && block.thread() == 0;
        // SAFETY: the plan has scratch if there are several parts.
        let started_before =
            if takes_ticket { unsafe { arch::take_ticket(ticket, parts - 1) } } else { 0 };

        let mut total = self.reduce_part(block, warp, row, part);

        if parts > 1 {
            let mailboxes = ticket + 8;
            if let Some(total) = total {
                // SAFETY: each part has its own mailbox.
                unsafe {
                    mailbox::post(
                        mailboxes + u64::from(part) * mailbox::bytes::<R::Acc>(),
                        total,
                        mailbox::FULL,
                    )
                };
            }
            if block.broadcast(started_before, 0) != parts - 1 {
                return;
            }
            total = self.collect(block, mailboxes, parts);
        }

        match block.thread() {
            0 if self.to_host => self.task.post(total),
            0 => self.task.deliver(row.into(), total),
            _ => {}
        }
    }
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> Whole<S, R, K> {
    /// A ticket counter, then a mailbox for each part.
    #[inline]
    pub fn scratch_bytes(parts: u32) -> u64 {
        8 + u64::from(parts) * mailbox::bytes::<R::Acc>()
    }

    /// Gives thread 0 the summary of the block's items.
    #[inline]
    fn reduce_part(
        &self,
        block: Block<WHOLE_THREADS>,
        warp: Warp,
        row: u32,
        part: u32,
    ) -> Option<R::Acc> {
        let start_of = |warp: u32| u64::from(part * WARPS + warp) * self.warp_items;
        let mut offset = start_of(warp.in_block());
        let end = self.len.min(offset + self.warp_items);
        let (mut row, mut column) = match offset < self.width {
            true => (row.into(), offset),
            false if offset < end => (offset / self.width.max(1), offset % self.width.max(1)),
            false => (0, 0),
        };

        let mut total = self.task.job.0.empty();
        let share = Share { rank: warp.lane(), threads: WARP_LANES };
        while offset < end {
            let len = (end - offset).min(self.width - column);
            let source = self.task.source.skip_rows(row).skip(column);
            // SAFETY: the range lies within one row, and all lanes share it.
            unsafe {
                self.task.job.reduce_range(
                    warp,
                    &mut total,
                    Range { source, len, offset, share },
                    WARP_LANES,
                )
            };
            (offset, row, column) = (offset + len, row + 1, 0);
        }

        let busy_warps =
            warp.ballot(warp.lane() < WARPS && start_of(warp.lane()) < self.len).count_ones();
        // SAFETY: a warp with items has a total in its first lane.
        unsafe { block.reduce_warps(or_zeroed(total), busy_warps, &self.task.job) }
    }

    /// Gives thread 0 the combination of all parts, in order, and empties their mailboxes.
    #[inline]
    fn collect(&self, block: Block<WHOLE_THREADS>, mailboxes: u64, parts: u32) -> Option<R::Acc> {
        let each = parts.div_ceil(WHOLE_THREADS);
        let own = each * block.thread()..parts.min(each * (block.thread() + 1));
        let busy = parts.div_ceil(each.max(1));
        // Polling several mailboxes at once hides latency, while their registers are few.
        let total = match size_of::<R::Acc>() {
            0..=8 => self.receive_all::<4>(mailboxes, own),
            9..=16 => self.receive_all::<2>(mailboxes, own),
            _ => self.receive_all::<1>(mailboxes, own),
        };
        // SAFETY: the first `busy` threads had mailboxes.
        unsafe { block.reduce_first_maybe(or_zeroed(total), busy, &self.task.job) }
    }

    #[inline]
    fn receive_all<const N: usize>(
        &self,
        mailboxes: u64,
        mut parts: core::ops::Range<u32>,
    ) -> Option<R::Acc> {
        let bytes = mailbox::bytes::<R::Acc>();
        let mut total = self.task.job.0.empty();
        while !parts.is_empty() {
            let address = mailboxes + u64::from(parts.start) * bytes;
            let count = (parts.end - parts.start).min(N as u32);
            // SAFETY: every block has started, each posts once, and only this thread reads these.
            unsafe {
                let received =
                    mailbox::receive::<R::Acc, N>(address, count, mailbox::FULL, self.task.report);
                for (nth, acc) in received.iter().enumerate() {
                    if nth < count as usize {
                        self.task.job.0.append(&mut total, acc.assume_init());
                        mailbox::clear(address + nth as u64 * bytes, bytes / 8);
                    }
                }
            }
            parts.start += count;
        }
        total
    }
}
