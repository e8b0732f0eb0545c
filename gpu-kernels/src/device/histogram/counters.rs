//! A block's counters in shared memory.

use crate::arch::{self, AtomicOp, Space};
use crate::block::Block;
use crate::memory::{GlobalPtr, SharedPtr};
use crate::tuning::{HISTOGRAM_CACHE_BITS, HISTOGRAM_THREADS};

/// The keys that a block can cache. Each takes a counter, and a tag that is 0 or else one more than its key.
const CACHED: u32 = 1 << HISTOGRAM_CACHE_BITS;

/// How blocks count their keys.
#[derive(Clone, Copy, Debug)]
#[repr(C, u32)]
pub enum Counting {
    /// Block `(x, y)` only counts the `y`th range of `len` keys. Each has 2 to the power `copy_bits` counters, between
    /// which the lanes are divided, so that fewer meet in a bank.
    Ranges { len: u32, copy_bits: u32 },
    /// In global memory, behind a direct-mapped cache that never evicts. A key that is frequent enough for its atomics
    /// to queue is nearly sure to be the first at its place.
    Cached,
}

impl Counting {
    /// The words of shared memory that it takes.
    #[inline]
    pub fn words(self) -> u32 {
        match self {
            Self::Ranges { len, copy_bits } => len << copy_bits,
            Self::Cached => 2 * CACHED,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Counters {
    words: SharedPtr<u32>,
    /// The block's keys, or its places in the cache.
    first: u32,
    len: u32,
    copies: u32,
    /// The lane's copy of the first counter.
    own: SharedPtr<u32>,
    pub is_cached: bool,
}

/// # Safety
/// The count exists.
#[inline]
pub unsafe fn add_to(counts: GlobalPtr<u64>, index: u32, count: u32) {
    let address = counts.skip(index.into()).address();
    // SAFETY: the caller's promise. Only atomics touch the counts.
    unsafe { arch::atomic::<u64>(Space::Global, AtomicOp::Add, address, count.into()) };
}

impl Counters {
    /// Zeroes them. It is a collective.
    ///
    /// # Safety
    /// Nothing else uses those words.
    #[inline]
    pub unsafe fn new(
        block: Block<HISTOGRAM_THREADS>,
        words: SharedPtr<u32>,
        counting: Counting,
    ) -> Self {
        for at in (block.thread()..counting.words()).step_by(HISTOGRAM_THREADS as usize) {
            // SAFETY: the caller's promise.
            unsafe { words.skip(at).write(0) };
        }
        block.sync();
        let (len, copies, is_cached) = match counting {
            Counting::Ranges { len, copy_bits } => (len, 1 << copy_bits, false),
            Counting::Cached => (CACHED, 1, true),
        };
        let own = words.skip(arch::lane() & (copies - 1));
        Self { words, first: arch::block_index()[1] * len, len, copies, own, is_cached }
    }

    /// # Safety
    /// The place is below their number.
    #[inline]
    pub unsafe fn count_at(self, place: u32) {
        let counter = self.own.field::<u32>(place * (4 * self.copies)).address();
        // SAFETY: the caller's promise.
        unsafe { arch::atomic::<u32>(Space::Shared, AtomicOp::Add, counter.into(), 1) };
    }

    /// Counts a key of an item that `is_counted`, if it is in the block's range.
    #[inline]
    pub fn count(self, key: u32, is_counted: bool) {
        let place = key.wrapping_sub(self.first);
        if is_counted & (place < self.len) {
            // SAFETY: just checked.
            unsafe { self.count_at(place) }
        }
    }

    /// # Safety
    /// They are cached, and `counts` has the key.
    #[inline]
    pub unsafe fn count_cached(self, key: u32, counts: GlobalPtr<u64>) {
        let place = key.wrapping_mul(0x9e37_79b9) >> (u32::BITS - HISTOGRAM_CACHE_BITS);
        let tag = self.words.skip(CACHED + place).address().into();
        // SAFETY: the caller's promise, and the place is below `CACHED`.
        unsafe {
            match arch::atomic::<u32>(
                Space::Shared,
                AtomicOp::CompareAndSwap(0),
                tag,
                (key + 1).into(),
            ) as u32
            {
                tag if tag == 0 || tag == key + 1 => self.count_at(place),
                _ => add_to(counts, key, 1),
            }
        }
    }

    /// Gives one thread each key that has been counted here, and its count. It is a collective.
    #[inline]
    pub fn flush(self, block: Block<HISTOGRAM_THREADS>, add: impl Fn(u32, u32)) {
        block.sync();
        // SAFETY: those were zeroed.
        let read = |at: u32| unsafe { self.words.skip(at).read().assume_init() };
        for at in (block.thread()..self.len).step_by(HISTOGRAM_THREADS as usize) {
            // Neighbouring threads start at different copies, which lie in different banks.
            let count = (0..self.copies)
                .map(|nth| read(at * self.copies + ((at + nth) & (self.copies - 1))))
                .sum();
            if count > 0 {
                add(if self.is_cached { read(CACHED + at) - 1 } else { self.first + at }, count);
            }
        }
    }
}
