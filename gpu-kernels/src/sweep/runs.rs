//! Finding runs of equal keys, and their lengths.

use super::compaction::Marks;
use super::strip::Strip;
use super::{Compaction, Stage};
use crate::Plain;
use crate::arch::WARP_LANES;
use crate::instance::{fingerprint, mix};
use crate::ops::{InequalityWrapper, Max, Predicate};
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
    /// The items that begin a run. All lanes call it.
    #[inline]
    pub(super) fn heads<G: Stage>(
        &self,
        strip: &Strip<G>,
        key: impl Fn(<G::Source as Source>::Item) -> Key,
    ) -> Marks {
        Marks::new(strip, |nth| {
            self.differ.test((key(strip.before(nth)), key(strip.item(nth))))
                | (nth == 0 && strip.offset(0) == 0)
        })
    }

    /// Writes the `key` of each head.
    ///
    /// # Safety
    /// As for [`Stage::emit`], with the number of heads `before` the stretch.
    #[inline]
    pub(super) unsafe fn write<G: Stage<First = Key>>(
        &self,
        strip: &Strip<G>,
        heads: Marks,
        before: u64,
        key: impl Fn(usize) -> Key,
    ) {
        let keys = strip.tray(self.compaction.window::<Key>(self.output, before, heads));
        // SAFETY: the caller's promise.
        unsafe { keys.gather(strip, heads, key) };
    }
}

/// On their own, keys write the first of each run.
impl<Key: Plain, Eq: Predicate<(Key, Key)>> Stage for Keys<Key, Eq> {
    type Source = Array<Key>;
    type First = Key;
    type Second = ();
    /// How many heads there are.
    type Carry = u64;
    type Memo = Marks;

    const LAYOUT: u64 = mix(fingerprint::<Key>(), fingerprint::<Eq>());
    const LOOKS_BEHIND: bool = true;

    #[inline]
    fn source(&self) -> Array<Key> {
        self.source
    }

    #[inline]
    unsafe fn summarise(&self, strip: &Strip<Self>) -> Marks {
        self.heads(strip, |key| key)
    }

    #[inline]
    unsafe fn carry(&self, _: &Strip<Self>, heads: Marks) -> u64 {
        heads.count.into()
    }

    #[inline]
    fn combine(&self, a: u64, b: u64) -> u64 {
        a + b
    }

    #[inline]
    unsafe fn emit(&self, strip: &Strip<Self>, heads: Marks, before: Option<u64>, _: Report) {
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
    /// The heads, and the position in the stretch of the latest one up to the strip's end, or 0.
    type Memo = (Marks, u32);

    const LAYOUT: u64 = Keys::<Key, Eq>::LAYOUT;
    const LOOKS_BEHIND: bool = true;

    #[inline]
    fn source(&self) -> Array<Key> {
        self.keys.source
    }

    #[inline]
    unsafe fn summarise(&self, strip: &Strip<Self>) -> Self::Memo {
        let heads = self.keys.heads(strip, |key| key);
        let latest = heads.bits.checked_ilog2().map_or(0, |nth| strip.place() + nth);
        (heads, strip.warp.inclusive_scan(latest, Max))
    }

    #[inline]
    unsafe fn carry(&self, strip: &Strip<Self>, (heads, latest): Self::Memo) -> (u64, u64) {
        (heads.count.into(), strip.start + u64::from(strip.warp.shuffle(latest, WARP_LANES - 1)))
    }

    #[inline]
    fn combine(&self, a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
        (a.0 + b.0, if b.0 > 0 { b.1 } else { a.1 })
    }

    #[inline]
    unsafe fn emit(
        &self,
        strip: &Strip<Self>,
        (heads, latest): Self::Memo,
        before: Option<(u64, u64)>,
        _: Report,
    ) {
        let (runs, earlier) = before.unwrap_or_default();
        let below = strip.warp.lanes().previous(latest).filter(|_| heads.below > 0);
        let latest = below.map_or(earlier, |place| strip.start + u64::from(place));
        // Counted from the strip, offsets are constants.
        let mut latest = latest.wrapping_sub(strip.offset(0));
        let lengths = self.keys.compaction.closing_window::<u64>(self.lengths, runs, heads);
        // SAFETY: the caller's promise. Each head writes its own key, and the length of the run before.
        unsafe {
            self.keys.write(strip, heads, runs, |nth| strip.item(nth));
            strip.tray(lengths).gather(strip, heads, |nth| {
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
