//! How many items of each part of a bucket have each digit.

use super::DIGITS;
use crate::arch::{self, AtomicOp, Space};
use crate::memory::GlobalPtr;
use crate::tuning::COUNT_ROWS_IN_FLIGHT;
use crate::unroll::array_of;
use core::ops::Range;

/// The parts whose counts are also added up as one. Their sum fits 32 bits.
const GROUP: u32 = 32;

/// A row of counts for each entry of a pass's list of parts.
///
/// Each block adds up the rows that it needs, so no scan comes between counting and moving. The sums of groups keep
/// those rows few.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PartCounts {
    pub parts: GlobalPtr<[u32; DIGITS as usize]>,
    /// Those of the first pass, and then of each later one. They start as 0.
    pub groups: GlobalPtr<[u32; DIGITS as usize]>,
    /// For each part, the bits that are set in some key, and those that are clear in some.
    pub bits: GlobalPtr<[u64; 2]>,
    /// The size of one pass's groups.
    pub pass_bytes: u64,
}

impl PartCounts {
    /// The most items in a part.
    pub const MAX_PART_ITEMS: u32 = u32::MAX / GROUP;

    /// The size of the groups of so many parts.
    pub fn group_bytes(parts: u64) -> u64 {
        parts.div_ceil(GROUP.into()) * u64::from(4 * DIGITS)
    }

    #[inline]
    pub(super) fn of_pass(self, pass: u32) -> Self {
        Self { groups: self.groups.field(u64::from(pass) * self.pass_bytes), ..self }
    }

    #[inline]
    fn cell(rows: GlobalPtr<[u32; DIGITS as usize]>, row: u32, digit: u32) -> GlobalPtr<u32> {
        rows.skip(row.into()).field::<u32>(0).skip(digit.into())
    }

    /// # Safety
    /// The part exists, and one thread writes each of its digits.
    #[inline]
    pub(super) unsafe fn write(&self, part: u32, digit: u32, count: u32) {
        // SAFETY: the caller's promise.
        unsafe {
            Self::cell(self.parts, part, digit).write(count);
            arch::atomic::<u32>(
                Space::Global,
                AtomicOp::Add,
                Self::cell(self.groups, part / GROUP, digit).address(),
                count.into(),
            );
        }
    }

    /// # Safety
    /// An earlier phase has written that part.
    #[inline]
    pub(super) unsafe fn own(&self, part: u32, digit: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { Self::cell(self.parts, part, digit).read().assume_init() }
    }

    /// # Safety
    /// An earlier phase has written those parts.
    #[inline]
    pub(super) unsafe fn sum(&self, Range { start, end }: Range<u32>, digit: u32) -> u64 {
        let head_end = end.min(start.next_multiple_of(GROUP));
        let tail_start = head_end.max(end / GROUP * GROUP);
        // The rows to add are those of the head, then of the tail, then of the groups between.
        let (head, singles) = (head_end - start, head_end - start + end - tail_start);
        let (rows, mut first, mut sum) = (singles + (tail_start - head_end) / GROUP, 0, 0);
        while first < rows {
            let counts: [u32; COUNT_ROWS_IN_FLIGHT] = array_of(|nth| {
                let cell = match first + nth as u32 {
                    row if row < head => Self::cell(self.parts, start + row, digit),
                    row if row < singles => Self::cell(self.parts, tail_start + row - head, digit),
                    row => Self::cell(self.groups, head_end / GROUP + row - singles, digit),
                };
                // SAFETY: the caller's promise. What is not read comes out as 0.
                unsafe { arch::read_if(first + (nth as u32) < rows, cell.address()).assume_init() }
            });
            for nth in 0..COUNT_ROWS_IN_FLIGHT {
                sum += u64::from(counts[nth]);
            }
            first += COUNT_ROWS_IN_FLIGHT as u32;
        }
        sum
    }
}
