//! The names by which [`kernels!`](crate::kernels) lists operations other than reductions.
//!
//! The last parameters are the [`Target`]s of the outputs, which only have to be named if one is zipped or
//! discarded: `Select<IsLate, (Stored, Discard)>: Zip<u32, f32>`.

use super::{NoInput, Program};
use crate::device::by_index::{BucketStarts, CheckGroup, GroupResults, GroupTables};
use crate::device::histogram::{DeviceHistogram, Sample};
use crate::device::rank_select::{
    self, Blocks, FirstItems, ListJobs, RadixSelect, Ranks, ShortRanks, SortedRows, TakeRanked,
    Warps,
};
use crate::device::scan::{
    ColumnScan, CoverScan, KeyHeads, MarkSegments, ScanAgent, SegmentedScanAgent, ShapeHeads,
};
use crate::device::single_pass::SinglePassScan;
use crate::device::sort::{Buffers, ListLines, RadixPasses, SortTiles};
use crate::device::{
    BinarySearch, ByKeyAgent, DeviceCopy, DeviceFill, EncodeAgent, FindFirst, Flagged, Keys,
    PartitionAgent, Passing, ScatterClaim, ScatterWrite, SelectAgent,
};
use crate::io::{Array, Input, Integer, MapSource, Readable, Stored, Target, Zip};
use crate::memory::GlobalPtr;
use crate::ops::{CastTo, Itself, Number, Predicate, Reduction, Transform};
use crate::{MAX_VALUE_BYTES, Plain};
use core::marker::PhantomData;

type Offsets<T> = Buffers<Array<T>, GlobalPtr<T>>;

