//! Collecting a stretch's results, to write them side by side.

use super::Stage;
use super::compaction::is_marked;
use super::strip::Strip;
use crate::Plain;
use crate::arch::{self, Space, WARP_LANES};
use crate::grid::store;
use crate::report::{Fault, Report};
use crate::warp::Warp;
use core::marker::PhantomData;
use core::ops::Range;

/// The part of an output that a stretch writes.
pub struct Window {
    /// Of the stretch's result 0.
    pub address: u64,
    /// The results that are written. Any others are dropped.
    pub ranks: Range<u32>,
}

/// Where the lanes put the results for a window.
pub struct Tray<T> {
    window: Window,
    /// Its shared memory. With none, results go straight to the window.
    shared: Option<u32>,
    value: PhantomData<T>,
}

impl<G: Stage> Strip<G> {
    /// A tray for the stage's first or second results. Only one is in use at a time.
    #[inline]
    pub fn tray<T>(&self, window: Window) -> Tray<T> {
        const { assert!(size_of::<T>() <= Self::RESULT_BYTES) };
        Tray { window, shared: Self::desk(self.warp), value: PhantomData }
    }
}

impl<T: Plain> Tray<T> {
    const BYTES: u32 = size_of::<T>() as u32;

    #[inline]
    fn address(&self, rank: u32) -> u64 {
        self.window.address.wrapping_add(u64::from(rank) * u64::from(Self::BYTES))
    }

    /// # Safety
    /// The window lies in the output, and `rank` is below a full stretch and this lane's alone.
    #[inline]
    pub unsafe fn put(&self, rank: u32, value: T) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.shared {
                Some(shared) => {
                    arch::write(Space::Shared, (shared + rank * Self::BYTES).into(), value)
                }
                None if self.window.ranks.contains(&rank) => store(self.address(rank), value),
                None => {}
            }
        }
    }

    /// Puts the `value` of each marked item, from `rank` on, and flushes.
    ///
    /// # Safety
    /// All lanes call it, with ranks that fill the window.
    #[inline]
    pub unsafe fn gather<G: Stage>(
        &self,
        strip: &Strip<G>,
        marks: u32,
        mut rank: u32,
        mut value: impl FnMut(usize) -> T,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            for nth in 0..Strip::<G>::ITEMS {
                if is_marked(marks, nth) {
                    self.put(rank, value(nth));
                    rank += 1;
                }
            }
            self.flush(strip.warp);
        }
    }

    /// Flushes, unless a lane has the index of a result that `overflowed`, and so was not put.
    ///
    /// # Safety
    /// All lanes call it, and every other result of the window has been put.
    #[inline]
    pub unsafe fn flush_unless(&self, warp: Warp, overflowed: Option<u64>, report: Report) {
        if warp.ballot(overflowed.is_some()) == 0 {
            // SAFETY: the caller's promise.
            unsafe { self.flush(warp) };
        } else if let Some(index) = overflowed {
            report.raise(Fault::Overflow, index);
        }
    }

    /// # Safety
    /// All lanes call it, and every result of the window has been put.
    #[inline]
    unsafe fn flush(&self, warp: Warp) {
        let Some(shared) = self.shared else { return };
        warp.sync();
        let mut rank = self.window.ranks.start + warp.lane();
        let (mut from, mut to) = (shared + rank * Self::BYTES, self.address(rank));
        while rank < self.window.ranks.end {
            // SAFETY: the caller's promise.
            unsafe { store(to, arch::read::<T>(Space::Shared, from.into()).assume_init()) };
            rank += WARP_LANES;
            from += WARP_LANES * Self::BYTES;
            to += u64::from(WARP_LANES * Self::BYTES);
        }
        warp.sync();
    }
}
