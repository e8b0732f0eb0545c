//! Keeping some items, in order.

use super::compaction::{Marks, Slot};
use super::engine::Row;
use super::{Compaction, Stage};
use crate::Plain;
use crate::instance::{fingerprint, mix};
use crate::ops::{Number, Predicate};
use crate::report::Report;
use crate::thread::Source;
use core::mem::MaybeUninit;

/// Decides which items to keep.
pub trait Chooser<T>: Plain {
    type Kept: Plain;

    /// What would be kept of the item, and whether it is.
    fn choose(&self, item: T) -> (Self::Kept, bool);
}

/// Keeps the items that pass a predicate.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Passing<P>(pub P);

impl<T: Plain, P: Predicate<T>> Chooser<T> for Passing<P> {
    type Kept = T;

    #[inline]
    fn choose(&self, item: T) -> (T, bool) {
        (item, self.0.test(item))
    }
}

/// Keeps the items that are zipped with a flag that is not zero.
#[derive(Clone, Copy)]
pub struct Flagged;

impl<T: Plain, Flag: Number> Chooser<(T, Flag)> for Flagged {
    type Kept = T;

    #[inline]
    fn choose(&self, (item, flag): (T, Flag)) -> (T, bool) {
        (item, flag != Flag::ZERO)
    }
}

/// Writes the chosen items side by side.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SelectStage<S, C> {
    pub source: S,
    pub output: u64,
    pub compaction: Compaction,
    pub chooser: C,
}

impl<S: Source, C: Chooser<S::Item>> Stage for SelectStage<S, C> {
    type Source = S;
    type Held = (C::Kept, Slot);
    /// How many were kept.
    type Local = u32;
    type Carry = u64;

    const LAYOUT: u64 = mix(fingerprint::<S::Item>(), fingerprint::<C>());

    #[inline]
    fn source(&self) -> Self::Source {
        self.source
    }

    #[inline]
    unsafe fn scan(
        &self,
        row: Row,
        item: S::Item,
        local: Option<u32>,
    ) -> (MaybeUninit<Self::Held>, u32) {
        let (kept, passes) = self.chooser.choose(item);
        let chosen = passes & row.has_item();
        let (marks, earlier) = (Marks::new(row, chosen), local.unwrap_or(0));
        let slot = Slot::new(chosen, earlier + marks.below.count_ones(), 0);
        (MaybeUninit::new((kept, slot)), earlier + marks.all.count_ones())
    }

    #[inline]
    fn summarise(&self, _: u64, kept: u32) -> u64 {
        kept.into()
    }

    #[inline]
    fn combine(&self, a: u64, b: u64) -> u64 {
        a + b
    }

    #[inline]
    unsafe fn emit(&self, _: Row, held: MaybeUninit<Self::Held>, before: Option<u64>, _: Report) {
        // SAFETY: the caller's promise; each chosen item has its own rank.
        unsafe {
            let (kept, slot) = held.assume_init();
            self.compaction.window(self.output, before.unwrap_or(0)).put(slot.rank(), || kept);
        }
    }

    #[inline]
    unsafe fn finish(&self, _: u64, total: Option<u64>, report: Report) {
        // SAFETY: the caller's promise.
        unsafe { self.compaction.close(total.unwrap_or(0), report) }
    }
}
