//! What tiles need of a warp or a block.

use crate::Plain;
use crate::block::{self, Block};
use crate::ops::{BinaryOp, Sum};
use crate::warp::Warp;
use core::mem::MaybeUninit;

mod sealed {
    pub trait Sealed {}
}

/// The threads that hold a tile: a [`Warp`] or a [`Block`].
pub trait Group: Copy + sealed::Sealed {
    /// The most threads that it can have.
    const MAX_SIZE: u32;

    /// The caller's position in it.
    fn rank(self) -> u32;

    /// How many threads it has.
    fn size(self) -> u32;

    /// Waits for all threads, and makes their earlier writes to memory visible to each other.
    fn barrier(self);

    /// The sum of the counts of the threads before the caller, and of all threads.
    fn prefix_sum(self, count: u32) -> (u32, u32);

    /// Gives every thread the combination of all values.
    fn all_reduce<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> T;

    /// The value of the thread before the caller, if there is one.
    fn previous<T: Plain>(self, value: T) -> Option<T>;

    /// Gives each of the first `count` threads, but thread 0, the combination of the values before its own.
    ///
    /// # Safety
    /// Those threads have values, and all threads agree on `count`.
    unsafe fn scan_first<T: Plain>(
        self,
        value: MaybeUninit<T>,
        count: u32,
        op: &impl BinaryOp<T>,
    ) -> Option<T>;
}

impl<const LANES: u32> sealed::Sealed for Warp<LANES> {}

impl<const LANES: u32> Group for Warp<LANES> {
    const MAX_SIZE: u32 = LANES;

    #[inline]
    fn rank(self) -> u32 {
        self.lane()
    }

    #[inline]
    fn size(self) -> u32 {
        LANES
    }

    #[inline]
    #[track_caller]
    fn barrier(self) {
        self.sync();
    }

    #[inline]
    #[track_caller]
    fn prefix_sum(self, count: u32) -> (u32, u32) {
        let inclusive = self.inclusive_scan(count, Sum);
        let total = self.shuffle(inclusive, LANES - 1);
        (inclusive.wrapping_sub(count), total)
    }

    #[inline]
    #[track_caller]
    fn all_reduce<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> T {
        Warp::all_reduce(self, value, op)
    }

    #[inline]
    #[track_caller]
    fn previous<T: Plain>(self, value: T) -> Option<T> {
        self.lanes().previous(value)
    }

    #[inline]
    #[track_caller]
    unsafe fn scan_first<T: Plain>(
        self,
        value: MaybeUninit<T>,
        count: u32,
        op: &impl BinaryOp<T>,
    ) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { self.lanes().exclusive_scan_first(value, self.lane() < count, op).1 }
    }
}

impl<const X: u32, const Y: u32, const Z: u32> sealed::Sealed for Block<X, Y, Z> {}

impl<const X: u32, const Y: u32, const Z: u32> Group for Block<X, Y, Z> {
    const MAX_SIZE: u32 = if X == 0 { block::MAX_THREADS } else { X * Y * Z };

    #[inline]
    fn rank(self) -> u32 {
        self.thread()
    }

    #[inline]
    fn size(self) -> u32 {
        self.threads()
    }

    #[inline]
    #[track_caller]
    fn barrier(self) {
        self.sync();
    }

    #[inline]
    #[track_caller]
    fn prefix_sum(self, count: u32) -> (u32, u32) {
        let scanned = self.scan(count, Sum);
        (scanned.inclusive.wrapping_sub(count), scanned.total)
    }

    #[inline]
    #[track_caller]
    fn all_reduce<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> T {
        Block::all_reduce(self, value, op)
    }

    #[inline]
    #[track_caller]
    fn previous<T: Plain>(self, value: T) -> Option<T> {
        self.shift_up(value)
    }

    #[inline]
    #[track_caller]
    unsafe fn scan_first<T: Plain>(
        self,
        value: MaybeUninit<T>,
        count: u32,
        op: &impl BinaryOp<T>,
    ) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { self.exclusive_scan_first(value, count, op) }
    }
}
