//! A tile's order in shared memory, and finishing one that a counting sort has left nearly right.

use super::items::{PerItem, TileItems, vote};
use crate::memory::SharedPtr;
use crate::ops::BitOr;
use crate::tile::Group;
use crate::tuning::{MAX_SORT_ITEMS, SORT_THREADS};
use crate::unroll::array_of;

/// An entry has an item's position in the tile in this many low bits, and above them what it is ordered by.
pub const POSITION_BITS: u32 = 13;

/// The consecutive entries of a thread. Three 16-byte accesses have no bank conflicts at that stride.
pub const RUN: u32 = 12;

/// The rounds of transpositions between barriers, and so the entries on either side that a thread needs too.
const HALO: u32 = 4;

const WINDOW: usize = (RUN + 2 * HALO) as usize;

const _: () = assert!(MAX_SORT_ITEMS as u32 <= RUN && SORT_THREADS * RUN < 1 << POSITION_BITS);

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Aligned<const N: usize>(pub [u32; N]);

/// The position in an entry.
#[inline]
pub fn position_in(entry: u32) -> u32 {
    entry % (1 << POSITION_BITS)
}

/// The highest entries, in order. They stand for the places past a tile's end.
#[inline]
pub fn padding(position: u32) -> u32 {
    position * (1 << (u32::BITS - POSITION_BITS) | 1)
}

/// An entry for each of a tile's places, between sentinels.
#[derive(Clone, Copy)]
pub struct TileOrder<G> {
    group: G,
    entries: SharedPtr<u32>,
    places: u32,
}

impl<G: Group> TileOrder<G> {
    /// The shared memory for so many places.
    pub const fn bytes(places: u32) -> u32 {
        4 * (places.next_multiple_of(RUN) + 2 * HALO)
    }

    #[inline]
    pub fn new(group: G, start: SharedPtr<u32>, places: u32) -> Self {
        Self { group, entries: start.skip(HALO), places }
    }

    /// Writes the thread's `nth` entry at `places[nth]`. It is a collective, which ends with a barrier.
    ///
    /// # Safety
    /// All threads' places are a permutation of the tile's, and nothing else uses the memory now.
    #[inline]
    pub unsafe fn fill(self, count: usize, entries: &PerItem<u32>, places: &PerItem<u32>) {
        let (thread, end) = (self.group.rank(), self.places.next_multiple_of(RUN) + HALO);
        // SAFETY: the caller's promise.
        unsafe {
            for nth in 0..count {
                self.entries.skip(places[nth]).write(entries[nth]);
            }
            if thread < HALO + end - self.places {
                let (at, sentinel) = match thread.checked_sub(HALO) {
                    None => (!thread, 0),
                    Some(beyond) => (self.places + beyond, padding(self.places + beyond)),
                };
                self.entries.skip(at).write(sentinel);
            }
        }
        self.group.barrier();
    }

