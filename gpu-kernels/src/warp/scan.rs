//! Warp scans.

use super::{Lanes, Warp};
use crate::Plain;
use crate::arch::Shuffle;
use crate::ops::BinaryOp;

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
    pub fn inclusive_scan<T: Plain>(self, mut value: T, op: &impl BinaryOp<T>) -> T {
        // Before each step a lane holds the `by` values that end with its own.
        let mut by = 1;
        while by < self.len() {
            let earlier = self.shuffle(value, Shuffle::Up { by, first: self.first() });
            if self.rank() >= by {
                value = op.apply(earlier, value);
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
