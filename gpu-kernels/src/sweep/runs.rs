//! Finding runs of equal keys, and their lengths.

use super::compaction::{Marks, Slot};
use super::engine::Row;
use super::{Compaction, Stage};
use crate::Plain;
use crate::instance::{fingerprint, mix};
use crate::ops::{InequalityWrapper, Predicate};
use crate::report::Report;
use crate::thread::{Array, Source};
use core::mem::MaybeUninit;

/// Keys, and the test for where a run of them begins.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Keys<Key, Eq> {
    pub source: Array<Key>,
    /// The first key of each run goes here.
    pub output: u64,
    pub compaction: Compaction,
    pub differ: InequalityWrapper<Eq>,
}

impl<Key: Plain, Eq: Predicate<(Key, Key)>> Keys<Key, Eq> {
    pub(super) const LAYOUT: u64 = mix(fingerprint::<Key>(), fingerprint::<Eq>());

    /// Whether the lane's key begins a run, and in lane 0 the row's last key, for the next row's `last`.
    ///
    /// # Safety
    /// `key` is the row's, and all lanes call it.
    #[inline]
    pub(super) unsafe fn heads(&self, row: Row, key: Key, last: Option<Key>) -> (bool, Key) {
        let (lane, follows) = (row.warp.lane(), row.start > 0 && row.has_item());
        let before_row = last.unwrap_or_else(|| {
            // SAFETY: every offset before an item has a key.
            let before = unsafe { self.source.skip(row.start.wrapping_sub(1)).read(follows) };
            // SAFETY: it was wanted.
            if follows { unsafe { before.assume_init() } } else { key }
        });
        // One turn of the warp brings each lane the key before its own, and lane 0 the last.
        let turned = row.warp.shuffle(key, lane.wrapping_sub(1) % 32);
        let differs = self.differ.test((if lane == 0 { before_row } else { turned }, key));
        (row.has_item() & (row.is_very_first() | differs), turned)
    }
}

/// Writes the first key of each run and, with `LENGTHS`, how many keys it has.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RunStage<Key, Eq, const LENGTHS: bool> {
    pub keys: Keys<Key, Eq>,
    /// A `u64` for each run.
    pub lengths: u64,
}

/// What a warp knows of the runs in its stretch so far.
#[derive(Clone, Copy)]
pub struct Heads<Key: Copy> {
    count: u32,
    /// The place of the latest, if there is one.
    latest: u32,
    last_key: Key,
}

impl<Key: Plain, Eq: Predicate<(Key, Key)>, const LENGTHS: bool> Stage
    for RunStage<Key, Eq, LENGTHS>
{
    type Source = Array<Key>;
    /// The slot's further number is the place of the head before.
    type Held = (Key, Slot);
    type Local = Heads<Key>;
    /// How many heads there are, and the offset of the latest.
    type Carry = (u64, u64);

    const LAYOUT: u64 = Keys::<Key, Eq>::LAYOUT;

    #[inline]
    fn source(&self) -> Self::Source {
        self.keys.source
    }

    #[inline]
    unsafe fn scan(
        &self,
        row: Row,
        key: Key,
        local: Option<Heads<Key>>,
    ) -> (MaybeUninit<Self::Held>, Heads<Key>) {
        // SAFETY: the caller's promise.
        let (head, last_key) =
            unsafe { self.keys.heads(row, key, local.map(|local| local.last_key)) };
        let (marks, (count, latest)) =
            (Marks::new(row, head), local.map_or((0, 0), |local| (local.count, local.latest)));
        let row_place = row.above;
        let latest_of = |marks: u32| marks.checked_ilog2().map_or(latest, |lane| row_place + lane);
        let slot = Slot::new(
            head,
            count + marks.below.count_ones(),
            if LENGTHS { latest_of(marks.below) } else { 0 },
        );
        (
            MaybeUninit::new((key, slot)),
            Heads { count: count + marks.all.count_ones(), latest: latest_of(marks.all), last_key },
        )
    }

    #[inline]
    fn summarise(&self, start: u64, local: Heads<Key>) -> (u64, u64) {
        (local.count.into(), if LENGTHS { start + u64::from(local.latest) } else { 0 })
    }

    #[inline]
    fn combine(&self, a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
        (a.0 + b.0, if b.0 > 0 { b.1 } else { a.1 })
    }

    #[inline]
    unsafe fn emit(
        &self,
        row: Row,
        held: MaybeUninit<Self::Held>,
        before: Option<(u64, u64)>,
        _: Report,
    ) {
        let Keys { output, compaction, .. } = self.keys;
        // SAFETY: the caller's promise. Each head writes its own key, and the length of the run before.
        unsafe {
            let ((key, slot), (runs, latest)) = (held.assume_init(), before.unwrap_or_default());
            let lengths = compaction.closing_window(self.lengths, runs);
            compaction.window(output, runs).put(slot.rank(), || key);
            if LENGTHS && !row.is_very_first() {
                lengths.put(slot.rank(), || {
                    if slot.rank() > 0 {
                        (row.place() - slot.extra()).into()
                    } else {
                        row.offset() - latest
                    }
                });
            }
        }
    }

    #[inline]
    unsafe fn finish(&self, len: u64, total: Option<(u64, u64)>, report: Report) {
        let (runs, latest) = total.unwrap_or_default();
        // SAFETY: the caller's promise; no head follows the last run.
        unsafe {
            if LENGTHS && runs > 0 {
                self.keys.compaction.window(self.lengths, runs - 1).put(0, || len - latest);
            }
            self.keys.compaction.close(runs, report);
        }
    }
}
