//! A run of lanes whose length need not be a constant, and moving whole values within it.

use crate::Plain;
use crate::arch::{self, ALL_LANES, Shuffle, WARP_LANES};
use crate::plain::Words;
use crate::unroll::unroll;
use core::mem::MaybeUninit;

/// Consecutive lanes of the caller's hardware warp, the caller among them.
#[derive(Clone, Copy)]
pub struct Lanes {
    first: u32,
    len: u32,
}

impl Lanes {
    /// # Safety
    /// Whenever one of these lanes calls a collective on the value, all do.
    #[inline]
    pub unsafe fn new(first: u32, len: u32) -> Self {
        Self { first, len }
    }

    #[inline]
    pub fn first(self) -> u32 {
        self.first
    }

    #[inline]
    pub fn last(self) -> u32 {
        self.first + self.len - 1
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.len
    }

    #[inline]
    pub fn rank(self) -> u32 {
        arch::lane() - self.first
    }

    #[inline]
    pub fn mask(self) -> u32 {
        ALL_LANES >> (WARP_LANES - self.len) << self.first
    }

    /// `how` must name one of these lanes.
    #[inline]
    #[track_caller]
    pub fn shuffle<T: Plain, const MODE: u8>(self, value: T, how: Shuffle<MODE>) -> T {
        // SAFETY: every lane passed an initialised value.
        unsafe { self.shuffle_maybe(MaybeUninit::new(value), how).assume_init() }
    }

    /// [`shuffle`](Self::shuffle) where some lanes have no value.
    #[inline]
    #[track_caller]
    pub fn shuffle_maybe<T: Plain, const MODE: u8>(
        self,
        value: MaybeUninit<T>,
        how: Shuffle<MODE>,
    ) -> MaybeUninit<T> {
        let (mut words, mask) = (Words::new(value), self.mask());
        // SAFETY: the constructor's promise.
        unroll!(index < Words::<T>::COUNT => unsafe {
            *words.word(index) = arch::shuffle(mask, *words.word(index), how)
        });
        words.value()
    }

    /// The value of the lane `by` below, and whether that is one of these.
    #[inline]
    #[track_caller]
    pub fn below<T: Plain>(self, value: MaybeUninit<T>, by: u32) -> (MaybeUninit<T>, bool) {
        let (mut words, mask) = (Words::new(value), self.mask());
        let mut exists = false;
        // SAFETY: the constructor's promise.
        unroll!(index < Words::<T>::COUNT => unsafe {
            (*words.word(index), exists) = arch::shuffle_up(mask, *words.word(index), by, self.first)
        });
        // The shuffle's own answer is free, but for more than two words a comparison times better.
        (words.value(), if Words::<T>::COUNT <= 2 { exists } else { self.rank() >= by })
    }
}
