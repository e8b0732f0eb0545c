//! A run of lanes whose length need not be a constant, and moving whole values within it.

use crate::Plain;
use crate::arch::{self, ALL_LANES, Shuffle, WARP_LANES};
use crate::plain::Words;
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
    pub fn shuffle<T: Plain>(self, value: T, how: Shuffle) -> T {
        // SAFETY: every lane passed an initialised value.
        unsafe { self.shuffle_maybe(MaybeUninit::new(value), how).assume_init() }
    }

    /// [`shuffle`](Self::shuffle) where some lanes have no value.
    #[inline]
    #[track_caller]
    pub fn shuffle_maybe<T: Plain>(self, value: MaybeUninit<T>, how: Shuffle) -> MaybeUninit<T> {
        let mut words = Words::new(value);
        for index in 0..Words::<T>::COUNT {
            let word = words.word(index);
            // SAFETY: the constructor's promise.
            *word = unsafe { arch::shuffle(self.mask(), *word, how) };
        }
        words.value()
    }
}
