//! Random items that expose mistakes of order, index and edge.

use fastrand::Rng;
use warpfold::num_traits::AsPrimitive;
use warpfold::{Element, bf16, f16};

/// An item type, with conversions that owe nothing to the code under test.
pub trait Sample: Element + PartialEq {
    /// Any value at all.
    fn any(rng: &mut Rng) -> Self;
    /// The values at the edges of the type.
    fn edges() -> Vec<Self>;
    fn of(value: i32) -> Self;
    fn to_f64(self) -> f64;
    fn to_i128(self) -> i128;
}

macro_rules! samples {
    ($($t:ty: $any:expr, $edges:expr;)+) => {$(
        impl Sample for $t {
            fn any(rng: &mut Rng) -> Self {
                $any(rng.u64(..))
            }
            fn edges() -> Vec<Self> {
                $edges.to_vec()
            }
            fn of(value: i32) -> Self {
                value.as_()
            }
            fn to_f64(self) -> f64 {
                self.as_()
            }
            fn to_i128(self) -> i128 {
                let wide: f64 = self.as_();
                if wide < 0.0 { AsPrimitive::<i64>::as_(self).into() } else { AsPrimitive::<u64>::as_(self).into() }
            }
        }
    )+};
    (integers $($t:ty),+) => {
        samples!($($t: |bits| bits as $t, [<$t>::MIN, <$t>::MIN + 1, 0, 1, !0, <$t>::MAX - 1, <$t>::MAX];)+);
    };
    (floats $($t:ty),+) => {
        samples!($($t: |bits| <$t>::from_bits(bits as _), [
            <$t>::NEG_INFINITY, <$t>::MIN, -<$t>::from_bits(1), -<$t>::from_bits(0), <$t>::from_bits(0),
            <$t>::from_bits(1), <$t>::MAX, <$t>::INFINITY, <$t>::NAN, -<$t>::NAN,
        ];)+);
    };
}

samples!(integers u8, u16, u32, u64, i8, i16, i32, i64);
samples!(floats f16, bf16, f32, f64);

impl Sample for bool {
    fn any(rng: &mut Rng) -> Self {
        rng.bool()
    }
    fn edges() -> Vec<Self> {
        vec![false, true]
    }
    fn of(value: i32) -> Self {
        value % 2 != 0
    }
    fn to_f64(self) -> f64 {
        u8::from(self).into()
    }
    fn to_i128(self) -> i128 {
        self.into()
    }
}

/// Items for comparing: one of several mixes, from all different to all equal with rare outliers.
pub fn awkward<T: Sample>(rng: &mut Rng, len: usize) -> Vec<T> {
    let edges = T::edges();
    let edge = |rng: &mut Rng| edges[rng.usize(..edges.len())];
    let (mix, usual, other, rarity) = (rng.u8(..5), edge(rng), edge(rng), 1 << rng.u32(1..15));
    let number =
        |rng: &mut Rng| Some(T::any(rng)).filter(|x| !x.to_f64().is_nan()).unwrap_or(T::of(3));
    let item = |index: usize| match mix {
        _ if mix < 4 && rng.u32(..rarity) == 0 => edge(rng),
        0 => number(rng),
        1 => usual,
        2 => T::of((index / 7 % 30_000) as i32),
        3 => T::of(rng.i32(-2..3)),
        _ => {
            if rng.bool() {
                usual
            } else {
                other
            }
        }
    };
    (0..len).map(item).collect()
}

/// Items for adding: small whole numbers around zero, whose float sums are exact in any order.
pub fn small<T: Sample>(rng: &mut Rng, len: usize) -> Vec<T> {
    let low = if T::IS_SIGNED { -100 } else { 0 };
    (0..len).map(|_| T::of(rng.i32(low..=100))).collect()
}