macro_rules! programs {
    ($(
        $(#[$doc:meta])*
        $name:ident<$($part:ident $(= $default:ty)?),+> for $input:ty, $kind:ty, [$($generics:tt)+] => $($kernel:ty),+;
    )+) => {$(
        $(#[$doc])*
        pub struct $name<$($part $(= $default)?),+>(PhantomData<($($part,)+)>);

        impl<$($generics)+> Program<$input, $kind> for $name<$($part),+> {
            type Kernels = ($($kernel,)+);
        }
    )+};
}

programs! {
    /// Lists a scan with the reduction `R`: `Scan<Sum>: f32`. It takes every shape unless it is `#[flat]`.
    Scan<R, To = Stored> for I, (K,), [I: Input, R: Reduction<I::Item, K>, K: Plain, To: Target<R::Output>]
        => SinglePassScan<ScanAgent<I::Source, R, K, To::Sink>>,
           SinglePassScan<SegmentedScanAgent<I::Source, ShapeHeads, R, K, To::Sink>>,
           ColumnScan<I::Source, R, K, To::Sink>, MarkSegments, CoverScan;

    /// Lists a scan by keys with the equality `Eq`: `ScanByKey<Equality, Max>: Zip<u32, f32>`.
    ScanByKey<Eq, R, To = Stored> for Zip<I, V>, (K,),
        [I: Input, V: Input, Eq: Predicate<(I::Item, I::Item)>, R: Reduction<V::Item, K>, K: Plain, To: Target<R::Output>]
        => SinglePassScan<SegmentedScanAgent<(I::Source, V::Source), KeyHeads<Eq>, R, K, To::Sink>>;

    /// Lists the reduction `R` of groups, with the indices first: `ByIndex<ArgMax>: Zip<u32, f32>`.
    ByIndex<R> for Zip<I, V>, (K,), [I: Input<Item: Integer>, V: Input, R: Reduction<V::Item, K>, K: Plain]
        => GroupTables<I::Source, V::Source, R, K>, GroupResults<V::Source, R, K>,
           SortTiles<MapSource<I::Source, CheckGroup>, Itself, Offsets<u32>>,
           RadixPasses<MapSource<I::Source, CheckGroup>, Itself, Offsets<u32>>, ListLines, BucketStarts;

    /// Lists a sort of keys alone: `Sort: Mapped<f32, Square>`, or with the key functor `F`, `Sort<Depth>: Point`.
    Sort<F = Itself> for I, (), [I: Input, F: Transform<I::Item, Output: Number>]
        => SortTiles<I::Source, F, ()>, RadixPasses<I::Source, F, ()>, ListLines, MarkSegments, CoverScan;

    /// Lists a sort of keys and values: `SortPairs: Zip<f32, Point>`. With `u32` or `u64` values, it serves
    /// `arg_sort` too.
    SortPairs<F = Itself, To = Stored> for Zip<I, V>, (),
        [I: Input, V: Input, F: Transform<I::Item, Output: Number>, To: Target<V::Item, Sink: Readable>]
        => SortTiles<I::Source, F, Buffers<V::Source, To::Sink>>, RadixPasses<I::Source, F, Buffers<V::Source, To::Sink>>,
           ListLines, MarkSegments, CoverScan;

    /// Lists a selection by the predicate `P`: `Select<IsEven>: u32`.
    Select<P, To = Stored> for I, (), [I: Input, P: Predicate<I::Item>, To: Target<I::Item>]
        => SinglePassScan<SelectAgent<I::Source, Passing<P>, To::Sink>>;

    /// Lists a selection by flags: `SelectFlagged: Zip<Point, bool>`.
    SelectFlagged<To = Stored> for Zip<I, Flags>, (), [I: Input, Flags: Input<Item: Number>, To: Target<I::Item>]
        => SinglePassScan<SelectAgent<(I::Source, Flags::Source), Flagged, To::Sink>>;

    /// Lists a partition by the predicate `P`: `Partition<IsEven>: u32`.
    Partition<P, Passed = Stored, Others = Stored> for I, (),
        [I: Input, P: Predicate<I::Item>, Passed: Target<I::Item>, Others: Target<I::Item>]
        => SinglePassScan<PartitionAgent<I::Source, P, Passed::Sink, Others::Sink>>;

    /// Lists `unique` with the equality `Eq`: `Unique<SameDay>: i64`.
    Unique<Eq, To = Stored> for I, (), [I: Input, Eq: Predicate<(I::Item, I::Item)>, To: Target<I::Item>]
        => SinglePassScan<Keys<I::Source, Eq, To::Sink>>;

    /// Lists run-length encoding with the equality `Eq`: `Encode<SameDay>: i64`.
    Encode<Eq, Firsts = Stored, Lengths = Stored> for I, (),
        [I: Input, Eq: Predicate<(I::Item, I::Item)>, Firsts: Target<I::Item>, Lengths: Target<u64>]
        => SinglePassScan<EncodeAgent<I::Source, Eq, Firsts::Sink, Lengths::Sink>>;

    /// Lists the reduction `R` by keys with the equality `Eq`: `ByKey<Equality, ArgMax>: Zip<u32, f32>`.
    ByKey<Eq, R, Firsts = Stored, Results = Stored> for Zip<I, V>, (K,),
        [I: Input, V: Input, Eq: Predicate<(I::Item, I::Item)>, R: Reduction<V::Item, K>, K: Plain,
         Firsts: Target<I::Item>, Results: Target<R::Output>]
        => SinglePassScan<ByKeyAgent<I::Source, Eq, Firsts::Sink, V::Source, R, K, Results::Sink>>;

    /// Lists a search with the predicate `P`: `Find<IsEven>: u32`.
    Find<P> for I, (), [I: Input, P: Predicate<I::Item>]
        => FindFirst<I::Source, P>;

    /// Lists a copy of a lazy input, which a transform is too: `CopyTo: Mapped<f32, Square>`.
    CopyTo<To = Stored> for I, (), [I: Input, To: Target<I::Item>]
        => DeviceCopy<I::Source, To::Sink>;

    /// Lists a scatter of values by indices: `Scatter: Zip<Point, u32>`.
    Scatter<To = Stored> for Zip<V, I>, (), [V: Input, I: Input<Item: Integer>, To: Target<V::Item>]
        => ScatterClaim<I::Source>, ScatterWrite<V::Source, To::Sink>;
}

/// Lists `fill` for all types, in a build without the built-in kernels: `Fill;`.
pub struct Fill;

impl Program<NoInput, ()> for Fill {
    type Kernels = (DeviceFill<16>, DeviceFill<MAX_VALUE_BYTES>);
}

/// Lists a histogram: `Histogram: Mapped<f32, Square>`. With a mask, the input is `Zip<Pixel, u8>`.
pub struct Histogram;

impl<I: Input<Item: Sample>> Program<I, ()> for Histogram {
    type Kernels = (DeviceHistogram<I::Source>,);
}

/// Lists `lower_bound` and `upper_bound`, with the sorted input first: `Search: Zip<f32, Mapped<f32, Square>>`.
pub struct Search;

impl<I: Input<Item: Number>, V: Input<Item = I::Item>> Program<Zip<I, V>, ()> for Search {
    type Kernels = (BinarySearch<I::Source, V::Source>,);
}

/// Lists `top_k`: `TopK: Mapped<f32, Square>`.
pub struct TopK;

impl<I: Input<Item: Number>> Program<I, ()> for TopK {
    type Kernels = (
        rank_select::TopK<I::Source, Blocks>,
        rank_select::TopK<I::Source, Warps>,
        ListJobs,
        SortedRows<I::Source, FirstItems<I::Item>>,
        TakeRanked<I::Source>,
        SortTiles<I::Source, Itself, Offsets<u64>>,
        RadixPasses<I::Source, Itself, Offsets<u64>>,
        ListLines,
        MarkSegments,
        CoverScan,
    );
}

/// Lists `quantiles`, `median` and `nth`: `Quantiles: Mapped<f32, Square>`.
pub struct Quantiles;

impl<I: Input<Item: CastTo<f64>>> Program<I, ()> for Quantiles {
    type Kernels =
        (RadixSelect<I::Source>, ShortRanks<I::Source>, SortedRows<I::Source, Ranks>, ListJobs);
}
