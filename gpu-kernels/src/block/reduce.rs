//! Block reductions: each warp reduces its lanes, and the warps' totals meet in shared memory.

use super::{Block, Slots};
use crate::arch::{self, Space, WARP_LANES};
use crate::ops::BinaryOp;
use crate::plain::{Word, Words, rolled};
use crate::{Plain, thread};
use core::mem::MaybeUninit;

/// Up to this many warps' totals are combined by each thread alone, which beats shuffles while few.
const SERIAL_WARPS: u32 = 8;

/// The largest block that can reduce strided values.
const STRIDED_THREADS: usize = 256;

impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z> {
    /// Combines every thread's value. Thread 0 gets the result.
    #[inline]
    #[track_caller]
    pub fn reduce<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> Option<T> {
        let total = self.reduce_own_warp(value, &op);
        // SAFETY: the first lane of every warp has a total.
        unsafe { self.reduce_warps(MaybeUninit::new(total), self.warps(), &op) }
    }

    /// Combines every thread's value. All threads get the result.
    #[inline]
    #[track_caller]
    pub fn all_reduce<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> T {
        let total = self.reduce_own_warp(value, &op);
        // SAFETY: each warp fills its own slot.
        unsafe {
            let slots = self.publish(self.warp_index(), (arch::lane() == 0).then_some(total));
            self.combine_slots(slots, self.warps(), true, &op)
        }
    }

    /// Combines the values of the first `count` threads. Thread 0 gets the result, unless `count` is 0.
    ///
    /// The operator never sees the other threads' values.
    #[inline]
    #[track_caller]
    pub fn reduce_first<T: Plain>(self, value: T, count: u32, op: impl BinaryOp<T>) -> Option<T> {
        // SAFETY: every thread has a value.
        unsafe { self.reduce_first_maybe(MaybeUninit::new(value), count.min(self.threads()), &op) }
    }

    /// Combines the first `count` items of a tile in which each thread holds `N` consecutive ones.
    /// Thread 0 gets the result, unless `count` is 0.
    #[inline]
    #[track_caller]
    pub fn reduce_tile<T: Plain, const N: usize>(
        self,
        items: [T; N],
        count: u32,
        op: impl BinaryOp<T>,
    ) -> Option<T> {
        let own = count.saturating_sub(self.thread() * N as u32);
        self.reduce_first(thread::fold_first(items, own as usize, op), count.div_ceil(N as u32), op)
    }

    /// # Safety
    /// The first `count` threads exist and have values.
    #[inline]
    #[track_caller]
    pub(crate) unsafe fn reduce_first_maybe<T: Plain>(
        self,
        value: MaybeUninit<T>,
        count: u32,
        op: &impl BinaryOp<T>,
    ) -> Option<T> {
        let here = count.saturating_sub(self.warp_index() * WARP_LANES).min(WARP_LANES);
        // SAFETY: the caller's promise, which gives each of those warps a total.
        unsafe {
            let total = match self.in_full_warp() {
                true => self.lanes(true).reduce_first(value, here, op),
                false => self.lanes(false).reduce_first(value, here, op),
            };
            self.reduce_warps(total, count.div_ceil(WARP_LANES), op)
        }
    }

    /// Combines the totals of the first `warps` warps into thread 0.
    ///
    /// # Safety
    /// The first lane of each of those has a total.
    #[inline]
    #[track_caller]
    pub(crate) unsafe fn reduce_warps<T: Plain>(
        self,
        total: MaybeUninit<T>,
        warps: u32,
        op: &impl BinaryOp<T>,
    ) -> Option<T> {
        let warp = self.warp_index();
        // SAFETY: the caller's promise; each warp fills its own slot.
        unsafe {
            if X != 0 && self.warps() == 1 {
                return (arch::lane() == 0 && warps > 0).then(|| total.assume_init());
            }
            let slots = self.publish(warp, (arch::lane() == 0).then_some(total)).assume_init();
            if warp > 0 || warps == 0 {
                return None;
            }
            let total = self.combine_slots(slots, warps, false, op);
            (arch::lane() == 0).then_some(total)
        }
    }

    #[inline]
    #[track_caller]
    fn reduce_own_warp<T: Plain>(self, value: T, op: &impl BinaryOp<T>) -> T {
        match self.in_full_warp() {
            true => self.lanes(true).reduce(value, op).0,
            false => self.lanes(false).reduce(value, op).0,
        }
    }

    /// Combines the first `count` slots, for the warp's first lane or, with `everywhere`, for all.
    ///
    /// # Safety
    /// Every warp has written its slot, those hold values, there is at least one, and the whole warp calls it.
    #[inline]
    #[track_caller]
    pub(super) unsafe fn combine_slots<T: Plain>(
        self,
        slots: Slots<T>,
        count: u32,
        everywhere: bool,
        op: &impl BinaryOp<T>,
    ) -> T {
        // All warps must group the slots alike, so a short warp among them rules out shuffles.
        let full =
            self.in_full_warp() && (!everywhere || self.threads().is_multiple_of(WARP_LANES));
        let (lanes, lane) = (self.lanes(true), arch::lane());
        // SAFETY: the caller's promise.
        unsafe {
            if full
                && let Some(redux) = lanes.redux()
                && let Some(identity) = op.identity()
                && let own = slots.get(lane.min(count - 1))
                && let Some(total) = op.apply_warp(redux, if lane < count { own } else { identity })
            {
                return total;
            }
            if full && self.warps() > SERIAL_WARPS {
                let own = MaybeUninit::new(slots.get(lane.min(count - 1)));
                let total = lanes.reduce_first(own, count, op).assume_init();
                return if everywhere {
                    lanes.shuffle(total, arch::Shuffle::From(0))
                } else {
                    total
                };
            }
            let mut total = slots.get(0);
            for slot in 1..rolled::<T>(self.warps()) {
                // Reading even a slot that goes unused lets the loads merge into wide ones.
                let next = slots.peek(slot);
                if slot < count {
                    total = op.apply(total, next.assume_init());
                }
            }
            total
        }
    }

    /// Combines values that are `stride` threads apart: `reach` of them, starting with the caller's.
    ///
    /// # Safety
    /// The block has at most [`STRIDED_THREADS`]. `reach` counts down to 1 along each such run of threads with values,
    /// is 0 elsewhere, and never exceeds `longest`. All threads agree on `stride` and `longest`.
    #[inline]
    pub(crate) unsafe fn reduce_strided<T: Plain>(
        self,
        mut value: MaybeUninit<T>,
        stride: u32,
        reach: u32,
        longest: u32,
        op: &impl BinaryOp<T>,
    ) -> MaybeUninit<T> {
        let mut by = 1;
        while by < longest {
            let from = if by < reach { self.thread() + by * stride } else { self.thread() };
            // SAFETY: the caller's promise.
            unsafe {
                let next = self.exchange(value, from);
                if by < reach {
                    value.write(op.apply(value.assume_init(), next.assume_init()));
                }
            }
            by *= 2;
        }
        value
    }

    /// Gives each thread the value of the thread it names.
    ///
    /// # Safety
    /// The block has at most [`STRIDED_THREADS`], and `from` is one of them.
    #[inline]
    unsafe fn exchange<T: Plain>(self, value: MaybeUninit<T>, from: u32) -> MaybeUninit<T> {
        /// Larger values cross in several rounds, which bounds the shared memory.
        const ROUND_WORDS: usize = 4;
        let scratch = arch::scratch::<[Word; ROUND_WORDS], STRIDED_THREADS>();
        let at = |word: usize, thread: u32| {
            scratch + u64::from(4 * (word as u32 * self.threads() + thread))
        };
        let mut words = Words::new(value);
        for round in 0..Words::<T>::COUNT.div_ceil(ROUND_WORDS) {
            let first = round * ROUND_WORDS;
            let count = ROUND_WORDS.min(Words::<T>::COUNT - first);
            self.sync();
            for word in 0..count {
                // SAFETY: each thread has its own places, and barriers lie on both sides.
                unsafe {
                    arch::write(Space::Shared, at(word, self.thread()), *words.word(first + word))
                };
            }
            self.sync();
            for word in 0..count {
                // SAFETY: every thread has just written its places.
                *words.word(first + word) = unsafe { arch::read(Space::Shared, at(word, from)) };
            }
        }
        words.value()
    }
}
