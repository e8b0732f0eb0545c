//! What every reduction kernel is given, and how it hands in a result.

use super::mailbox::{self, Mailbox};
use crate::Plain;
use crate::arch::{self, Space};
use crate::instance::{fingerprint, mix};
use crate::ops::Reduction;
use crate::report::{Fault, Report};
use crate::thread::{Job, Source};

/// A reduction, its input and its output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Task<S: Source, R: Reduction<S::Item, K>, K> {
    pub(super) source: S,
    output: u64,
    pub(super) report: Report,
    /// Where to report a result that is empty or overflows.
    unfinished: Report,
    /// If set, the task only runs if a fault was reported there.
    gate: Option<Report>,
    initial: Option<R::Acc>,
    pub(super) job: Job<S::Item, R, K>,
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain> Task<S, R, K> {
    /// The fingerprint of each type that the kernel and the host must agree on.
    pub(crate) const LAYOUT: u64 = mix(
        mix(fingerprint::<S::Item>(), fingerprint::<R>()),
        mix(fingerprint::<R::Acc>(), fingerprint::<R::Output>()),
    );

    /// How many blocks of `threads` to fit on a multiprocessor: `warps` warps' worth for a light task,
    /// and fewer for one that needs more registers. Unbounded, the compiler takes all it can get.
    pub(super) const fn blocks_for(warps: u32, threads: u32) -> u32 {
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
    /// The kernel that gets the task is planned to stay within `source`, `output` and its scratch.
    pub unsafe fn new(
        source: S,
        reduction: R,
        initial: Option<R::Acc>,
        output: u64,
        report: Report,
        aside: Option<Report>,
        gate: Option<Report>,
    ) -> Self {
        let unfinished = aside.unwrap_or(report);
        Self { source, output, report, unfinished, gate, initial, job: Job::new(reduction) }
    }

    /// Whether there is nothing to do.
    #[inline]
    pub(super) fn is_shut(&self) -> bool {
        self.gate.is_some_and(|gate| !gate.is_raised())
    }

    /// Finishes result `index` and stores it.
    #[inline]
    pub(super) fn deliver(&self, index: u64, acc: Option<R::Acc>) {
        let reduction = &self.job.0;
        let acc = match (self.initial, acc) {
            (Some(initial), Some(acc)) => Some(reduction.combine(initial, acc)),
            (initial, acc) => acc.or(initial).or_else(|| reduction.empty()),
        };
        match acc {
            // SAFETY: the constructor's promise.
            Some(acc) if !reduction.overflows(&acc) => unsafe {
                store(self.output + index * size_of::<R::Output>() as u64, reduction.finish(acc))
            },
            _ => self.unfinished.raise(acc.map_or(Fault::Empty, |_| Fault::Overflow), index),
        }
    }

    /// Posts the only accumulator to the host, which is polling for it and will finish it.
    #[inline]
    pub(super) fn post(&self, acc: R::Acc) {
        // SAFETY: the constructor's promise.
        unsafe { Mailbox::new(self.output, 0).post(acc, mailbox::FULL) }
    }
}

/// Writes a value, 16 bytes at a time where its size and address allow.
///
/// # Safety
/// As for [`arch::write`].
#[inline]
pub(crate) unsafe fn store<T: Plain>(address: u64, value: T) {
    #[repr(C, align(16))]
    struct Wide<T>(T);
    // SAFETY: the caller's promise; `Wide` adds no bytes to such a `T`.
    unsafe {
        if size_of::<T>().is_multiple_of(16) && address.is_multiple_of(16) {
            arch::write(Space::Global, address, Wide(value));
        } else {
            arch::write(Space::Global, address, value);
        }
    }
}
