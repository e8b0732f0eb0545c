//! Norms that overflow or underflow only if their result does.

use crate::ops::{
    BinaryOp, CastTo, Finish, Map, Max, Number, Reduction, Summand, Total, Transform, sqrt,
};
use half::{bf16, f16};

/// A [`Number`] and the type that holds its magnitude: unsigned, so that `-128_i8` has one.
pub trait Magnitude: Number {
    /// That type.
    type Unsigned: Summand;

    /// The absolute value.
    fn magnitude(self) -> Self::Unsigned;
}

macro_rules! magnitudes {
    ($($($t:ty => $unsigned:ty),+: |$x:ident| $magnitude:expr;)+) => {$($(
        impl Magnitude for $t {
            type Unsigned = $unsigned;

            #[inline]
            fn magnitude(self) -> $unsigned {
                let $x = self;
                $magnitude
            }
        }
    )+)+};
}

magnitudes! {
    bool => bool, u8 => u8, u16 => u16, u32 => u32, u64 => u64: |x| x;
    i8 => u8, i16 => u16, i32 => u32, i64 => u64: |x| x.unsigned_abs();
    f16 => f16, bf16 => bf16: |x| Self::from_bits(x.to_bits() & 0x7fff);
    f32 => f32, f64 => f64: |x| x.abs();
}

/// Takes each item's [`Magnitude`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Abs;

impl<T: Magnitude> Transform<T> for Abs {
    type Output = T::Unsigned;

    #[inline]
    fn transform(&self, item: T, _: u64) -> T::Unsigned {
        item.magnitude()
    }
}

/// The type of [`L1_NORM`].
pub type L1Norm = Map<Abs, Total>;

/// The sum of the magnitudes, in the type of their [`Total`].
pub const L1_NORM: L1Norm = Map(Abs, Total);

/// The type of [`MAX_ABS`].
pub type MaxAbs = Finish<Map<Abs, Max>, AtLeastZero>;

/// The largest magnitude, or 0 for no items.
pub const MAX_ABS: MaxAbs = Finish(Map(Abs, Max), AtLeastZero);

/// Turns the maximum of no floats, which is negative infinity, into a norm.
#[derive(Clone, Copy, Debug, Default)]
pub struct AtLeastZero;

impl<T: Number> Transform<T> for AtLeastZero {
    type Output = T;

    #[inline]
    fn transform(&self, value: T, _: u64) -> T {
        Max.apply(value, T::ZERO)
    }
}

/// The square root of the sum of the squares, in `f64`.
#[derive(Clone, Copy, Debug, Default)]
pub struct L2Norm;

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Between these, 2^64 squares can be added in `f64` without leaving its normal range.
const SMALL: f64 = power_of_two(-479);
const LARGE: f64 = power_of_two(479);

/// Items outside them are brought inside by this factor.
const SCALE: f64 = power_of_two(600);

/// Blue's method: small, medium and large items have a sum each. Only `f64` items need the outer two.
impl<T: CastTo<f64>> Reduction<T> for L2Norm {
    type Acc = [f64; 3];
    type Output = f64;

    const COMMUTATIVE: bool = true;

    #[inline]
    fn map(&self, item: T, _: u64) -> [f64; 3] {
        let (size, wide) = (item.cast().abs(), T::IS_FLOAT && size_of::<T>() == 8);
        let (small, large) = (wide && size < SMALL, wide && size > LARGE);
        let scaled = size
            * if small {
                SCALE
            } else if large {
                1.0 / SCALE
            } else {
                1.0
            };
        // Adding a negative zero changes nothing, so the compiler drops the sums that a type never uses.
        let square_if = |here| if here { scaled * scaled } else { -0.0 };
        [square_if(small), square_if(!small && !large), square_if(large)]
    }

    #[inline]
    fn combine(&self, a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
        [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
    }

    #[inline]
    fn finish(&self, [small, medium, large]: [f64; 3]) -> f64 {
        let (squares, scale) = match (small > 0.0 && medium < SMALL, large > 0.0) {
            (_, true) => (large + medium / SCALE / SCALE, SCALE),
            (true, _) => (small + medium * SCALE * SCALE, 1.0 / SCALE),
            // Zeros count as small, which may leave this sum at its negative zero.
            _ => (medium.abs(), 1.0),
        };
        sqrt(squares) * scale
    }

    #[inline]
    fn empty(&self) -> Option<[f64; 3]> {
        Some([-0.0, 0.0, -0.0])
    }
}
