//! Conversion between item types.

use super::{Number, Transform};
use core::marker::PhantomData;
use half::{bf16, f16};
use num_traits::AsPrimitive;

/// Converts to `B` as Rust's `as` does: integers wrap, floats saturate, and NaN becomes 0.
///
/// ```
/// # use warpfold_kernels as warpfold;
/// use warpfold::ops::Cast;
///
/// assert_eq!(Cast::<u8>::new().apply(300_i32), 44);
/// assert_eq!(Cast::<u8>::new().apply(300.7_f32), 255);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Cast<B>(PhantomData<B>);

impl<B> Cast<B> {
    /// The functor.
    pub const fn new() -> Self {
        Self(PhantomData)
    }

    /// Converts one value.
    #[inline]
    pub fn apply<A: CastTo<B>>(&self, value: A) -> B {
        value.cast()
    }
}

impl<A: CastTo<B>, B: Number> Transform<A> for Cast<B> {
    type Output = B;

    #[inline]
    fn transform(&self, item: A, _: u64) -> B {
        item.cast()
    }
}

/// A [`Number`] that [`Cast`] can turn into a `B`.
pub trait CastTo<B>: Number {
    /// `self as B`.
    fn cast(self) -> B;
}

/// Rounds to an `f32` with an odd last bit when inexact, so that rounding again to 16 bits gives
/// what one rounding would.
#[inline]
fn round_to_odd<T: Number + AsPrimitive<f32>>(value: T) -> f32
where
    f32: AsPrimitive<T>,
{
    let rounded: f32 = value.as_();
    match rounded.as_() {
        _ if rounded.to_bits() % 2 == 1 => rounded,
        back if back < value => rounded.next_up(),
        back if back > value => rounded.next_down(),
        _ => rounded,
    }
}

macro_rules! casts {
    ($($from:ty => |$x:ident| $primitive:expr;)+) => {$(
        casts!(@each $from, |$x| $primitive.as_(), u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
        casts!(@each $from, |$x| Number::narrow(round_to_odd($primitive)), f16, bf16);
    )+};
    (@each $from:ty, |$x:ident| $cast:expr, $($to:ty),+) => {$(
        impl CastTo<$to> for $from {
            #[inline]
            fn cast(self) -> $to {
                let $x = self;
                $cast
            }
        }
    )+};
    ($($from:ty),+) => { casts!($($from => |x| Number::widen(x);)+); };
}

casts!(bool => |x| u8::from(x););
casts!(u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64);
