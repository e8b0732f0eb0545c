//! The item types that every built-in operation is compiled for.

use crate::listing::Scan;
use crate::ops::{All, Any, ArgMax, ArgMin, Compare, CountIf, Countable, Max, Min, Summand, Total};
use crate::{Builtin, Compiled, bf16, f16};

/// `bool`, an integer of 8 to 64 bits, `f16`, `bf16`, `f32` or `f64`.
///
/// It is the one bound that generic code needs to call `sum`, `min`, `max`, the arg forms and the counts.
pub trait Element:
    Summand
    + Countable<Equal = Compare<Self>>
    + Compiled<Total, Builtin>
    + Compiled<Scan<Total>, Builtin>
    + Compiled<Min, Builtin>
    + Compiled<Max, Builtin>
    + Compiled<ArgMin, Builtin>
    + Compiled<ArgMax, Builtin>
    + Compiled<CountIf<Compare<Self>>, Builtin>
    + Compiled<Any<Compare<Self>>, Builtin>
    + Compiled<All<Compare<Self>>, Builtin>
{
}

macro_rules! elements {
    ($($t:ty),+) => { $(impl Element for $t {})+ };
}

elements!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64);
