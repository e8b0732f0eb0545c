//! Kernels that run every warp and block collective, and record what each thread got.

use super::functors::{JoinPadded, Padded};
use warpfold::block::Block;
use warpfold::kernel::Kernel;
use warpfold::memory::{Global, GlobalMut};
use warpfold::ops::{
    ArgMax, ArgMin, ArgMinSkipNan, BinaryOp, BitXor, Each, ItemOffsetPair, Max, Min, MinSkipNan,
    Sum,
};
use warpfold::warp::{Scanned, Warp};
use warpfold::{Plain, bf16, f16, kernels};

/// Composes maps `x -> a * x + b`, which does not commute.
#[derive(Clone, Copy)]
pub struct Compose;

impl BinaryOp<(u32, u32)> for Compose {
    fn apply(&self, f: (u32, u32), g: (u32, u32)) -> (u32, u32) {
        (f.0.wrapping_mul(g.0), f.1.wrapping_mul(g.0).wrapping_add(g.1))
    }
}

/// What one thread got from the collectives that warps and blocks both have.
#[derive(Clone, Copy, Debug)]
pub struct Common<T> {
    pub reduce: Option<T>,
    pub all_reduce: T,
    pub reduce_first: Option<T>,
    pub inclusive_scan: T,
    /// With the first thread's value as the initial one.
    pub exclusive_scan: T,
    pub scan: Scanned<T>,
}

macro_rules! common {
    ($group:expr, $value:expr, $first:expr, $count:expr, $op:expr) => {
        Common {
            reduce: $group.reduce($value, $op),
            all_reduce: $group.all_reduce($value, $op),
            reduce_first: $group.reduce_first($value, $count, $op),
            inclusive_scan: $group.inclusive_scan($value, $op),
            exclusive_scan: $group.exclusive_scan($value, $first, $op),
            scan: $group.scan($value, $op),
        }
    };
}

#[derive(Clone, Copy, Debug)]
pub struct InWarp<T> {
    pub common: Common<T>,
    pub head_flagged: Option<T>,
    pub tail_flagged: Option<T>,
    /// Of the first `count` items, when each lane holds its value twice.
    pub tile: Option<T>,
}

/// Each lane of each logical warp takes the next value.
#[derive(Clone, Copy)]
pub struct WarpProbe<T, Op, const LANES: u32> {
    pub values: Global<T>,
    pub flags: Global<bool>,
    pub results: GlobalMut<Option<InWarp<T>>>,
    pub count: u32,
    pub op: Op,
}

impl<T: Plain, Op: BinaryOp<T>, const LANES: u32> Kernel for WarpProbe<T, Op, LANES> {
    fn run(&self) {
        // SAFETY: blocks are whole warps, and all lanes of a group go the same way.
        let Some(warp) = (unsafe { Warp::<LANES>::packed() }) else { return };
        let at = (warp.index() * LANES + warp.lane()) as usize;
        let (value, flag) = (self.values.read(at), self.flags.read(at));
        let result = InWarp {
            common: common!(warp, value, warp.shuffle(value, 0), self.count, self.op),
            head_flagged: warp.reduce_head_flagged(value, flag, self.op),
            tail_flagged: warp.reduce_tail_flagged(value, flag, self.op),
            tile: warp.reduce_tile([value; 2], self.count, self.op),
        };
        self.results.write(at, Some(result));
    }
}

#[derive(Clone, Copy, Debug)]
pub struct InBlock<T> {
    pub common: Common<T>,
    /// Of the first `2 * count` values, three to a thread.
    pub tile: Option<T>,
}

/// Runs twice over, so that each collective follows another at once.
#[derive(Clone, Copy)]
pub struct BlockProbe<T, Op, const X: u32, const Y: u32 = 1, const Z: u32 = 1> {
    pub values: Global<T>,
    pub results: GlobalMut<Option<InBlock<T>>>,
    pub count: u32,
    pub op: Op,
}

