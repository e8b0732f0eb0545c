//! What a pass partitions by: 8 bits of each key, or for floats a table.
//!
//! The top bits of floats are a sign and an exponent, of which real data has few. So their first pass goes by a table
//! that is made from a sample. A *cell* is the keys with one sign and exponent. A common cell gets a digit for each
//! value of some more bits, and neighbouring rare cells share one.

use super::items::{PerItem, SortBlock, TileItems, fetch_add, shared, uniform};
use super::{DIGIT_BITS, DIGITS};
use crate::arch;
use crate::memory::GlobalPtr;
use crate::ops::Number;
use crate::tile::Group;
use crate::tuning::{MAX_SORT_ITEMS, SORT_THREADS};

/// The bits of an entry of the table that hold a shift.
const SHIFT_BITS: u32 = 5;

/// A cell is rare if it has less than this share of a digit's items.
const RARE: u32 = 16;

/// For each digit, how many low bits of its keys may differ. Then for each cell, a shift of the key's top word, and
/// above that what to add to the result.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct DigitTable(pub GlobalPtr<u32>);

impl DigitTable {
    /// The bits of a `K` that say its cell, or 0 if it takes no table.
    pub const fn cell_bits<K: Number>() -> u32 {
        match (K::IS_FLOAT, size_of::<K>()) {
            (true, 4) => 9,
            (true, 8) => 12,
            _ => 0,
        }
    }

    /// The words of a table.
    pub const fn words<K: Number>() -> u64 {
        DIGITS as u64 + (1 << Self::cell_bits::<K>())
    }

    #[inline]
    fn top_word<Bits: Number>(key: Bits) -> u32 {
        (key.bits() >> (8 * size_of::<Bits>() - 32)) as u32
    }

    #[inline]
    fn cell<K: Number>(key: K::Bits) -> u32 {
        Self::top_word(key).unbounded_shr(u32::BITS - Self::cell_bits::<K>())
    }

    #[inline]
    fn entry(self, cell: u32) -> GlobalPtr<u32> {
        self.0.skip(DIGITS.into()).skip(cell.into())
    }

    /// Writes it, from a tile of samples.
    ///
    /// # Safety
    /// All threads of one block call it. Nothing else uses the table, or the shared memory after the next barrier,
    /// which has 4 bytes for each cell.
    #[inline]
    pub(super) unsafe fn fit<K: Number>(self, block: SortBlock, samples: &PerItem<K::Bits>) {
        let (cells, low_bits) = (1 << Self::cell_bits::<K>(), u32::BITS - Self::cell_bits::<K>());
        let (counts, first) = (shared::<u32>(0), block.thread() * (cells / SORT_THREADS));
        let own = first..first + arch::pin(cells / SORT_THREADS);
        // SAFETY: the caller's promise. The digits that are given out add up to at most all.
        unsafe {
            block.sync();
            own.clone().for_each(|cell| counts.skip(cell).write(0));
            block.sync();
            for nth in 0..MAX_SORT_ITEMS {
                fetch_add(counts.skip(Self::cell::<K>(samples[nth])), 1);
            }
            block.sync();

            // If a digit has up to `most` samples: the further bits that a common cell takes, and its new digits.
            let split = |cell: u32, most: u32| {
                arch::keep_rolled();
                let count = |cell: u32| counts.skip(cell).read().assume_init();
                let is_common = |cell| count(cell) * RARE >= most;
                if !is_common(cell) {
                    return (
                        None,
                        u32::from(cell.is_multiple_of(cells / 2) || is_common(cell - 1)),
                    );
                }
                let bits = u32::BITS - ((count(cell) - 1) / most.max(1)).leading_zeros();
                (Some(bits), 1 << bits)
            };
            // Rounding up to powers of two wastes about a third of the digits.
            let mut most = SORT_THREADS * MAX_SORT_ITEMS as u32 * 4 / 3 / DIGITS;
            let mut digit = loop {
                let (before, all) =
                    block.prefix_sum(own.clone().map(|cell| split(cell, most).1).sum());
                if uniform(block, all) <= DIGITS {
                    break before;
                }
                most += most / 8;
            };
            for cell in own {
                let (bits, new) = split(cell, most);
                let shift = low_bits - bits.unwrap_or(0);
                let first_digit = if bits.is_some() { digit } else { digit + new - 1 };
                let bias = first_digit.wrapping_sub(cell << bits.unwrap_or(0));
                self.entry(cell).write(bias << SHIFT_BITS | shift);
                let differing = 8 * size_of::<K>() as u32 - bits.map_or(1, |_| u32::BITS - shift);
                (digit..digit + new).for_each(|digit| self.0.skip(digit.into()).write(differing));
                digit += new;
            }
        }
    }
}

/// The digits of one bucket.
#[derive(Clone, Copy)]
pub struct Digits {
    /// Their lowest bit, if there is no table.
    shift: u32,
    table: Option<DigitTable>,
}

impl Digits {
    /// With no table, they take in the highest bit of `mask`.
    #[inline]
    pub(super) fn new(mask: u64, table: Option<DigitTable>) -> Self {
        Self { shift: (u64::BITS - mask.leading_zeros()).saturating_sub(DIGIT_BITS), table }
    }

    /// The digit of each key, or [`DIGITS`] past the tile's end.
    ///
    /// # Safety
    /// Any table has been written.
    #[inline]
    pub(super) unsafe fn of<K: Number>(
        self,
        tile: TileItems,
        keys: &PerItem<K::Bits>,
    ) -> PerItem<u32> {
        let mut digits = [0; MAX_SORT_ITEMS];
        match self.table {
            Some(table) => (0..tile.count).for_each(|nth| {
                // SAFETY: the caller's promise.
                let entry =
                    unsafe { table.entry(DigitTable::cell::<K>(keys[nth])).read().assume_init() };
                digits[nth] = DigitTable::top_word(keys[nth])
                    .wrapping_shr(entry)
                    .wrapping_add(entry >> SHIFT_BITS);
            }),
            None => (0..tile.count).for_each(|nth| {
                let shift = self.shift % (8 * size_of::<K::Bits>() as u32);
                digits[nth] = (keys[nth].bits() >> shift) as u32;
            }),
        }
        (0..tile.count).for_each(|nth| digits[nth] %= DIGITS);
        if tile.len < SORT_THREADS * tile.count as u32 {
            for nth in 0..tile.count {
                digits[nth] = arch::pin(if tile.has(nth) { digits[nth] } else { DIGITS });
            }
        }
        digits
    }

    /// If keys differ in these bits, those in which the keys of one digit still may. It is `None` if there is no point
    /// in moving them.
    #[inline]
    pub(super) fn remaining<K: Number>(self, differing: u64) -> Option<u64> {
        let (shift, kept) = match self.table {
            Some(_) => (8 * size_of::<K>() as u32 - DigitTable::cell_bits::<K>(), u64::MAX),
            None => (self.shift, !(u64::MAX << self.shift)),
        };
        (differing.unbounded_shr(shift) != 0).then_some(differing & kept)
    }

    /// The bits that a table leaves open for a digit that has keys.
    ///
    /// # Safety
    /// As for [`of`](Self::of), and the digit is below [`DIGITS`].
    #[inline]
    pub(super) unsafe fn open_bits(self, digit: u32) -> u64 {
        // SAFETY: the caller's promise.
        let bits = |table: DigitTable| unsafe { table.0.skip(digit.into()).read().assume_init() };
        !u64::MAX.unbounded_shl(self.table.map_or(u64::BITS, bits))
    }
}
