//! Which bin a number is in. The comparisons with the edges are exact for every type.

use crate::ops::{CastTo, Number};
use crate::summary::Pixel;

/// An item that a histogram takes: a number, a pixel, or one of those with a mask that selects it unless it is zero.
pub trait Sample: crate::Plain {
    /// One channel's type.
    type Channel: CastTo<f64>;

    /// How many channels it has.
    const CHANNELS: usize;

    /// The value of a channel, if the item is selected.
    #[doc(hidden)]
    fn channel(self, nth: usize) -> Option<Self::Channel>;
}

impl<T: CastTo<f64>> Sample for T {
    type Channel = T;

    const CHANNELS: usize = 1;

    #[inline]
    fn channel(self, _: usize) -> Option<T> {
        Some(self)
    }
}

impl<T: CastTo<f64>, const N: usize> Sample for [T; N] {
    type Channel = T;

    const CHANNELS: usize = N;

    #[inline]
    fn channel(self, nth: usize) -> Option<T> {
        Some(self[nth])
    }
}

impl<P: Sample + Pixel, M: Number> Sample for (P, M) {
    type Channel = <P as Sample>::Channel;

    const CHANNELS: usize = P::CHANNELS;

    #[inline]
    fn channel(self, nth: usize) -> Option<Self::Channel> {
        self.0.channel(nth).filter(|_| self.1 != M::ZERO)
    }
}

/// How `bins` bins lie. Each has its lower edge, and the last its upper one too.
#[derive(Clone, Copy, Debug)]
#[repr(C, u32)]
pub enum Binning {
    Even(EvenBins),
    /// The address of an `f64` for each edge.
    Edges(u64),
    /// Bin `n` has the integer `n`.
    Integers,
}

/// Edge `n` is `n * step + low`, as NumPy has it, but for the last.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EvenBins {
    pub low: f64,
    pub high: f64,
    pub step: f64,
    /// About `1 / step`.
    pub scale: f64,
}

/// Adding it rounds a small number to an integer, and leaves that in the low word. Conversions are slower.
pub(super) const ROUNDING: f64 = (3_u64 << 51) as f64;

/// The largest `f64` that is not above a number, and whether the two are equal.
#[inline]
pub(super) fn rounded_down<T: CastTo<f64>>(number: T) -> (f64, bool) {
    if T::IS_FLOAT || size_of::<T>() < 8 {
        return (number.cast(), true);
    }
    // Both parts convert exactly, and so does the error of their sum.
    let (high, low): (f64, f64) =
        (T::with_bits(number.bits() & !0x7ff).cast(), (number.bits() as u32 & 0x7ff).into());
    let sum = high + low;
    let error = low - (sum - high);
    (if error < 0.0 { sum.next_down() } else { sum }, error == 0.0)
}

/// Whether a number that was [`rounded_down`] lies between two edges, or on one.
#[inline]
pub(super) fn is_within((x, is_exact): (f64, bool), low: f64, high: f64) -> bool {
    (low <= x) & ((x < high) | ((x == high) & is_exact))
}

/// The bin of [`Binning::Integers`], and whether there is one.
#[inline]
pub(super) fn integer_bin<T: Number>(bins: u32, number: T) -> (u32, bool) {
    (number.bits() as u32, number.bits() < bins.into())
}

impl EvenBins {
    /// A bin, and whether the number is in it.
    #[inline]
    pub(super) fn bin<T: CastTo<f64>>(self, bins: u32, number: T) -> (u32, bool) {
        let (Self { low, high, step, scale }, rounded @ (x, _)) = (self, rounded_down(number));
        // The nearest edge is one of the two of the number's bin, even after rounding.
        let shifted = (x - low) * scale + ROUNDING;
        let (nearest, edge) = (shifted.to_bits() as u32, (shifted - ROUNDING) * step + low);
        (nearest.wrapping_sub((x < edge).into()).min(bins - 1), is_within(rounded, low, high))
    }
}
