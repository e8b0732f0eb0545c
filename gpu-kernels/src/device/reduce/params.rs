//! What every reduction kernel is given, and how it hands in a result.

use crate::error::{ErrorReporter, Fault};
use crate::grid::{TaggedSlot, tagged_slot};
use crate::io::Source;
use crate::layout::{fingerprint, mix_all, value_fingerprint};
use crate::memory::GlobalPtr;
use crate::ops::{ItemOffsetPair, Reduction};
use crate::thread::ReductionOp;
use crate::{Plain, arch};
use core::mem::{MaybeUninit, transmute_copy};

/// The layout of every number with its offset.
type Pair = ItemOffsetPair<MaybeUninit<u64>>;

/// What a kernel writes to its output. All but the first are for a single result.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Delivery {
    /// Each finished result.
    Results,
    /// The accumulator of at least one item, in a tagged slot that the host polls.
    ToHost,
    /// The accumulator.
    Accumulator,
    /// `Some` of the finished result.
    Optional,
}

/// A reduction, its input and its output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ReduceParams<S: Source, R: Reduction<S::Item, K>, K> {
    pub(crate) source: S,
    output: GlobalPtr<R::Output>,
    pub(crate) report: ErrorReporter,
    /// Where to report a result that is empty or overflows.
    unfinished: ErrorReporter,
    /// If set, the kernel only runs if a fault was reported there.
    fallback_flag: Option<ErrorReporter>,
    /// Unless it is 0, each result is an `ItemOffsetPair`, of which only the offset is stored, in 4 or 8 bytes.
    pub offset_bytes: u32,
    initial: Option<R::Acc>,
    pub(crate) op: ReductionOp<S::Item, R, K>,
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> ReduceParams<S, R, K> {
    /// The fingerprint of each type that the kernel and the host must agree on.
    pub(crate) const LAYOUT: u64 = mix_all(&[
        S::LAYOUT,
        value_fingerprint::<S::Item>(),
        fingerprint::<R>(),
        value_fingerprint::<R::Acc>(),
        value_fingerprint::<R::Output>(),
    ]);

    /// Other reductions get no code for storing offsets.
    const MAY_BE_PAIR: bool = size_of::<R::Output>() == size_of::<Pair>();

    /// How many blocks of `threads` to fit on a multiprocessor: `warps` warps' worth for a light reduction,
    /// and fewer for one that needs more registers. Unbounded, the compiler takes all it can get.
    pub(crate) const fn blocks_for(warps: u32, threads: u32) -> u32 {
        let warps = match (size_of::<R::Acc>(), S::BATCH_ITEMS * S::ITEM_BYTES) {
            (..=16, ..=64) => warps,
            (..=40, ..=96) if warps >= 32 => 32,
            (..=80, _) => 24,
            (..=160, _) => 16,
            _ => 8,
        };
        warps * arch::WARP_LANES / threads
    }

    /// `initial` comes before the items of every result. `report` is the stream's, and only a result
    /// that cannot be finished is reported `aside`, if that is given.
    ///
    /// # Safety
    /// The kernel that gets them is planned to stay within `source`, `output` and its scratch.
    pub unsafe fn new(
        source: S,
        reduction: R,
        initial: Option<R::Acc>,
        output: u64,
        report: ErrorReporter,
        aside: Option<ErrorReporter>,
        fallback_flag: Option<ErrorReporter>,
    ) -> Self {
        let unfinished = aside.unwrap_or(report);
        Self {
            source,
            output: GlobalPtr::new(output),
            report,
            unfinished,
            fallback_flag,
            offset_bytes: 0,
            initial,
            op: ReductionOp::new(reduction),
        }
    }

    /// Whether there is nothing to do.
    #[inline]
    pub(crate) fn is_unneeded(&self) -> bool {
        self.fallback_flag.is_some_and(|fallback_flag| !fallback_flag.is_raised())
    }

    /// Finishes result `index` and stores it.
    #[inline]
    pub(crate) fn deliver(&self, index: u64, acc: Option<R::Acc>) {
        self.deliver_as(Delivery::Results, index, acc)
    }

    /// [`deliver`](Self::deliver), in the form that `delivery` says, if that is not the host slot.
    #[inline]
    pub(crate) fn deliver_as(&self, delivery: Delivery, index: u64, acc: Option<R::Acc>) {
        let reduction = &self.op.0;
        let acc = match (self.initial, acc) {
            (Some(initial), Some(acc)) => Some(reduction.combine(initial, acc)),
            (initial, acc) => acc.or(initial).or_else(|| reduction.empty()),
        };
        // SAFETY: the constructor's promise.
        let is_stored = acc.is_some_and(|acc| unsafe {
            if delivery == Delivery::Accumulator {
                self.output.field(0).write(acc);
                return true;
            }
            !reduction.overflows(&acc) && self.store(delivery, index, reduction.finish(acc))
        });
        if !is_stored {
            self.unfinished.raise(acc.map_or(Fault::Empty, |_| Fault::Overflow), index)
        }
    }

    /// Stores a result, unless it is an offset that does not fit.
    ///
    /// # Safety
    /// The output has that index.
    #[inline]
    unsafe fn store(&self, delivery: Delivery, index: u64, result: R::Output) -> bool {
        let place = self.output.skip(index);
        // SAFETY: the caller's promise.
        unsafe {
            if delivery == Delivery::Optional {
                place.field(0).write(Some(result));
            } else if Self::MAY_BE_PAIR && self.offset_bytes != 0 {
                let offset = transmute_copy::<_, Pair>(&result).offset;
                let place = self.output.field::<u32>(index * u64::from(self.offset_bytes));
                if self.offset_bytes == 4 {
                    place.write(offset as u32);
                    // The highest of either type stands for no item.
                    return offset.wrapping_add(1) <= u32::MAX.into();
                }
                place.field(0).write(offset);
            } else {
                place.write(result);
            }
        }
        true
    }

    /// Publishes the only accumulator to the host, which is polling for it and will finish it.
    #[inline]
    pub(crate) fn publish(&self, acc: R::Acc) {
        // SAFETY: the constructor's promise.
        unsafe { TaggedSlot::new(self.output.address(), 0).publish(acc, tagged_slot::FULL) }
    }
}
