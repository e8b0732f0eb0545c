//! Prefix scans.

use super::Stage;
use super::engine::Row;
use crate::Plain;
use crate::arch::{Shuffle, WARP_LANES};
use crate::grid::{Task, or_zeroed, store};
use crate::ops::Reduction;
use crate::report::{Fault, Report};
use crate::thread::{Array, Job, Source};
use core::mem::MaybeUninit;

/// Writes, for each item, the result of the reduction over the items up to it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ScanStage<S: Source, R: Reduction<S::Item, K>, K> {
    pub source: S,
    /// A result for each item. It may be the input.
    pub output: u64,
    pub initial: Option<R::Acc>,
    pub job: Job<S::Item, R, K>,
    /// Whether each item is left out of its own result, which needs an initial value.
    pub exclusive: bool,
    /// Whether the output has one more result, over all the items.
    pub with_total: bool,
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> ScanStage<S, R, K> {
    #[inline]
    fn after(&self, earlier: Option<R::Acc>, later: Option<R::Acc>) -> Option<R::Acc> {
        earlier.zip(later).map(|(a, b)| self.job.0.combine(a, b)).or(earlier).or(later)
    }

    /// # Safety
    /// `place` is the output's at `offset`.
    #[inline]
    unsafe fn write(
        &self,
        place: Array<R::Output>,
        offset: u64,
        acc: Option<R::Acc>,
        report: Report,
    ) {
        match acc {
            Some(acc) if self.job.0.overflows(&acc) => report.raise(Fault::Overflow, offset),
            // SAFETY: the caller's promise.
            Some(acc) => unsafe { store(place.address(), self.job.0.finish(acc)) },
            None => {}
        }
    }
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> Stage for ScanStage<S, R, K> {
    type Source = S;
    /// The scan within the stretch. An exclusive one has nothing for its first item.
    type Held = R::Acc;
    type Local = R::Acc;
    type Carry = R::Acc;

    const LAYOUT: u64 = Task::<S, R, K>::LAYOUT;

    #[inline]
    fn pads(&self) -> bool {
        self.job.0.empty().is_some()
    }

    #[inline]
    fn source(&self) -> Self::Source {
        self.source
    }

    #[inline]
    unsafe fn scan(
        &self,
        row: Row,
        item: S::Item,
        local: Option<R::Acc>,
    ) -> (MaybeUninit<R::Acc>, R::Acc) {
        let (lanes, lane) = (row.warp.lanes(), row.warp.lane());
        // SAFETY: the caller's promise. The lanes with items have values, and the last of them the total.
        unsafe {
            let mut own = or_zeroed(self.job.0.empty());
            if row.has_item() {
                own.write(self.job.0.map(item, row.offset()));
            }
            let (takes_part, last) = row.scanning(self.pads());
            let mut own =
                lanes.scan_runs(own, if takes_part { lane } else { 0 }, WARP_LANES, &self.job);
            if let (Some(local), true) = (local, takes_part) {
                own.write(self.job.0.combine(local, own.assume_init()));
            }
            let total = lanes.shuffle_maybe(own, Shuffle::From(last)).assume_init();
            if self.exclusive {
                own = lanes.shuffle_maybe(own, Shuffle::Up { by: 1, first: 0 });
                own = local.filter(|_| lane == 0).map_or(own, MaybeUninit::new);
            }
            (own, total)
        }
    }

    #[inline]
    fn summarise(&self, _: u64, local: R::Acc) -> R::Acc {
        local
    }

    #[inline]
    fn combine(&self, a: R::Acc, b: R::Acc) -> R::Acc {
        self.job.0.combine(a, b)
    }

    #[inline]
    unsafe fn emit(
        &self,
        row: Row,
        held: MaybeUninit<R::Acc>,
        before: Option<R::Acc>,
        report: Report,
    ) {
        let before = self.after(self.initial, before).or(self.job.0.empty());
        if !row.has_item() {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe {
            let own = (!self.exclusive || row.place() > 0).then(|| held.assume_init());
            self.write(
                row.within(Array::new(self.output, 0)),
                row.offset(),
                self.after(before, own),
                report,
            );
        }
    }

    #[inline]
    unsafe fn finish(&self, len: u64, total: Option<R::Acc>, report: Report) {
        if self.with_total {
            // SAFETY: the output has that room.
            unsafe {
                self.write(
                    Array::new(self.output, 0).skip(len),
                    len,
                    self.after(self.initial, total),
                    report,
                )
            };
        }
    }
}
