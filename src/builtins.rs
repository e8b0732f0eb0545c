//! The functors that are compiled without being asked for.

use warpfold::ops::{
    All, Any, ArgMax, ArgMaxSkipNan, ArgMin, ArgMinSkipNan, BitAnd, BitOr, BitXor, Compare,
    CountIf, EqualTo, Map, Max, MaxSkipNan, Min, MinSkipNan, NanToZero, Product, Sum, Total,
};
use warpfold::{bf16, f16, grid::Cutter, grid::Measure, kernels};
#[cfg(not(target_arch = "nvptx64"))]
use warpfold_kernels as warpfold;

/// Names the list of built-in kernels in a [`Compiled`](crate::Compiled) bound.
pub struct Builtin;

macro_rules! builtins {
    (numbers: $($number:ty),+; integers: $($integer:ty),+; floats: $($float:ty),+;) => {
        kernels! {
            in Builtin;
            $(
                Total: $number;
                Min: $number;
                Max: $number;
                ArgMin: $number;
                ArgMax: $number;
                CountIf<Compare<$number>>: $number;
                Any<Compare<$number>>: $number;
                All<Compare<$number>>: $number;
                CountIf<EqualTo<[$number; 2]>>: [$number; 2];
                CountIf<EqualTo<[$number; 4]>>: [$number; 4];
                CountIf<EqualTo<[$number; 8]>>: [$number; 8];
                CountIf<EqualTo<[$number; 16]>>: [$number; 16];
            )+
            Sum: $($integer),+, $($float),+;
            Product: $($integer),+, $($float),+;
            BitAnd: bool, $($integer),+;
            BitOr: bool, $($integer),+;
            BitXor: bool, $($integer),+;
            MinSkipNan: $($float),+;
            MaxSkipNan: $($float),+;
            ArgMinSkipNan: $($float),+;
            ArgMaxSkipNan: $($float),+;
            Map<NanToZero, Total>: $($float),+;
            Measure;
            Cutter;
        }
    };
}

builtins! {
    numbers: bool, u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64;
    integers: u8, u16, u32, u64, i8, i16, i32, i64;
    floats: f16, bf16, f32, f64;
}
