//! Reducing tiny rows of 1- or 2-byte items a word at a time, several rows to a lane.
//!
//! Such an item is too little to pay for a load and an address of its own.

use super::Task;
use super::tiny::{MOST_PER_LANE, tiny_per_lane};
use crate::Plain;
use crate::arch::{self, WARP_LANES};
use crate::ops::{Batch, Packet, Reduction};
use crate::thread::{Array, Source, Walk};
use crate::unroll::{array_of, unroll};

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> Task<S, R, K> {
    /// Whether it may go by words. Some rows cannot, so the grouping must not show in a result.
    pub(super) const NARROW: bool =
        S::ITEM_BYTES <= 2 && R::EXACT && tiny_per_lane::<R::Acc>() == MOST_PER_LANE;

    /// Delivers the results of row `index` of `rows`, and of every 32nd after it that a lane takes.
    ///
    /// # Safety
    /// `N` items fill a word. Those rows have `len` items, which is not 0, and a [`Walk`] may start
    /// at any of them.
    #[inline]
    pub(super) unsafe fn reduce_narrow<const N: usize>(
        &self,
        rows: Array<S::Item>,
        index: u64,
        len: u32,
    ) {
        let (reduction, first) = (&self.job.0, rows.skip_rows(index));
        let below = |nth: usize| nth as u64 * u64::from(WARP_LANES);
        // SAFETY: the caller's promise. The last packet is only looked at up to `len`.
        unsafe {
            let mut walks: [_; MOST_PER_LANE] =
                array_of(|nth| Walk::new(first.skip_rows(below(nth))));
            let (mut accs, mut at) = ([reduction.empty(); MOST_PER_LANE], 0);
            while at < len {
                let ahead: [_; MOST_PER_LANE] = array_of(|nth| walks[nth].look_ahead(at));
                arch::issue_loads();
                if at + N as u32 <= len {
                    unroll!(nth < MOST_PER_LANE => {
                        let packet = walks[nth].step::<N>(ahead[nth], at);
                        reduction.fold(&mut accs[nth], &Batch::of_one(packet))
                    });
                } else {
                    unroll!(nth < MOST_PER_LANE => {
                        let packet = walks[nth].step::<N>(ahead[nth], at);
                        reduction.append(&mut accs[nth], self.fold_first(packet, len - at))
                    });
                }
                at += N as u32;
            }
            unroll!(nth < MOST_PER_LANE => self.deliver(index + below(nth), accs[nth]));
        }
    }

    /// The summary of the first `count` items, which are some but not all.
    #[inline]
    fn fold_first<P: Packet<S::Item>>(&self, packet: P, count: u32) -> R::Acc {
        let mut acc = self.job.0.map(packet.item(0), packet.offset());
        unroll!(nth < P::LEN - 1 => if 0 < nth && (nth as u32) < count {
            acc = self.job.0.push(acc, packet.item(nth), packet.offset() + nth as u64);
        });
        acc
    }
}