impl<T: Plain, Op: BinaryOp<T>, const X: u32, const Y: u32, const Z: u32> Kernel
    for BlockProbe<T, Op, X, Y, Z>
{
    fn run(&self) {
        // SAFETY: the tests launch this shape, and all threads go the same way.
        let block = unsafe { Block::<X, Y, Z>::new() };
        let at = block.thread() as usize;
        let (value, items) =
            (self.values.read(at), [0, 1, 2].map(|nth| self.values.read(3 * at + nth)));
        for _ in 0..core::hint::black_box(2) {
            let common = common!(block, value, block.broadcast(value, 0), self.count, self.op);
            let tile = block.reduce_tile(items, 2 * self.count, self.op);
            self.results.write(at, Some(InBlock { common, tile }));
        }
    }
}

/// Adds the block's total to each thread's number, over and over, mostly in a function of its own.
#[derive(Clone, Copy)]
pub struct Outlined {
    pub results: GlobalMut<u32>,
    pub rounds: u32,
}

#[inline(never)]
fn total_of(block: Block, value: u32) -> u32 {
    block.all_reduce(value, Sum)
}

impl Kernel for Outlined {
    fn run(&self) {
        // SAFETY: all threads go the same way.
        let block = unsafe { Block::new() };
        let mut value = block.thread();
        for _ in 0..self.rounds {
            value = value.wrapping_add(block.all_reduce(value, Sum));
            value = value.wrapping_add(total_of(block, value));
            value = value.wrapping_add(total_of(block, value));
        }
        self.results.write(block.thread() as usize, value);
    }
}

/// Calls a macro with the values and operators that are tried in a full warp and in any block.
#[macro_export]
macro_rules! with_probed_operators {
    ($then:ident) => {
        $then! {
            sum_i8: i8, Sum; sum_u32: u32, Sum; sum_i64: i64, Sum; sum_f32: f32, Sum; xor_u64: u64, BitXor;
            max_bool: bool, Max; max_i16: i16, Max; min_u32: u32, Min; min_i64: i64, Min; max_u64: u64, Max;
            max_f16: f16, Max; min_bf16: bf16, Min; max_f32: f32, Max; min_f32: f32, Min; min_f64: f64, Min;
            skipping_min_f32: f32, MinSkipNan;
            arg_max_u8: ItemOffsetPair<u8, u32>, ArgMax; arg_min_i32: ItemOffsetPair<i32, u32>, ArgMin;
            arg_max_f16: ItemOffsetPair<f16, u32>, ArgMax; arg_max_f32: ItemOffsetPair<f32, u32>, ArgMax;
            arg_min_f32: ItemOffsetPair<f32, u64>, ArgMin; arg_max_f64: ItemOffsetPair<f64, u64>, ArgMax;
            skipping_arg_min_f32: ItemOffsetPair<f32, u32>, ArgMinSkipNan;
            compose: (u32, u32), Compose; padded: Padded, JoinPadded;
            several: (u32, f32), (Sum, Max); three_bytes: [u8; 3], Each<Sum>; forty_bytes: [u64; 5], Each<Sum>;
        }
    };
}

macro_rules! probes {
    ($($name:ident: $t:ty, $op:ty;)+) => {
        kernels! {
            in Probes;
            $(WarpProbe<$t, $op, 32>; BlockProbe<$t, $op, 0>;)+
            WarpProbe<(u32, u32), Compose, 1>; WarpProbe<(u32, u32), Compose, 2>; WarpProbe<(u32, u32), Compose, 3>;
            WarpProbe<(u32, u32), Compose, 7>; WarpProbe<(u32, u32), Compose, 16>; WarpProbe<(u32, u32), Compose, 31>;
            WarpProbe<u32, Sum, 7>; WarpProbe<u32, Sum, 8>; WarpProbe<u32, Sum, 17>;
            BlockProbe<(u32, u32), Compose, 1>; BlockProbe<(u32, u32), Compose, 32>; BlockProbe<(u32, u32), Compose, 100>;
            BlockProbe<(u32, u32), Compose, 1024>; BlockProbe<(u32, u32), Compose, 5, 7, 3>;
            BlockProbe<u32, Sum, 33>; BlockProbe<u32, Sum, 16, 16>; BlockProbe<f16, Max, 256>;
            Outlined;
        }
    };
}

/// Names the list.
pub struct Probes;

with_probed_operators!(probes);
