//! The passes: partitioning each listed bucket by a digit, and listing the buckets that this makes.

use super::items::{Location, SortBlock, TileItems, uniform};
use super::lists::PHASES;
use super::partition::{Part, positions};
use super::{Bucket, DIGITS, DigitTable, Digits, PartCounts, Sorted, Values, WorkLists};
use crate::error::ErrorReporter;
use crate::io::Source;
use crate::kernel::Kernel;
use crate::ops::{BitOr, Each, Number, Sum, Transform};
use crate::tuning::{MAX_SORT_ITEMS, SORT_THREADS};
use crate::warp::Warp;

/// The phases of a pass. One that moves a bucket with one part also counts it.
const SAMPLE: u32 = 0;
const COUNT: u32 = 1;

/// Blocks take the entries of the lists as they become free, and go through each a tile at a time.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RadixPasses<S: Source, F, V> {
    pub sorted: Sorted<S, F, V>,
    pub lists: WorkLists,
    pub counts: PartCounts,
    /// Room for the table of the first pass, if that is to have one.
    pub table: Option<DigitTable>,
    pub report: ErrorReporter,
}

/// A pass, and the lengths of its two lists.
#[derive(Clone, Copy)]
struct Pass {
    number: u32,
    parts: u32,
    buckets: u32,
}

/// What the thread with a digit's number knows of that digit.
#[derive(Clone, Copy)]
struct Digit {
    /// Its items in the earlier parts, in this one, and in all.
    earlier: u64,
    own: u32,
    total: u64,
}

impl<S: Source, F: Transform<S::Item, Output: Number>, V: Values> RadixPasses<S, F, V> {
    /// Whether the first pass can have a table.
    pub const TAKES_TABLE: bool =
        DigitTable::cell_bits::<F::Output>() > 0 && Sorted::<S, F, V>::ITEMS == MAX_SORT_ITEMS;

    #[inline]
    fn table(&self, pass: Pass) -> Option<DigitTable> {
        self.table.filter(|_| Self::TAKES_TABLE && pass.number == 0)
    }

    /// The entry at an index of the parts, or beyond them of the other buckets.
    ///
    /// # Safety
    /// It exists.
    #[inline]
    unsafe fn entry(&self, pass: Pass, index: u32) -> Bucket {
        let of_parts = index < pass.parts;
        // SAFETY: the caller's promise.
        unsafe {
            self.lists.list(pass.number, of_parts).get(if of_parts {
                index
            } else {
                index - pass.parts
            })
        }
    }

    #[inline]
    fn part(&self, pass: Pass, bucket: &Bucket) -> Part {
        let before = u64::from(bucket.part) * self.lists.part_items.divisor();
        Part {
            location: bucket.location,
            start: bucket.start + before,
            len: (bucket.len - before).min(self.lists.part_items.divisor()) as u32,
            digits: Digits::new(bucket.mask, self.table(pass)),
        }
    }

    /// Makes the table from keys that are spread evenly over the entries.
    ///
    /// # Safety
    /// All threads of one block call it, and there are entries.
    #[inline]
    unsafe fn sample(&self, block: SortBlock, pass: Pass, table: DigitTable) {
        let scaled = u64::from(block.thread()) * u64::from(pass.parts + pass.buckets);
        let [index, fraction] =
            [scaled / u64::from(SORT_THREADS), scaled % u64::from(SORT_THREADS)];
        // SAFETY: the caller's promise. Each thread loads from a part of its own.
        unsafe {
            let Part { location, start, len, .. } =
                self.part(pass, &self.entry(pass, index as u32));
            let step = len / MAX_SORT_ITEMS as u32;
            let first = (u64::from(step) * fraction / u64::from(SORT_THREADS)) as u32;
            let tile = TileItems { location, start, len, first, step, count: MAX_SORT_ITEMS };
            table.fit::<F::Output>(block, &self.sorted.keys_of(&self.sorted.keys.load(tile)));
        }
    }

    /// What the phase before has counted for the entry at `index` of the parts, and some of its bucket's bits.
    ///
    /// # Safety
    /// All threads call it.
    #[inline]
    unsafe fn counted(
        &self,
        block: SortBlock,
        counts: PartCounts,
        bucket: &Bucket,
        index: u32,
    ) -> (Digit, [u64; 2]) {
        const { assert!(SORT_THREADS == 2 * DIGITS, "each digit has two threads") };
        let (first, digit) = (index - bucket.part, block.thread() % DIGITS);
        let (end, is_second) = (first + self.lists.parts_of(bucket), block.thread() >= DIGITS);
        // SAFETY: the caller's promise, and the parts of a bucket are neighbours.
        unsafe {
            let (mut bits, mut part) = ([0; 2], first + block.thread());
            while part < end {
                let [set, clear] = counts.bits.skip(part.into()).read().assume_init();
                (bits, part) = ([bits[0] | set, bits[1] | clear], part + SORT_THREADS);
            }
            let own = counts.own(index, digit);
            let (sum, later) = (
                counts.sum(if is_second { index..end } else { first..index }, digit),
                positions().skip(digit),
            );
            if is_second {
                later.write(sum);
            }
            block.sync();
            (Digit { earlier: sum, own, total: sum + later.read().assume_init() }, bits)
        }
    }

