//! Where the blocks that share one result leave their parts, for the last to start to collect.
//!
//! That block only waits for blocks that are already running, so no order of scheduling can hang it.
//! And since its ticket is drawn while its loads are in flight, meeting costs one trip to the cache.

use super::mailbox::{self, Mailbox};
use super::piece::Piece;
use super::range::or_zeroed;
use crate::Plain;
use crate::arch::{self, WARP_LANES};
use crate::block::Warps;
use crate::ops::BinaryOp;
use crate::report::Report;
use crate::unroll::{array_of, unroll};
use core::marker::PhantomData;

/// A mailbox for each block and a ticket counter for each result, all zero between launches.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Board<T> {
    mailboxes: u64,
    tickets: u64,
    value: PhantomData<T>,
}

/// What a block learns as it starts. Nothing looks at it until its items are reduced, so nothing waits.
#[derive(Clone, Copy, Default)]
pub(super) struct Ticket {
    started_before: u32,
    disturbance: u32,
}

impl Ticket {
    /// Whether the block is to collect: all other parts have started, and the scratch is in order.
    #[inline]
    pub fn collects(self, piece: &Piece) -> bool {
        (self.started_before == piece.parts - 1) & (self.disturbance == 0)
    }
}

impl<T: Plain> Board<T> {
    /// The scratch that it needs.
    pub fn bytes(blocks: u64, results: u64) -> u64 {
        blocks * mailbox::bytes::<T>() + 4 * results
    }

    pub fn new(scratch: u64, blocks: u64) -> Self {
        Self { mailboxes: scratch, tickets: scratch + Self::bytes(blocks, 0), value: PhantomData }
    }

    #[inline]
    fn mailbox(self, piece: &Piece, part: u32) -> Mailbox<T> {
        let block = if part == 0 { piece.first_block } else { piece.later_blocks + part };
        Mailbox::new(self.mailboxes, block)
    }

    /// # Safety
    /// The board exists, and each block calls this once.
    #[inline]
    pub(super) unsafe fn take_ticket(self, piece: &Piece, report: Report) -> Ticket {
        let counter = self.tickets + 4 * u64::from(piece.result);
        // SAFETY: the caller's promise.
        let started_before = unsafe { arch::take_ticket(counter, piece.parts - 1) };
        Ticket { started_before, disturbance: report.disturbance() }
    }

    /// # Safety
    /// The board exists, and each block calls this once.
    #[inline]
    pub(super) unsafe fn post(self, piece: &Piece, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.mailbox(piece, piece.part).post(value, mailbox::FULL) }
    }

    /// Gives thread 0 the combination of all parts, in order, and empties their mailboxes.
    ///
    /// # Safety
    /// The block's ticket said so.
    #[inline]
    pub(super) unsafe fn collect(
        self,
        warps: Warps,
        piece: &Piece,
        op: &impl BinaryOp<T>,
        report: Report,
    ) -> Option<T> {
        // SAFETY: the caller's promise; the first `busy` threads have a value.
        unsafe {
            // Polling several mailboxes at once hides latency, while their registers are few.
            let (total, busy) = match const { size_of::<T>() } {
                0..=16 => self.receive::<3, _>(warps, piece, op, report),
                _ => self.receive::<1, _>(warps, piece, op, report),
            };
            // Without this the compiler plans for lanes that arrive apart, which takes many registers.
            warps.warp.sync();
            let here = busy.saturating_sub(warps.index * WARP_LANES).min(WARP_LANES);
            let total = warps.warp.lanes().reduce_first(or_zeroed(total), here, op);
            warps.reduce(total, busy.div_ceil(WARP_LANES), op)
        }
    }

    /// The combination of this thread's parts, and how many threads have some.
    #[inline]
    unsafe fn receive<const N: usize, Op: BinaryOp<T>>(
        self,
        warps: Warps,
        piece: &Piece,
        op: &Op,
        report: Report,
    ) -> (Option<T>, u32) {
        // Threads take parts in turn, which coalesces, or else a run each.
        let (mut part, step, end, busy) = if Op::COMMUTATIVE {
            (warps.thread(), warps.threads(), piece.parts, piece.parts.min(warps.threads()))
        } else {
            let each = piece.parts.div_ceil(warps.threads().max(1)).max(1);
            let first = each * warps.thread();
            (first, 1, piece.parts.min(first + each), piece.parts.div_ceil(each))
        };
        let mut total = op.identity();
        while part < end {
            // Polling the first mailbox again in place of a missing one saves a branch.
            let parts: [u32; N] = array_of(|nth| part + nth as u32 * step);
            let mailboxes: [_; N] = array_of(|nth| {
                self.mailbox(piece, if parts[nth] < end { parts[nth] } else { part })
            });
            // SAFETY: the caller's promise, and only this thread reads these mailboxes.
            unsafe {
                let values = mailbox::receive(&mailboxes, mailbox::FULL, report);
                unroll!(nth < N => if parts[nth] < end {
                    let value = values[nth];
                    total = Some(total.map_or(value, |total| op.apply(total, value)));
                    mailboxes[nth].clear();
                });
            }
            part += N as u32 * step;
        }
        (total, busy)
    }
}
