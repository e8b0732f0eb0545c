//! The correctly rounded sum of ordinary floats, in a few registers.

use super::ExactFloat;
use crate::ops::{Batch, Number, Packet, Reduction};

/// Four terms span about 200 bits.
const TERMS: usize = 4;

/// Terms settle in a few passes. The bound is high so that the loop is not unrolled.
const MAX_PASSES: u32 = 256;

/// A sum as a few `f64` terms, each of which takes the rounding errors of the one before.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Expansion {
    terms: [f64; TERMS],
    /// The sum of the magnitudes that even the last term could not take. It is infinite once an item has been
    /// infinite or NaN, and the last term is then the sum of only such items.
    dropped: f64,
}

/// Knuth's sum of two floats, and its rounding error.
#[inline]
pub(super) fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

impl Expansion {
    /// The sum of the items that are not finite, if there are any.
    #[inline]
    fn special(&self) -> Option<f64> {
        (self.dropped == f64::INFINITY).then_some(self.terms[TERMS - 1])
    }

    #[inline]
    fn add_special(&mut self, value: f64) {
        self.terms[TERMS - 1] = self.special().unwrap_or(0.0) + value;
        self.dropped = f64::INFINITY;
    }

    /// Adds an item or another sum's term, which seldom gets past the first `usual` terms.
    #[inline]
    fn add(&mut self, value: f64, usual: usize, is_item: bool) {
        let mut rest = value;
        for term in &mut self.terms[..usual] {
            (*term, rest) = two_sum(*term, rest);
        }
        if rest == 0.0 {
            return;
        }
        if is_item && !value.is_finite() {
            self.add_special(value);
        } else if self.special().is_none() {
            for term in &mut self.terms[usual..] {
                (*term, rest) = two_sum(*term, rest);
            }
            // An overflow leaves NaN here, and never infinity.
            self.dropped += rest.abs();
        }
    }

    /// The same sum, with each term too small to change the one before, or `None` if it is not finite.
    #[inline]
    fn settled(self) -> Option<[f64; TERMS]> {
        let mut terms = self.terms;
        for _ in 0..MAX_PASSES {
            let before = terms;
            for at in (1..TERMS).rev() {
                (terms[at - 1], terms[at]) = two_sum(terms[at - 1], terms[at]);
            }
            if (0..TERMS).fold(true, |same, at| same & (terms[at] == before[at])) {
                return Some(terms);
            }
            if terms[0].is_nan() {
                break;
            }
        }
        None
    }
}

/// [`ExactSum`](super::ExactSum) at the speed of memory, or an overflow error if that cannot be done.
///
/// It gives up on sums that overflow `f64` on the way, and where bits more than about 200 binary places below
/// the largest could change the result.
#[derive(Clone, Copy, Debug, Default)]
pub struct QuickExactSum;

impl<T: ExactFloat> Reduction<T> for QuickExactSum {
    type Acc = Expansion;
    type Output = T;

    const COMMUTATIVE: bool = true;
    const EXACT: bool = true;

    #[inline]
    fn map(&self, item: T, _: u64) -> Expansion {
        let mut sum = Expansion { terms: [item.cast(), 0.0, 0.0, 0.0], dropped: 0.0 };
        if !item.is_finite() {
            sum.add_special(item.cast());
        }
        sum
    }

    #[inline]
    fn combine(&self, mut a: Expansion, b: Expansion) -> Expansion {
        match (a.special(), b.special()) {
            (_, Some(special)) => a.add_special(special),
            (Some(_), None) => {}
            (None, None) => {
                b.terms.iter().for_each(|&term| a.add(term, 2, false));
                a.dropped += b.dropped;
            }
        }
        a
    }

    #[inline]
    fn finish(&self, sum: Expansion) -> T {
        match sum.special() {
            Some(f64::INFINITY) => return T::TOP,
            Some(f64::NEG_INFINITY) => return T::BOTTOM,
            Some(_) => return T::nan(),
            None => {}
        }
        let [first, second, third, _] = sum.settled().unwrap_or_default();
        if size_of::<T>() == 4 {
            // An odd last bit stands for the rest, so that rounding to `f32` is as if done once.
            let toward = if second > 0.0 { first.next_up() } else { first.next_down() };
            let odd =
                if second != 0.0 && first.to_bits().is_multiple_of(2) { toward } else { first };
            return T::with_bits((odd as f32 + 0.0).bits());
        }
        // `first` is the nearest to the first two terms. If those are a tie, the third breaks it.
        let beyond = first + 2.0 * second;
        let breaks_tie =
            third != 0.0 && (third > 0.0) == (second > 0.0) && beyond - first == 2.0 * second;
        T::with_bits((if breaks_tie { beyond } else { first } + 0.0).bits())
    }

    #[inline]
    fn empty(&self) -> Option<Expansion> {
        Some(Expansion::default())
    }

    #[inline]
    fn overflows(&self, sum: &Expansion) -> bool {
        if sum.special().is_some() {
            return false;
        }
        let Some([first, second, ..]) = sum.settled() else { return true };
        // The result is certain if both ends of an interval around it round alike. `dropped` was itself
        // rounded, so twice it bounds what is missing. A settled term is at most `little` times the one
        // before it, which bounds the terms that are not looked at.
        let (doubt, little) = (2.0 * sum.dropped, 4.0 * f64::EPSILON);
        let is_certain = if size_of::<T>() == 4 {
            let radius = first.abs() * little + doubt;
            (first - radius) as f32 == (first + radius) as f32
        } else {
            let radius = second.abs() * (1.0 + little) + doubt;
            first - radius == first + radius
        };
        sum.dropped != 0.0 && !is_certain
    }

    #[inline]
    fn push(&self, mut sum: Expansion, item: T, _: u64) -> Expansion {
        sum.add(item.cast(), size_of::<T>() / 4, true);
        sum
    }

    #[inline]
    fn fold<P: Packet<T>>(&self, acc: Option<Expansion>, batch: &Batch<P>) -> Expansion {
        let mut sum = acc.unwrap_or_default();
        batch
            .for_each(|packet| (0..P::LEN).for_each(|at| sum = self.push(sum, packet.item(at), 0)));
        sum
    }
}
