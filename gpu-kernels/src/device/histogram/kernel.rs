//! The kernel.

use super::binning::integer_bin;
use super::counters::{Counters, Counting, add_to};
use super::edges::Edges;
use super::{Binning, Sample};
use crate::Plain;
use crate::arch::{self, WARP_LANES};
use crate::block::Block;
use crate::device::DeviceLen;
use crate::error::ErrorReporter;
use crate::io::Source;
use crate::kernel::{Kernel, grid_thread};
use crate::memory::{GlobalPtr, SharedPtr};
use crate::ops::{Number, Reduction, kind};
use crate::thread::{GroupRank, ReductionOp};
use crate::tuning::{HISTOGRAM_BATCHES, HISTOGRAM_THREADS};
use crate::unroll::unroll;
use core::mem::MaybeUninit;

/// Warps take pieces of the rows in a grid-stride loop, and count them in their block's shared memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DeviceHistogram<S> {
    pub source: S,
    pub rows: u64,
    /// The items in a row. Only one row may be counted.
    pub width: DeviceLen,
    pub binning: Binning,
    /// Not 0.
    pub bins: u32,
    /// A zeroed count for each bin of the first channel, then of the second, and so on.
    pub counts: GlobalPtr<u64>,
    /// For [`keys`](Self::keys). The launch has its shared memory, and after that a guide's if there are edges.
    pub counting: Counting,
    pub report: ErrorReporter,
}

/// Calls a function for each item. As a reduction, it gets the loop of aligned vector loads that those have.
#[derive(Clone, Copy)]
struct ForEach<F>(F);

impl<T: Plain, F: Plain + Fn(T)> Reduction<T> for ForEach<F> {
    type Acc = ();
    type Output = ();

    const COMMUTATIVE: bool = true;
    const EXACT: bool = true;

    #[inline]
    fn map(&self, item: T, _: u64) {
        self.0(item)
    }

    #[inline]
    fn combine(&self, (): (), (): ()) {}

    #[inline]
    fn finish(&self, (): ()) {}
}

type Channel<S> = <<S as Source>::Item as Sample>::Channel;

impl<S: Source<Item: Sample>> DeviceHistogram<S> {
    /// The items in a piece.
    pub const PIECE: u32 = WARP_LANES * HISTOGRAM_BATCHES * S::BATCH_ITEMS as u32;

    /// Bytes are counted by value, and only the 256 values are put in bins.
    const COUNTS_BYTES: bool = size_of::<Channel<S>>() == 1;

    /// How many different keys are counted for so many bins. The counters of bytes must be one range.
    pub fn keys(bins: u32) -> u32 {
        S::Item::CHANNELS as u32 * if Self::COUNTS_BYTES { 1 << u8::BITS } else { bins }
    }

    /// Gives `count` the channel and the value of each of the thread's samples.
    ///
    /// # Safety
    /// The rows lie in the source.
    #[inline]
    unsafe fn for_each(&self, width: u64, count: impl Plain + Fn(u32, Channel<S>)) {
        let op = ReductionOp::<_, _, kind::Direct>::new(ForEach(move |item: S::Item| {
            unroll!(nth < S::Item::CHANNELS => if let Some(value) = item.channel(nth) {
                count(nth as u32, value)
            });
        }));
        let share = GroupRank { rank: arch::lane(), threads: WARP_LANES };
        let (pieces, warps) = (
            width.div_ceil(Self::PIECE.into()),
            arch::grid_dim()[0] * (HISTOGRAM_THREADS / WARP_LANES),
        );
        let mut piece = u64::from(grid_thread() / WARP_LANES);
        while piece < self.rows * pieces {
            let row = if self.rows == 1 { 0 } else { piece / pieces.max(1) };
            let start = (piece - row * pieces) * u64::from(Self::PIECE);
            let (source, len) =
                (self.source.skip_rows(row).skip(start), (width - start).min(Self::PIECE.into()));
            // SAFETY: the caller's promise.
            unsafe { op.fold_range(Some(()), source, len as u32, 0, share) };
            piece += u64::from(warps);
        }
    }

    /// Gives `count` the place among the counts of each of the thread's samples, and whether it is in that `bin`.
    ///
    /// # Safety
    /// As for [`for_each`](Self::for_each).
    #[inline]
    unsafe fn count_all(
        &self,
        width: u64,
        bin: impl Plain + Fn(Channel<S>) -> (u32, bool),
        count: impl Plain + Fn(u32, bool),
    ) {
        let bins = self.bins;
        // SAFETY: the caller's promise.
        unsafe {
            self.for_each(width, move |channel, value| {
                let (bin, is_inside) = bin(value);
                count(bin.wrapping_add(channel * bins), is_inside)
            })
        }
    }
}

impl<S: Source<Item: Sample>> Kernel for DeviceHistogram<S> {
    const MAX_THREADS: u32 = HISTOGRAM_THREADS;
    const LAYOUT: u64 = S::LAYOUT;

    #[inline]
    fn run(&self) {
        const { assert!(S::Item::CHANNELS <= 4, "a pixel has at most 4 channels") };
        let Self { binning, bins, counts, counting, report, .. } = *self;
        // SAFETY: the host has made the fields so, and all threads reach the barriers. Every key has a count.
        unsafe {
            let (block, width) = (Block::<HISTOGRAM_THREADS>::new(), self.width.resolve(report));
            let (words, mut edges) =
                (SharedPtr::<u32>::new(arch::dynamic_shared().0 as u32), MaybeUninit::zeroed());
            if let Binning::Edges(address) = binning {
                edges.write(Edges::new(
                    block,
                    (GlobalPtr::new(address), bins),
                    words.skip(counting.words()),
                    report,
                ));
            }
            let (counters, edges) = (Counters::new(block, words, counting), edges.assume_init());
            let bin = move |value| match binning {
                Binning::Integers => integer_bin(bins, value),
                Binning::Even(even) => even.bin(bins, value),
                Binning::Edges(_) => edges.bin(value),
            };

            if const { Self::COUNTS_BYTES } {
                self.for_each(width, move |channel, value| {
                    counters.count_at(channel << u8::BITS | u32::from(value.bits() as u8))
                });
                return counters.flush(block, |byte, count| {
                    if let (bin, true) = bin(Number::with_bits(byte.into())) {
                        add_to(counts, (byte >> u8::BITS) * bins + bin, count);
                    }
                });
            }

            let count = move |key, is_inside| counters.count(key, is_inside);
            // The common cases get loops with no other branches.
            match binning {
                Binning::Even(even) if !counters.is_cached => {
                    self.count_all(width, move |value| even.bin(bins, value), count)
                }
                Binning::Integers if !counters.is_cached && !Channel::<S>::IS_FLOAT => {
                    self.count_all(width, move |value| integer_bin(bins, value), count)
                }
                _ => self.count_all(width, bin, move |key, is_inside| match counters.is_cached {
                    true if is_inside => counters.count_cached(key, counts),
                    _ => count(key, is_inside),
                }),
            }
            counters.flush(block, |key, count| add_to(counts, key, count));
        }
    }
}
