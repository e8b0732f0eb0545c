//! Reducing a range of items with some of a warp's lanes.

use crate::Plain;
use crate::arch::WARP_LANES;
use crate::ops::Reduction;
use crate::thread::{Job, Share, Source};
use crate::warp::Warp;
use core::mem::MaybeUninit;

/// The most batches that a lane adds one after another. Fewer round better, and cost shuffles.
const SERIAL_BATCHES: u32 = 32;

/// How many lanes share a range of `len` items.
///
/// Each gets at most one batch. If the order is free, lanes of a large group may take two, which fits
/// more ranges into a pass.
#[inline]
pub fn lanes_for<S: Source>(len: u64, commutative: bool) -> u32 {
    let batches = (len.min(1 << 30) as u32).div_ceil(S::BATCH_ITEMS as u32);
    let lanes = if commutative && batches > 8 { batches.div_ceil(2).max(8) } else { batches };
    if lanes > WARP_LANES / 2 { WARP_LANES } else { lanes.max(1) }
}

/// Some items, and the caller's place in the group of consecutive lanes that shares them.
#[derive(Clone, Copy)]
pub struct Range<S> {
    pub source: S,
    pub len: u64,
    /// The offset of the first item.
    pub offset: u64,
    pub share: Share,
}

impl<T: Plain, R: Reduction<T, K>, K: Plain> Job<T, R, K> {
    /// Adds each group's range to `total` in the group's first lane.
    ///
    /// # Safety
    /// The items lie in the input. All lanes agree on `widest`, and no group is wider. If it is 32,
    /// all lanes have one range; otherwise each group has what [`lanes_for`] asks.
    #[inline]
    pub(super) unsafe fn reduce_range<S: Source<Item = T>>(
        &self,
        warp: Warp,
        total: &mut Option<R::Acc>,
        mut range: Range<S>,
        widest: u32,
    ) {
        let batches = if R::COMMUTATIVE { SERIAL_BATCHES } else { 1 };
        let slice_items = WARP_LANES * batches * S::BATCH_ITEMS as u32;
        loop {
            let len = range.len.min(slice_items.into()) as u32;
            // SAFETY: the caller's promise. The first `busy` lanes of a group have a summary.
            unsafe {
                let (acc, busy) = self.fold_share(range.source, len, range.offset, range.share);
                let reach = busy.saturating_sub(range.share.rank);
                let slice = warp.lanes().reduce_groups(or_zeroed(acc), reach, widest, self);
                if range.share.rank == 0 && len > 0 {
                    self.0.append(total, slice.assume_init());
                }
            }
            if widest < WARP_LANES || warp.ballot(range.len > slice_items.into()) == 0 {
                return;
            }
            range.len -= u64::from(slice_items);
            range.offset += u64::from(slice_items);
            range.source = range.source.skip(slice_items.into());
        }
    }
}

/// Zeros stand in for no value, because a register that is never set counts as live from the start.
#[inline]
pub fn or_zeroed<T>(value: Option<T>) -> MaybeUninit<T> {
    value.map_or(MaybeUninit::zeroed(), MaybeUninit::new)
}
