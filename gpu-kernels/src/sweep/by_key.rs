//! Reducing the values of each run of equal keys.

use super::compaction::is_marked;
use super::strip::Strip;
use super::{Keys, Stage};
use crate::Plain;
use crate::grid::Task;
use crate::instance::mix;
use crate::ops::{Predicate, Reduction};
use crate::report::{Fault, Report};
use crate::thread::{Array, Job};

/// Writes the first key of each run, and the result of the reduction over its values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ByKeyStage<Key, Eq, V, R, K> {
    pub keys: Keys<Key, Eq>,
    pub values: Array<V>,
    pub results: u64,
    pub job: Job<V, R, K>,
}

impl<Key: Plain, Eq: Predicate<(Key, Key)>, V: Plain, R: Reduction<V, K>, K: Plain>
    ByKeyStage<Key, Eq, V, R, K>
{
    /// The summary of the open run once it has the strip's `nth` value.
    #[inline]
    fn step(&self, strip: &Strip<Self>, nth: usize, begins: bool, open: R::Acc) -> R::Acc {
        let own = self.job.0.map(strip.item(nth).1, strip.offset(nth));
        if begins { own } else { self.job.0.combine(open, own) }
    }
}

impl<Key: Plain, Eq: Predicate<(Key, Key)>, V: Plain, R: Reduction<V, K>, K: Plain> Stage
    for ByKeyStage<Key, Eq, V, R, K>
{
    type Source = (Array<Key>, Array<V>);
    type First = Key;
    type Second = R::Output;
    /// How many heads there are, and the summary of the values since the latest.
    type Carry = (u64, R::Acc);

    const LAYOUT: u64 = mix(Keys::<Key, Eq>::LAYOUT, Task::<Array<V>, R, K>::LAYOUT);
    const LOOKS_BEHIND: bool = true;

    #[inline]
    fn source(&self) -> Self::Source {
        (self.keys.source, self.values)
    }

    #[inline]
    fn marks(&self, strip: &Strip<Self>) -> u32 {
        self.keys.heads(strip, |(key, _)| key)
    }

    #[inline]
    fn summarise(&self, strip: &Strip<Self>, heads: u32) -> Self::Carry {
        let mut open = self.job.0.map(strip.item(0).1, strip.offset(0));
        for nth in 1..Strip::<Self>::ITEMS {
            if strip.has(nth) {
                open = self.step(strip, nth, is_marked(heads, nth), open);
            }
        }
        (heads.count_ones().into(), open)
    }

    #[inline]
    fn combine(&self, a: Self::Carry, b: Self::Carry) -> Self::Carry {
        (a.0 + b.0, if b.0 > 0 { b.1 } else { self.job.0.combine(a.1, b.1) })
    }

    #[inline]
    unsafe fn emit(
        &self,
        strip: &Strip<Self>,
        heads: u32,
        before: Option<Self::Carry>,
        report: Report,
    ) {
        let (reduction, runs) = (&self.job.0, before.map_or(0, |before| before.0));
        // SAFETY: the caller's promise. Each head writes its own key, and the result of the run before.
        unsafe {
            let ranks = self.keys.write(strip, heads, runs, |nth| strip.item(nth).0);
            let results =
                strip.tray(self.keys.compaction.closing_window::<R::Output>(self.results, ranks));
            let (mut place, mut overflowed) = (results.place(ranks.own), None);
            // The input's first item has no run before it, and is a head, so any summary will do.
            let mut open =
                before.map_or_else(|| reduction.map(strip.item(0).1, 0), |before| before.1);
            for nth in 0..Strip::<Self>::ITEMS {
                if is_marked(heads, nth) && (nth > 0 || before.is_some()) {
                    if reduction.overflows(&open) {
                        overflowed = overflowed.or(Some((heads & !(u32::MAX << nth)).count_ones()));
                    } else {
                        results.put(place, reduction.finish(open));
                    }
                }
                place = place.next_if(is_marked(heads, nth));
                if strip.has(nth) {
                    open = self.step(strip, nth, is_marked(heads, nth), open);
                }
            }
            results.flush_unless(
                strip.warp,
                overflowed.map(|nth| runs + u64::from(nth) - 1),
                report,
            );
        }
    }

    #[inline]
    unsafe fn finish(&self, _: u64, total: Option<Self::Carry>, report: Report) {
        let compaction = self.keys.compaction;
        // SAFETY: the caller's promise; no head follows the last run.
        unsafe {
            match total {
                Some((runs, acc)) if self.job.0.overflows(&acc) => {
                    report.raise(Fault::Overflow, runs - 1)
                }
                Some((runs, acc)) => {
                    compaction.put_last(self.results, runs, self.job.0.finish(acc))
                }
                None => {}
            }
            compaction.close(total.map_or(0, |total| total.0), report);
        }
    }
}
