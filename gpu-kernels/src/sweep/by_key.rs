//! Reducing the values of each run of equal keys.

use super::compaction::{Marks, Slot, Window};
use super::engine::Row;
use super::{Keys, Stage};
use crate::Plain;
use crate::arch::{Shuffle, WARP_LANES};
use crate::grid::{Task, or_zeroed};
use crate::instance::mix;
use crate::ops::{Predicate, Reduction};
use crate::report::{Fault, Report};
use crate::thread::{Array, Job};
use core::mem::MaybeUninit;

/// Writes the first key of each run, and the result of the reduction over its values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ByKeyStage<Key, Eq, V, R, K> {
    pub keys: Keys<Key, Eq>,
    pub values: Array<V>,
    pub results: u64,
    pub job: Job<V, R, K>,
}

/// What a warp knows of the runs in its stretch so far.
#[derive(Clone, Copy)]
pub struct Open<Key: Copy, Acc> {
    heads: u32,
    /// The summary of the values since the latest head, or since the start of the stretch.
    acc: Acc,
    last_key: Key,
}

impl<Key: Plain, Eq: Predicate<(Key, Key)>, V: Plain, R: Reduction<V, K>, K: Plain>
    ByKeyStage<Key, Eq, V, R, K>
{
    /// Writes the result of the run that ends before head number `runs + rank`.
    ///
    /// # Safety
    /// There is such a run, and no other thread writes its result.
    #[inline]
    unsafe fn close(
        &self,
        results: Window<R::Output>,
        (runs, rank): (u64, u32),
        acc: R::Acc,
        report: Report,
    ) {
        if self.job.0.overflows(&acc) {
            report.raise(Fault::Overflow, runs + u64::from(rank) - 1);
        } else {
            // SAFETY: the caller's promise.
            unsafe { results.put(rank, || self.job.0.finish(acc)) };
        }
    }
}

impl<Key: Plain, Eq: Predicate<(Key, Key)>, V: Plain, R: Reduction<V, K>, K: Plain> Stage
    for ByKeyStage<Key, Eq, V, R, K>
{
    type Source = (Array<Key>, Array<V>);
    /// The accumulator is that of the open run just before the item. The stretch's first item has none.
    type Held = (Key, MaybeUninit<R::Acc>, Slot);
    type Local = Open<Key, R::Acc>;
    /// How many heads there are, and the summary of the values since the latest.
    type Carry = (u64, R::Acc);

    const LAYOUT: u64 = mix(Keys::<Key, Eq>::LAYOUT, Task::<Array<V>, R, K>::LAYOUT);

    #[inline]
    fn pads(&self) -> bool {
        self.job.0.empty().is_some()
    }

    #[inline]
    fn source(&self) -> Self::Source {
        (self.keys.source, self.values)
    }

    #[inline]
    unsafe fn scan(
        &self,
        row: Row,
        (key, value): (Key, V),
        local: Option<Self::Local>,
    ) -> (MaybeUninit<Self::Held>, Self::Local) {
        let (lanes, lane) = (row.warp.lanes(), row.warp.lane());
        // SAFETY: the caller's promise. The lanes with items have values, and the last of them the open run's.
        unsafe {
            let (head, last_key) = self.keys.heads(row, key, local.map(|local| local.last_key));
            let marks = Marks::new(row, head);
            let own_head = (marks.below | u32::from(head) << lane).checked_ilog2();

            let (mut own, (takes_part, last)) =
                (or_zeroed(self.job.0.empty()), row.scanning(self.pads()));
            if row.has_item() {
                own.write(self.job.0.map(value, row.offset()));
            }
            let mut own = lanes.scan_runs(
                own,
                if takes_part { lane - own_head.unwrap_or(0) } else { 0 },
                WARP_LANES,
                &self.job,
            );
            if let (Some(local), None, true) = (local, own_head, takes_part) {
                own.write(self.job.0.combine(local.acc, own.assume_init()));
            }

            let acc = lanes.shuffle_maybe(own, Shuffle::From(last)).assume_init();
            let below = lanes.shuffle_maybe(own, Shuffle::Up { by: 1, first: 0 });
            let before =
                local.filter(|_| lane == 0).map_or(below, |local| MaybeUninit::new(local.acc));
            let heads = local.map_or(0, |local| local.heads);
            let slot = Slot::new(head, heads + marks.below.count_ones(), 0);
            (
                MaybeUninit::new((key, before, slot)),
                Open { heads: heads + marks.all.count_ones(), acc, last_key },
            )
        }
    }

    #[inline]
    fn summarise(&self, _: u64, local: Self::Local) -> Self::Carry {
        (local.heads.into(), local.acc)
    }

    #[inline]
    fn combine(&self, a: Self::Carry, b: Self::Carry) -> Self::Carry {
        (a.0 + b.0, if b.0 > 0 { b.1 } else { self.job.0.combine(a.1, b.1) })
    }

    #[inline]
    unsafe fn emit(
        &self,
        row: Row,
        held: MaybeUninit<Self::Held>,
        before: Option<Self::Carry>,
        report: Report,
    ) {
        // SAFETY: the caller's promise. Each head writes its own key, and the result of the run before.
        unsafe {
            let (key, acc, slot) = held.assume_init();
            let (Keys { output, compaction, .. }, runs) =
                (self.keys, before.map_or(0, |before| before.0));
            let results = compaction.closing_window(self.results, runs);
            compaction.window(output, runs).put(slot.rank(), || key);
            if slot.is_marked() && !row.is_very_first() {
                let closed = match before.filter(|_| slot.rank() == 0) {
                    Some((_, earlier)) if row.place() == 0 => earlier,
                    Some((_, earlier)) => self.job.0.combine(earlier, acc.assume_init()),
                    None => acc.assume_init(),
                };
                self.close(results, (runs, slot.rank()), closed, report);
            }
        }
    }

    #[inline]
    unsafe fn finish(&self, _: u64, total: Option<Self::Carry>, report: Report) {
        // SAFETY: the caller's promise; no head follows the last run.
        unsafe {
            if let Some((runs, acc)) = total {
                self.close(
                    self.keys.compaction.closing_window(self.results, runs),
                    (runs, 0),
                    acc,
                    report,
                );
            }
            self.keys.compaction.close(total.map_or(0, |total| total.0), report);
        }
    }
}
