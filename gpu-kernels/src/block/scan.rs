//! Block scans: each warp scans its lanes, then adds the totals of the warps before it.

use super::{Block, Slots};
use crate::Plain;
use crate::arch::{self, WARP_LANES};
use crate::ops::BinaryOp;
use crate::warp::Scanned;

impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z> {
    /// Gives each thread the combination of the values up to and including its own.
    #[inline]
    #[track_caller]
    pub fn inclusive_scan<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> T {
        let own = self.scan_own_warp(value, &op);
        self.first_totals(self.publish_totals(own), self.warp_index(), &op)
            .map_or(own, |before| op.apply(before, own))
    }

    /// Gives each thread the combination of `initial` and the values before its own.
    #[inline]
    #[track_caller]
    pub fn exclusive_scan<T: Plain>(self, value: T, initial: T, op: impl BinaryOp<T>) -> T {
        self.scan(value, op).exclusive.map_or(initial, |before| op.apply(initial, before))
    }

    /// Gives each thread both scans and the total.
    #[inline]
    #[track_caller]
    pub fn scan<T: Plain>(self, value: T, op: impl BinaryOp<T>) -> Scanned<T> {
        let own = self.scan_own_warp(value, &op);
        let below = self.lanes(self.in_full_warp()).previous(own);
        let totals = self.publish_totals(own);
        let before = self.first_totals(totals, self.warp_index(), &op);
        let total = self.first_totals(totals, self.warps(), &op).unwrap_or(own);
        let after_earlier_warps = |value| before.map_or(value, |before| op.apply(before, value));
        Scanned {
            inclusive: after_earlier_warps(own),
            exclusive: below.map(after_earlier_warps).or(before),
            total,
        }
    }

    #[inline]
    #[track_caller]
    fn scan_own_warp<T: Plain>(self, value: T, op: &impl BinaryOp<T>) -> T {
        match self.in_full_warp() {
            true => self.lanes(true).inclusive_scan(value, op),
            false => self.lanes(false).inclusive_scan(value, op),
        }
    }

    /// Publishes each warp's total, from the scan within it.
    #[inline]
    #[track_caller]
    fn publish_totals<T: Plain>(self, scanned: T) -> Slots<T> {
        let last = arch::lane() == WARP_LANES - 1 || self.thread() == self.threads() - 1;
        // SAFETY: the last lane of each warp fills that warp's slot.
        unsafe { self.publish(self.warp_index(), last.then_some(scanned)) }
    }

    /// The combination of the first `warps` warps' totals, the same in all threads that ask for it.
    #[inline]
    #[track_caller]
    fn first_totals<T: Plain>(
        self,
        totals: Slots<T>,
        warps: u32,
        op: &impl BinaryOp<T>,
    ) -> Option<T> {
        // SAFETY: every warp's slot is filled, and the whole warp is here.
        if warps > 0 { Some(unsafe { self.combine_slots(totals, warps, true, op) }) } else { None }
    }
}