    /// # Safety
    /// It has been filled, and no thread is writing there.
    #[inline]
    pub unsafe fn get(self, place: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.entries.skip(place).read().assume_init() }
    }

    /// The entries at the thread's places.
    ///
    /// # Safety
    /// It has been filled, as for all methods below. Those are collectives.
    #[inline]
    pub unsafe fn read(self, tile: TileItems) -> PerItem<u32> {
        // SAFETY: the caller's promise.
        array_of(|nth| if nth < tile.count { unsafe { self.get(tile.position(nth)) } } else { 0 })
    }

    /// The place of the thread's run, if it has one.
    #[inline]
    fn run(self) -> Option<u32> {
        Some(self.group.rank() * RUN).filter(|&first| first < self.places)
    }

    /// A run with its halo.
    #[inline]
    unsafe fn window(self, first: u32) -> [u32; WINDOW] {
        let start = self.entries.skip(first.wrapping_sub(HALO));
        // SAFETY: the sentinels surround all runs.
        unsafe { start.field::<Aligned<WINDOW>>(0).read().assume_init().0 }
    }

    /// Whether no thread has a window with an entry of its run above the next.
    #[inline]
    fn all_ascend(self, window: Option<[u32; WINDOW]>) -> bool {
        let mut descends = false;
        if let Some(window) = window {
            for at in HALO as usize..(HALO + RUN) as usize {
                descends |= window[at] > window[at + 1];
            }
        }
        vote(self.group, u32::from(descends), BitOr) == 0
    }

    #[inline]
    pub unsafe fn is_sorted(self) -> bool {
        // SAFETY: the caller's promise.
        self.all_ascend(self.run().map(|first| unsafe { self.window(first) }))
    }

    /// Odd-even transposition sort, which takes as many rounds as the longest stretch that is out of order.
    #[inline]
    pub unsafe fn sort(self) {
        loop {
            let window = self.run().map(|first| {
                // SAFETY: the caller's promise.
                let mut window = unsafe { self.window(first) };
                // Each round leaves one entry fewer right at either end.
                for round in 0..HALO as usize {
                    for pair in 0..WINDOW / 2 - round {
                        let at = round + 2 * pair;
                        let (a, b) = (window[at], window[at + 1]);
                        (window[at], window[at + 1]) = (a.min(b), a.max(b));
                    }
                }
                window
            });
            let is_sorted = self.all_ascend(window);
            if let Some((first, window)) = self.run().zip(window) {
                let run = Aligned::<{ RUN as usize }>(array_of(|nth| window[HALO as usize + nth]));
                // SAFETY: the run is the thread's own, and the vote's barrier has followed all reads.
                unsafe { self.entries.skip(first).field(0).write(run) };
            }
            self.group.barrier();
            if is_sorted {
                return;
            }
        }
    }

    /// Sorts each stretch of entries that only differ in their positions, stably, by a test of two positions.
    ///
    /// # Safety
    /// It is sorted, and no such stretch has over 32 entries. What the test reads was written before the call.
    #[inline]
    pub unsafe fn break_ties(self, is_before: impl Fn(u32, u32) -> bool) {
        const LEN_BITS: u32 = 6;
        let ties = |a: u32, b: u32| (a ^ b) >> POSITION_BITS == 0;
        // A flag for each stretch that begins in the thread's run, and their lengths with the first's lowest.
        let (first, mut heads, mut lens) = (self.group.rank() * RUN, 0_u32, 0_u64);
        // SAFETY: the caller's promise. After the barrier, each stretch is only touched by one thread.
        unsafe {
            if self.run().is_some() {
                let (window, mut tied) = (self.window(first), 0_u32);
                for nth in 0..RUN as usize + 1 {
                    let at = HALO as usize + nth;
                    tied |= u32::from(ties(window[at - 1], window[at])) << nth;
                }
                heads = tied >> 1 & !(tied & !u32::from(first == 0));
            }
            let mut left = heads;
            while let Some(head) = left.checked_ilog2() {
                let (start, mut len) = (first + head, 2);
                while ties(self.get(start), self.get(start + len)) {
                    len += 1;
                }
                (left, lens) = (left ^ 1 << head, lens << LEN_BITS | u64::from(len));
            }
            self.group.barrier();
            while heads != 0 {
                let start = first + heads.trailing_zeros();
                self.insertion_sort(start, lens as u32 % (1 << LEN_BITS), &is_before);
                (heads, lens) = (heads & (heads - 1), lens >> LEN_BITS);
            }
        }
        self.group.barrier();
    }

    /// # Safety
    /// No other thread uses those entries.
    #[inline]
    unsafe fn insertion_sort(self, start: u32, len: u32, is_before: impl Fn(u32, u32) -> bool) {
        for next in start + 1..start + len {
            crate::arch::keep_rolled();
            // SAFETY: the caller's promise.
            unsafe {
                let (entry, mut place) = (self.get(next), next);
                while place > start {
                    let earlier = self.get(place - 1);
                    if !is_before(position_in(entry), position_in(earlier)) {
                        break;
                    }
                    self.entries.skip(place).write(earlier);
                    place -= 1;
                }
                self.entries.skip(place).write(entry);
            }
        }
    }
}
