//! Reducing data that stays in host memory.
//!
//! Several threads each reduce a chunk at a time, and the calling thread combines the accumulators in order.

use super::Request;
use crate::ops::Reduction;
use crate::runtime::{Origin, STAGING_BYTES, StagingSlot};
use crate::{Device, Plain, Result, Shape, View, ViewMut};

impl StagingSlot {
    /// The accumulator of a chunk that has items.
    fn reduce<T, R, K>(&mut self, chunk: &[T], reduction: R, first_offset: u64) -> Result<R::Acc>
    where
        T: Plain,
        R: Reduction<T, K>,
        K: Plain,
    {
        let origin = Origin::Buffer(&self.on_device);
        let input = View::<T>::new(self.on_device.address, chunk.len(), origin);
        // SAFETY: a chunk fits both buffers, and the last use of either has been waited for.
        unsafe {
            let from = self.page_locked(chunk);
            self.stream.receive(|call| {
                let to = ViewMut::<T>::new(self.on_device.address, chunk.len(), origin)
                    .declare(call, "items")?;
                call.copy(to.address(), from, size_of_val(chunk))?;
                input.queue(call, Request::to_host(call, reduction, first_offset))
            })
        }
    }
}

/// Combines accumulators in order and in pairs of equal weight, so that floats round as on the device.
struct Pairwise<Acc>(Vec<Acc>);

impl<Acc> Pairwise<Acc> {
    /// Adds the `nth` accumulator.
    fn push(&mut self, nth: usize, acc: Acc, combine: impl Fn(Acc, Acc) -> Acc) {
        let same_weight = self.0.len() - nth.trailing_ones() as usize;
        let merged =
            self.0.drain(same_weight..).rfold(acc, |later, earlier| combine(earlier, later));
        self.0.push(merged);
    }
}

/// Data in host memory.
impl Device {
    /// [`reduce`](Self::reduce) of a slice, which may be a mapped file and larger than the card.
    ///
    /// It uses up to 48 MiB of device memory and as much page-locked memory, whatever the length. Items that
    /// already lie in page-locked memory are transferred from there.
    ///
    /// ```
    /// # use warpfold::{prelude::*, ops::ArgMax};
    /// # let gpu = Device::simulated();
    /// assert_eq!(gpu.reduce_host(&[4_u8, 9, 2], ArgMax)?, Some(ItemOffsetPair { value: 9, offset: 1 }));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce_host<T, R, K>(&self, items: &[T], reduction: R) -> Result<Option<R::Output>>
    where
        T: Plain,
        R: Reduction<T, K>,
        K: Plain,
    {
        self.reduce_host_with_progress(items, reduction, |_| ())
    }

    /// [`reduce_host`](Self::reduce_host), which calls `progress` on this thread with the number of
    /// items done, after every few megabytes.
    pub fn reduce_host_with_progress<T, R, K>(
        &self,
        items: &[T],
        reduction: R,
        mut progress: impl FnMut(usize),
    ) -> Result<Option<R::Output>>
    where
        T: Plain,
        R: Reduction<T, K>,
        K: Plain,
    {
        let chunk_len = STAGING_BYTES / size_of::<T>();
        let chunk = |nth: usize| nth * chunk_len..items.len().min((nth + 1) * chunk_len);
        let mut sums = Pairwise(Vec::new());
        self.stage_chunks(
            items.len().div_ceil(chunk_len),
            |slot, nth| slot.reduce(&items[chunk(nth)], reduction, chunk(nth).start as u64),
            |nth, acc| {
                sums.push(nth, acc, |a, b| reduction.combine(a, b));
                progress(chunk(nth).end);
            },
        )?;
        let total =
            sums.0.into_iter().rev().reduce(|later, earlier| reduction.combine(earlier, later));
        total.map(|total| super::finish(&reduction, total)).transpose()
    }
}
