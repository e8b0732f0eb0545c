//! Predicates: tests of one item, or of a pair.

use super::{Number, Packet};
use crate::{Plain, arch};

/// A test of one item. For zipped inputs and for neighbouring keys, the item is a pair.
pub trait Predicate<T: Plain>: Plain {
    /// Whether `item` passes.
    fn test(&self, item: T) -> bool;

    /// How many items of one load pass. Override it where packed instructions are faster.
    #[inline]
    fn count<P: Packet<T>>(&self, packet: P) -> u32 {
        count_each(self, packet)
    }
}

#[inline]
fn count_each<T: Plain>(predicate: &impl Predicate<T>, packet: impl Packet<T>) -> u32 {
    let one = |item| u32::from(predicate.test(item));
    packet.fold(|item, _| one(item), |count, item, _| count + one(item))
}

/// Whether the two of a pair are equal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Equality;

/// Whether the two of a pair differ. NaN differs from everything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inequality;

/// The opposite of an equality test.
#[derive(Clone, Copy, Debug, Default)]
pub struct InequalityWrapper<Op>(pub Op);

impl<T: Plain + PartialEq> Predicate<(T, T)> for Equality {
    #[inline]
    fn test(&self, (a, b): (T, T)) -> bool {
        a == b
    }
}

impl<T: Plain + PartialEq> Predicate<(T, T)> for Inequality {
    #[inline]
    fn test(&self, (a, b): (T, T)) -> bool {
        a != b
    }
}

impl<T: Plain, Op: Predicate<T>> Predicate<T> for InequalityWrapper<Op> {
    #[inline]
    fn test(&self, item: T) -> bool {
        !self.0.test(item)
    }
}

/// Whether a vector item equals this one in every lane. NaN equals nothing.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct EqualTo<T>(pub T);

impl<T: Number, const N: usize> Predicate<[T; N]> for EqualTo<[T; N]> {
    #[inline]
    fn test(&self, item: [T; N]) -> bool {
        if T::IS_FLOAT || size_of::<T>() >= 4 || !size_of::<Self>().is_multiple_of(4) {
            return (0..N)
                .fold(true, |all, lane| all & (item[lane].widen() == self.0[lane].widen()));
        }
        let word = |lanes: &[T; N], index: usize| -> u32 {
            bytemuck::pod_read_unaligned(&bytemuck::cast_slice(lanes)[4 * index..][..4])
        };
        (0..size_of::<Self>() / 4)
            .fold(0, |differs, index| differs | word(&item, index) ^ word(&self.0, index))
            == 0
    }
}

/// A comparison with a fixed value, with the meaning of Rust's operators: only `not_equal` passes NaN.
///
/// ```
/// # use warpfold_kernels as warpfold;
/// use warpfold::ops::{Compare, Predicate};
///
/// assert!(Compare::greater(0.5).test(0.75));
/// assert!(!Compare::between(1, 3).test(4));
/// ```
// Every comparison is a closed range or its complement, so one kernel serves them all.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Compare<T> {
    low: T,
    high: T,
    outside: bool,
}

impl<T: Number> Compare<T> {
    /// `low <= item && item <= high`.
    pub fn between(low: T, high: T) -> Self {
        Self { low, high, outside: false }
    }

    /// `item == value`.
    pub fn equal(value: T) -> Self {
        Self::between(value, value)
    }

    /// `item != value`.
    pub fn not_equal(value: T) -> Self {
        Self { outside: true, ..Self::equal(value) }
    }

    /// `item != 0`, which NaN passes and `-0.0` does not.
    pub fn nonzero() -> Self {
        Self::not_equal(T::ZERO)
    }

    /// `item <= value`.
    pub fn less_equal(value: T) -> Self {
        Self::between(T::BOTTOM, value)
    }

    /// `item >= value`.
    pub fn greater_equal(value: T) -> Self {
        Self::between(value, T::TOP)
    }

    /// `item < value`.
    pub fn less(value: T) -> Self {
        if value > T::BOTTOM { Self::less_equal(neighbour(value, -1)) } else { Self::nothing() }
    }

    /// `item > value`.
    pub fn greater(value: T) -> Self {
        if value < T::TOP { Self::greater_equal(neighbour(value, 1)) } else { Self::nothing() }
    }

    fn nothing() -> Self {
        Self::between(T::TOP, T::BOTTOM)
    }

    /// How many bytes of `word` lie outside the range, times 128, added to `total`.
    ///
    /// `x < low` and `x > high` are the carries out of `!x + low` and `x + !high`. The low seven bits
    /// of each byte are added apart, so that no carry crosses into the next byte.
    #[inline]
    fn add_outside_bytes(&self, total: u32, word: u32) -> u32 {
        const TOPS: u32 = 0x8080_8080;
        let bias = if T::IS_SIGNED { TOPS } else { 0 };
        let spread = |limit: T| (u32::from(limit.bits() as u8) * 0x0101_0101) ^ bias;
        let majority = |a: u32, b: u32, c: u32| (a & b) | (c & (a | b));
        let (x, low, not_high) = (word ^ bias, spread(self.low), !spread(self.high));
        let below = majority(!x, low, (low & !TOPS) + !TOPS - (word & !TOPS));
        let above = majority(x, not_high, (word & !TOPS) + (not_high & !TOPS));
        arch::add_bytes::<false>(total, (below | above) & TOPS)
    }
}

/// The nearest value below or above that compares unequal, so both zeros are stepped over.
fn neighbour<T: Number>(value: T, step: i64) -> T {
    let next = |value: T| T::with_key(value.key().wrapping_add_signed(step));
    if next(value) == value { next(next(value)) } else { next(value) }
}

impl<T: Number> Predicate<T> for Compare<T> {
    #[inline]
    fn test(&self, item: T) -> bool {
        ((self.low.widen() <= item.widen()) & (item.widen() <= self.high.widen())) != self.outside
    }

    #[inline]
    fn count<P: Packet<T>>(&self, packet: P) -> u32 {
        let inside = if size_of::<T>() == 1 && P::WORDS > 0 {
            P::LEN as u32
                - packet.fold_words(0, |total, word| self.add_outside_bytes(total, word)) / 128
        } else {
            count_each(&Self { outside: false, ..*self }, packet)
        };
        if self.outside { P::LEN as u32 - inside } else { inside }
    }
}