    /// The length of the new bucket that begins at the `start` of the caller's digit, or 0 if none does.
    ///
    /// Short buckets share a batch with their neighbours: the most that differ only in the low bits of the digit.
    ///
    /// # Safety
    /// All threads call it.
    #[inline]
    unsafe fn new_len(&self, block: SortBlock, start: u64) -> u64 {
        let (positions, digit) = (positions(), block.thread());
        // SAFETY: the caller's promise.
        let position = |digit: u32| unsafe { positions.skip(digit).read().assume_init() };
        if digit <= DIGITS {
            // SAFETY: each has one writer.
            unsafe { positions.skip(digit).write(start) };
        }
        block.sync();
        if digit >= DIGITS {
            return 0;
        }
        let len =
            |digits: u32| position((digit | (digits - 1)) + 1) - position(digit & !(digits - 1));
        let mut digits = 1;
        while digits < DIGITS && len(2 * digits) < self.lists.tile.divisor() {
            digits *= 2;
        }
        if digit & (digits - 1) == 0 { len(digits) } else { 0 }
    }

    /// # Safety
    /// All threads call it, with an entry of the pass. The plan has room for all buckets that can be made.
    #[inline]
    unsafe fn take(&self, block: SortBlock, pass: Pass, index: u32, only_counts: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            let (bucket, counts) =
                (uniform(block, self.entry(pass, index)), self.counts.of_pass(pass.number));
            let part = self.part(pass, &bucket);
            let (digit, bits) = if index < pass.parts && !only_counts {
                self.counted(block, counts, &bucket, index)
            } else {
                let (own, bits) = self.sorted.count(block, part);
                (Digit { earlier: 0, own, total: own.into() }, bits)
            };
            let (bits @ [set, clear], has_digit) =
                (block.all_reduce(bits, Each(BitOr)), block.thread() < DIGITS);
            if only_counts {
                if has_digit {
                    counts.write(index, block.thread(), digit.own);
                } else if block.thread() == DIGITS {
                    counts.bits.skip(index.into()).write(bits);
                }
                return;
            }

            let differing = uniform(block, set & clear & bucket.mask);
            let remaining = part.digits.remaining::<F::Output>(differing);
            let location = match (bucket.location, remaining) {
                (location, None) => location,
                (Location::Input, Some(0)) | (Location::Scratch, _) => Location::Output,
                _ => Location::Scratch,
            };
            let start =
                block.exclusive_scan(if has_digit { digit.total } else { 0 }, bucket.start, Sum);
            if bucket.part == 0 {
                let (start, len, mask) = match remaining {
                    Some(mask) => (
                        start,
                        self.new_len(block, start),
                        mask & part.digits.open_bits(block.thread() % DIGITS),
                    ),
                    None => {
                        (bucket.start, if block.thread() == 0 { bucket.len } else { 0 }, differing)
                    }
                };
                self.lists.push(
                    Warp::new(),
                    pass.number + 1,
                    Bucket { start, len, mask, part: 0, location },
                );
            }
            if remaining.is_some() {
                let room = (start + digit.earlier, digit.own);
                self.sorted.scatter(block, (part, bucket.start), location, room, self.report);
            }
        }
    }
}

impl<S: Source, F: Transform<S::Item, Output: Number>, V: Values> Kernel for RadixPasses<S, F, V> {
    const MAX_THREADS: u32 = SORT_THREADS;
    const MIN_BLOCKS: u32 = if Sorted::<S, F, V>::ITEMS > 1 { 2 } else { 1 };
    const SHARED_BYTES: u32 = Sorted::<S, F, V>::PARTITION_BYTES;
    const LAYOUT: u64 = Sorted::<S, F, V>::LAYOUT;

    #[inline]
    fn run(&self) {
        // SAFETY: the plan has this shape and the scratch, and all threads take the same branches around collectives.
        // Each pass leaves fewer bits that differ, so the lists are empty by the plan's last.
        unsafe {
            let block = SortBlock::new();
            for step in 0_u32.. {
                let (number, phase) = (step / PHASES, step % PHASES);
                let [parts, buckets] = uniform(
                    block,
                    [true, false].map(|of_parts| self.lists.list(number, of_parts).len()),
                );
                let pass = Pass { number, parts, buckets };
                let jobs = match phase {
                    _ if parts + buckets == 0 => return,
                    SAMPLE => self.table(pass).is_some().into(),
                    COUNT => parts,
                    _ => parts + buckets,
                };
                let work = |index| match self.table(pass) {
                    Some(table) if phase == SAMPLE => self.sample(block, pass, table),
                    _ => self.take(block, pass, index, phase == COUNT),
                };
                // After a panic, the lists and the buffers may hold anything.
                if jobs > 0
                    && !self.lists.phase(number, phase).run(block, (jobs, self.report), work)
                {
                    return;
                }
            }
        }
    }
}
