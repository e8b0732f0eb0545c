//! Where the blocks that share one result leave their parts, for the last to start to collect.
//!
//! That block only waits for blocks that are already running, so no order of scheduling can hang it.
//! And since its ticket is drawn while its loads are in flight, meeting costs one trip to the cache.

use super::WHOLE_THREADS;
use super::mailbox::{self, Mailbox};
use super::range::or_zeroed;
use crate::arch::WARP_LANES;
use crate::block::Block;
use crate::ops::BinaryOp;
use crate::report::Report;
use crate::warp::Warp;
use crate::{Plain, arch};
use core::marker::PhantomData;

/// A ticket counter and a mailbox for each part, all zero between launches.
///
/// Each collecting thread takes a run of parts. Their words are laid out so that neighbouring threads
/// read neighbouring addresses.
#[derive(Clone, Copy)]
pub struct Board<T> {
    address: u64,
    parts: u32,
    value: PhantomData<T>,
}

impl<T: Plain> Board<T> {
    /// Board `index` of those that start at `scratch`.
    #[inline]
    pub fn new(scratch: u64, index: u32, parts: u32) -> Self {
        let first = Self { address: scratch, parts, value: PhantomData };
        Self { address: scratch + u64::from(index) * first.bytes(), ..first }
    }

    #[inline]
    pub fn bytes(self) -> u64 {
        8 + u64::from(self.each() * self.threads()) * mailbox::bytes::<T>()
    }

    /// The parts that each thread collects.
    #[inline]
    fn each(self) -> u32 {
        self.parts.div_ceil(WHOLE_THREADS)
    }

    /// How many threads there are places for.
    #[inline]
    fn threads(self) -> u32 {
        self.parts.min(WHOLE_THREADS)
    }

    #[inline]
    fn mailbox(self, thread: u32, nth: u32) -> Mailbox<T> {
        let first_word = nth * (mailbox::bytes::<T>() as u32 / 8) * self.threads() + thread;
        Mailbox::new(self.address + 8 + 8 * u64::from(first_word), 8 * self.threads())
    }

    /// How many blocks started before this one.
    ///
    /// # Safety
    /// The board exists, and each of its blocks calls this once.
    #[inline]
    pub unsafe fn take_ticket(self) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { arch::take_ticket(self.address, self.parts - 1) }
    }

    /// # Safety
    /// The board exists, and each part is posted once.
    #[inline]
    pub unsafe fn post(self, part: u32, value: T) {
        let each = self.each().max(1);
        let (thread, nth) = if each == 1 { (part, 0) } else { (part / each, part % each) };
        // SAFETY: the caller's promise.
        unsafe { self.mailbox(thread, nth).post(value, mailbox::FULL) }
    }

    /// Gives thread 0 the combination of all parts, in order, and empties their mailboxes.
    ///
    /// # Safety
    /// All of the board's blocks have started, and only this one collects.
    #[inline]
    pub unsafe fn collect(
        self,
        block: Block<WHOLE_THREADS>,
        op: &impl BinaryOp<T>,
        report: Report,
    ) -> Option<T> {
        let each = self.each();
        let count = self.parts.saturating_sub(each * block.thread()).min(each);
        let busy =
            if op.identity().is_some() { WHOLE_THREADS } else { self.parts.div_ceil(each.max(1)) };
        // SAFETY: the caller's promise; the first `busy` threads have a value.
        unsafe {
            // Polling several mailboxes at once hides latency, while their registers are few.
            let total = match const { size_of::<T>() } {
                0..=8 => self.receive::<4>(block.thread(), count, op, report),
                9..=16 => self.receive::<2>(block.thread(), count, op, report),
                _ => self.receive::<1>(block.thread(), count, op, report),
            };
            // Without this the compiler plans for lanes that arrive apart, which takes many registers.
            Warp::<WARP_LANES>::new().sync();
            block.reduce_first_maybe(or_zeroed(total), busy, op)
        }
    }

    #[inline]
    unsafe fn receive<const N: usize>(
        self,
        thread: u32,
        count: u32,
        op: &impl BinaryOp<T>,
        report: Report,
    ) -> Option<T> {
        let (mut total, mut done) = (op.identity(), 0);
        while done < count {
            // Polling the last mailbox again in place of a missing one saves a branch.
            let mailboxes: [_; N] = core::array::from_fn(|nth| {
                self.mailbox(thread, (done + nth as u32).min(count - 1))
            });
            // SAFETY: the caller's promise.
            let values = unsafe { mailbox::receive(&mailboxes, mailbox::FULL, report) };
            for nth in 0..N {
                if done + (nth as u32) < count {
                    total = Some(total.map_or(values[nth], |total| op.apply(total, values[nth])));
                    // SAFETY: only this thread reads it.
                    unsafe { mailboxes[nth].clear() };
                }
            }
            done += N as u32;
        }
        total
    }
}
