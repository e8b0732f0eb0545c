//! Warp scans.

use super::{Lanes, Warp};
use crate::Plain;
use crate::arch::Shuffle;
use crate::ops::BinaryOp;
use core::mem::MaybeUninit;

/// What a scan gives each thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scanned<T> {
    /// The combination of all earlier threads' values and the caller's.
    pub inclusive: T,
    /// The combination of all earlier threads' values: `None` in the first thread.
    pub exclusive: Option<T>,
    /// The combination of every thread's value.
    pub total: T,
}

impl<const LANES: u32> Warp<LANES> {
    /// Gives each lane the combination of the values up to and including its own.
    #[inline]
    #[track_caller]
    pub fn inclusive_scan<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> T {
        self.lanes().inclusive_scan(value, &op)
    }

    /// Gives each lane the combination of `initial` and the values before its own.
    #[inline]
    #[track_caller]
    pub fn exclusive_scan<T: Plain>(self, value: T, initial: T, op: impl BinaryOp<T>) -> T {
        let before = self.lanes().previous(self.inclusive_scan(value, op));
        before.map_or(initial, |before| op.apply(initial, before))
    }

    /// Gives each lane both scans and the total.
    #[inline]
    #[track_caller]
    pub fn scan<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> Scanned<T> {
        let inclusive = self.inclusive_scan(value, op);
        let exclusive = self.lanes().previous(inclusive);
        Scanned { inclusive, exclusive, total: self.shuffle(inclusive, LANES - 1) }
    }
}

impl Lanes {
    #[inline]
    #[track_caller]
    pub fn inclusive_scan<T: Plain>(self, value: T, op: &impl BinaryOp<T>) -> T {
        // SAFETY: every lane has a value.
        unsafe {
            self.scan_runs(MaybeUninit::new(value), self.rank(), self.len(), op).assume_init()
        }
    }

    /// Gives each lane the combination of the values of the `behind` lanes below it, and its own.
    ///
    /// # Safety
    /// `behind` counts up from 0 along each run of lanes with values, and is 0 elsewhere. No run is
    /// longer than `longest`, which all lanes agree on.
    #[inline]
    #[track_caller]
    pub unsafe fn scan_runs<T: Plain>(
        self,
        mut value: MaybeUninit<T>,
        behind: u32,
        longest: u32,
        op: &impl BinaryOp<T>,
    ) -> MaybeUninit<T> {
        // Before each step a lane holds up to `by` values that end with its own.
        let mut by = 1;
        while by < longest {
            let earlier = self.shuffle_maybe(value, Shuffle::Up { by, first: self.first() });
            if behind >= by {
                // SAFETY: both lanes are in the same run.
                value.write(unsafe { op.apply(earlier.assume_init(), value.assume_init()) });
            }
            by *= 2;
        }
        value
    }

    /// The value of the lane below.
    #[inline]
    #[track_caller]
    pub fn previous<T: Plain>(self, value: T) -> Option<T> {
        let below = self.shuffle(value, Shuffle::Up { by: 1, first: self.first() });
        (self.rank() > 0).then_some(below)
    }
}
