//! The functors that are compiled without being asked for.

#[cfg(not(target_arch = "nvptx64"))]
use warpfold_kernels as warpfold;

use warpfold::grid::{Cutter, Measure};
use warpfold::listing::{ByKey, Encode, Find, Scan, Select, SelectFlagged, Unique};
use warpfold::ops::{
    All, Any, ArgMax, ArgMaxSkipNan, ArgMin, ArgMinSkipNan, BitAnd, BitOr, BitXor, Channels,
    Compare, CountIf, EqualTo, Equality, Map, Masked, Max, MaxSkipNan, Min, MinSkipNan, NanToZero,
    Product, Sum, Total,
};
use warpfold::summary::{ExactSum, L1Norm, L2Norm, MaxAbs, QuickExactSum, Stats, StatsSkipNan};
use warpfold::{Zip, bf16, f16, kernels};

/// Names the list of built-in kernels in a [`Compiled`](crate::Compiled) bound.
pub struct Builtin;

macro_rules! builtins {
    (numbers: $($number:ty),+; integers: $($integer:ty),+; floats: $($float:ty),+;
     keyed: $($keyed:ty),+; pixels: $($pixel:ty),+; channels: $([$channel:ty; $channels:literal]),+;) => {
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
                Scan<Total>: $number;
                Select<Compare<$number>>: $number;
                SelectFlagged: Zip<$number, bool>;
                Find<Compare<$number>>: $number;
                Unique<Equality>: $number;
                Encode<Equality>: $number;
            )+
            $(
                Scan<Sum>: $keyed;
                Scan<Min>: $keyed;
                Scan<Max>: $keyed;
                ByKey<Equality, Total>: Zip<u32, $keyed>, Zip<i32, $keyed>, Zip<u64, $keyed>, Zip<i64, $keyed>;
                ByKey<Equality, Min>: Zip<u32, $keyed>, Zip<i32, $keyed>, Zip<u64, $keyed>, Zip<i64, $keyed>;
                ByKey<Equality, Max>: Zip<u32, $keyed>, Zip<i32, $keyed>, Zip<u64, $keyed>, Zip<i64, $keyed>;
            )+
            $(
                #[flat] (ArgMin, ArgMax): $pixel;
                #[flat] Masked<(ArgMin, ArgMax)>: Zip<$pixel, u8>;
                #[flat] Masked<Total>: Zip<$pixel, u8>;
                #[flat] Masked<CountIf<Compare<$pixel>>>: Zip<$pixel, u8>;
            )+
            $(
                #[flat] Channels<(ArgMin, ArgMax)>: [$channel; $channels];
                #[flat] Channels<Total>: [$channel; $channels];
                #[flat] Channels<CountIf<Compare<$channel>>>: [$channel; $channels];
                #[flat] Masked<Channels<(ArgMin, ArgMax)>>: Zip<[$channel; $channels], u8>;
                #[flat] Masked<Channels<Total>>: Zip<[$channel; $channels], u8>;
                #[flat] Masked<Channels<CountIf<Compare<$channel>>>>: Zip<[$channel; $channels], u8>;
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
            Stats: bool, $($integer),+, $($float),+;
            StatsSkipNan: $($float),+;
            L1Norm: $($integer),+, $($float),+;
            L2Norm: $($integer),+, $($float),+;
            MaxAbs: $($integer),+, $($float),+;
            QuickExactSum: f32, f64;
            ExactSum: f32, f64;
            Measure;
            Cutter;
        }
    };
}

builtins! {
    numbers: bool, u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64;
    integers: u8, u16, u32, u64, i8, i16, i32, i64;
    floats: f16, bf16, f32, f64;
    keyed: u32, u64, i32, i64, f32, f64;
    pixels: u8, u16, i8, i16, i32, f32, f64;
    channels: [u8; 2], [u8; 3], [u8; 4], [u16; 3], [f32; 3];
}
