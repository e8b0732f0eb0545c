//! Finding runs of equal keys, and their lengths.

use super::compaction::Ranks;
use super::strip::Strip;
use super::{Compaction, Stage};
use crate::Plain;
use crate::instance::{fingerprint, mix};
use crate::ops::{InequalityWrapper, Predicate};
use crate::report::Report;
use crate::thread::{Array, Source};
use core::mem;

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
    /// A bit for each item of the strip that begins a run.
    #[inline]
    pub(super) fn heads<G: Stage>(
        &self,
        strip: &Strip<G>,
        key: impl Fn(<G::Source as Source>::Item) -> Key,
    ) -> u32 {
        strip.marks(|nth| {
            self.differ.test((key(strip.before(nth)), key(strip.item(nth))))
                | (nth == 0 && strip.offset(0) == 0)
        })
    }

    /// Writes the `key` of each head, and gives their ranks.
    ///
    /// # Safety
    /// As for [`Stage::emit`], with the number of heads `before` the strip.
    #[inline]
    pub(super) unsafe fn write<G: Stage<First = Key>>(
        &self,
        strip: &Strip<G>,
        heads: u32,
        before: u64,
        key: impl Fn(usize) -> Key,
    ) -> Ranks {
        let ranks = Ranks::new(strip, heads, before);
        let keys = strip.tray(self.compaction.window::<Key>(self.output, ranks));
        // SAFETY: the caller's promise.
        unsafe { keys.gather(strip, heads, ranks.own, key) };
        ranks
    }
}

/// On their own, keys write the first of each run.
impl<Key: Plain, Eq: Predicate<(Key, Key)>> Stage for Keys<Key, Eq> {
    type Source = Array<Key>;
    type First = Key;
    type Second = ();
    /// How many heads there are.
    type Carry = u64;

    const LAYOUT: u64 = mix(fingerprint::<Key>(), fingerprint::<Eq>());
    const LOOKS_BEHIND: bool = true;

    #[inline]
    fn source(&self) -> Array<Key> {
        self.source
    }

    #[inline]
    fn marks(&self, strip: &Strip<Self>) -> u32 {
        self.heads(strip, |key| key)
    }

    #[inline]
    fn summarise(&self, _: &Strip<Self>, heads: u32) -> u64 {
        heads.count_ones().into()
    }

    #[inline]
    fn combine(&self, a: u64, b: u64) -> u64 {
        a + b
    }

    #[inline]
    unsafe fn emit(&self, strip: &Strip<Self>, heads: u32, before: Option<u64>, _: Report) {
        // SAFETY: the caller's promise.
        unsafe { self.write(strip, heads, before.unwrap_or(0), |nth| strip.item(nth)) };
    }

    #[inline]
    unsafe fn finish(&self, _: u64, total: Option<u64>, report: Report) {
        // SAFETY: the caller's promise.
        unsafe { self.compaction.close(total.unwrap_or(0), report) }
    }
}

/// Writes the first key of each run, and how many keys it has.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct EncodeStage<Key, Eq> {
    pub keys: Keys<Key, Eq>,
    /// A `u64` for each run.
    pub lengths: u64,
}

impl<Key: Plain, Eq: Predicate<(Key, Key)>> Stage for EncodeStage<Key, Eq> {
    type Source = Array<Key>;
    type First = Key;
    type Second = u64;
    /// How many heads there are, and the offset of the latest.
    type Carry = (u64, u64);

    const LAYOUT: u64 = Keys::<Key, Eq>::LAYOUT;
    const LOOKS_BEHIND: bool = true;

    #[inline]
    fn source(&self) -> Array<Key> {
        self.keys.source
    }

    #[inline]
    fn marks(&self, strip: &Strip<Self>) -> u32 {
        self.keys.heads(strip, |key| key)
    }

    #[inline]
    fn summarise(&self, strip: &Strip<Self>, heads: u32) -> (u64, u64) {
        (heads.count_ones().into(), strip.offset((heads | 1).ilog2() as usize))
    }

    #[inline]
    fn combine(&self, a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
        (a.0 + b.0, if b.0 > 0 { b.1 } else { a.1 })
    }

    #[inline]
    unsafe fn emit(&self, strip: &Strip<Self>, heads: u32, before: Option<(u64, u64)>, _: Report) {
        let (runs, latest) = before.unwrap_or_default();
        // SAFETY: the caller's promise. Each head writes its own key, and the length of the run before.
        unsafe {
            let ranks = self.keys.write(strip, heads, runs, |nth| strip.item(nth));
            let lengths =
                strip.tray(self.keys.compaction.closing_window::<u64>(self.lengths, ranks));
            // Counted from the strip, offsets are constants.
            let mut latest = latest.wrapping_sub(strip.offset(0));
            lengths.gather(strip, heads, ranks.own, |nth| {
                (nth as u64).wrapping_sub(mem::replace(&mut latest, nth as u64))
            });
        }
    }

    #[inline]
    unsafe fn finish(&self, len: u64, total: Option<(u64, u64)>, report: Report) {
        let (runs, latest) = total.unwrap_or_default();
        // SAFETY: the caller's promise; no head follows the last run.
        unsafe {
            if runs > 0 {
                self.keys.compaction.put_last(self.lengths, runs, len - latest);
            }
            self.keys.compaction.close(runs, report);
        }
    }
}
