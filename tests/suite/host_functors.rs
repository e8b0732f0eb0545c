//! Functors and limits in ordinary host code.

use crate::common::*;
use warpfold::limits::{FloatLimits, Limits};

#[test]
fn limits_are_the_standard_ones() {
    assert_eq!((bool::LOWEST, bool::HIGHEST, bool::IS_SIGNED), (false, true, false));
    assert_eq!((u16::LOWEST, u16::HIGHEST, u16::IS_SIGNED), (0, 65_535, false));
    assert_eq!((i8::LOWEST, i8::HIGHEST, i8::IS_SIGNED), (-128, 127, true));
    fn of<T: FloatLimits + Sample>() -> [f64; 5] {
        [T::LOWEST, T::HIGHEST, T::SMALLEST_POSITIVE_NORMAL, T::EPSILON, T::INFINITY].map(T::to_f64)
    }
    let expected = |digits: i32, exponent: i32| {
        let epsilon = 2_f64.powi(1 - digits);
        let highest = (2.0 - epsilon) * 2_f64.powi(exponent);
        [-highest, highest, 2_f64.powi(1 - exponent), epsilon, f64::INFINITY]
    };
    assert_eq!(of::<f16>(), expected(11, 15));
    assert_eq!(of::<bf16>(), expected(8, 127));
    assert_eq!(of::<f32>(), expected(24, 127));
    assert_eq!(of::<f64>(), expected(53, 1023));
}

#[test]
fn equality_and_its_opposites() {
    for (pair, equal) in [
        ((1.0, 1.0), true),
        ((0.0, -0.0), true),
        ((1.0, 2.0), false),
        ((f32::NAN, f32::NAN), false),
    ] {
        assert_eq!(Equality.test(pair), equal);
        assert_eq!(Inequality.test(pair), !equal);
        assert_eq!(InequalityWrapper(Equality).test(pair), !equal);
    }
}

#[test]
fn casts_are_rusts_as() {
    assert_eq!(Cast::<i8>::new().apply(200_u8), -56);
    assert_eq!(Cast::<u32>::new().apply(-1.5_f32), 0);
    assert_eq!(Cast::<i32>::new().apply(f16::INFINITY), i32::MAX);
    assert_eq!(Cast::<i64>::new().apply(f64::NAN), 0);
    assert_eq!(Cast::<f32>::new().apply(true), 1.0);
}

#[test]
fn casts_to_half_floats_round_once() {
    // Each lies just past a tie that rounding to f32 first would land on.
    assert_eq!(
        Cast::<f16>::new().apply(1.0 + 2_f64.powi(-11) + 2_f64.powi(-40)).to_f64(),
        1.0 + 2_f64.powi(-10)
    );
    assert_eq!(
        Cast::<bf16>::new().apply((1_u64 << 40) + (1 << 32) + 1).to_f64(),
        2_f64.powi(40) + 2_f64.powi(33)
    );
    assert_eq!(Cast::<f16>::new().apply(1.0 + 2_f64.powi(-11)), f16::ONE);
    assert_eq!(Cast::<f16>::new().apply(-1e300), f16::NEG_INFINITY);
    assert_same(Cast::<bf16>::new().apply(-1e-300), bf16::NEG_ZERO);
}

#[test]
fn arg_operators_prefer_the_smaller_offset_in_either_order() {
    let at = |value: f32, offset: u32| ItemOffsetPair { value, offset };
    for (winner, loser) in [
        (at(0.0, 1), at(-0.0, 2)),
        (at(-0.0, 1), at(0.0, 2)),
        (at(f32::NAN, 3), at(9.0, 2)),
        (at(f32::NAN, 1), at(f32::NAN, 2)),
    ] {
        for (a, b) in [(winner, loser), (loser, winner)] {
            assert_same((ArgMax.apply(a, b), ArgMin.apply(a, b)), (winner, winner));
        }
    }
}
