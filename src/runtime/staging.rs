//! The buffers through which host data reaches the device a chunk at a time.

use super::{Allocation, Device, Stream};
use crate::Result;
use std::num::NonZero;
use std::sync::{Arc, mpsc};
use std::{ptr, thread};

/// One thread cannot copy as fast as the bus can transfer. With fewer than three, the bus idles.
const WORKERS: std::ops::RangeInclusive<usize> = 3..=12;

/// The size of a chunk. Small enough to stay in the CPU's cache between the copy and the transfer, and
/// large enough to hide the cost of a launch.
pub const STAGING_BYTES: usize = 4 << 20;

/// A page-locked buffer, a device buffer and a stream for one chunk. A device caches these, since
/// locking pages is slow.
pub struct StagingSlot {
    pub stream: Stream,
    pub on_device: Arc<Allocation>,
    page_locked: u64,
}

impl StagingSlot {
    pub fn new(device: &Device) -> Result<Self> {
        let (stream, on_device) =
            (device.stream()?, Allocation::new(device.heap(), STAGING_BYTES, false)?);
        Ok(Self { stream, on_device, page_locked: device.backend().allocate_host(STAGING_BYTES)? })
    }

    /// The address of the items in page-locked memory: where they are, or else of a copy.
    ///
    /// # Safety
    /// They fit a chunk, and the slot's last transfer has been waited for.
    pub unsafe fn page_locked<T>(&self, items: &[T]) -> u64 {
        let address = items.as_ptr().expose_provenance() as u64;
        if self.on_device.heap.backend.is_page_locked(address, size_of_val(items)) {
            return address;
        }
        let staged = ptr::with_exposed_provenance_mut::<T>(self.page_locked as usize);
        // SAFETY: the caller's promise.
        unsafe { staged.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        self.page_locked
    }
}

impl Drop for StagingSlot {
    fn drop(&mut self) {
        // SAFETY: every chunk was waited for.
        unsafe { self.on_device.heap.backend.free_host(self.page_locked) }
    }
}

impl Device {
    /// Runs `work` on the number of each chunk, and gives `collect` the results in order, on the calling thread.
    ///
    /// The chunks are dealt round-robin to several threads. Each has a slot of its own, so one's copy in host memory
    /// overlaps the others' transfers and kernels.
    pub(crate) fn stage_chunks<A: Send>(
        &self,
        chunks: usize,
        work: impl Fn(&mut StagingSlot, usize) -> Result<A> + Sync,
        mut collect: impl FnMut(usize, A),
    ) -> Result<()> {
        let workers = thread::available_parallelism()
            .map_or(0, NonZero::get)
            .clamp(*WORKERS.start(), *WORKERS.end())
            .min(chunks);
        let cached = || self.staging_slots().lock().pop();
        let mut slots = (0..workers)
            .map(|_| cached().map_or_else(|| StagingSlot::new(self), Ok))
            .collect::<Result<Vec<_>>>()?;

        let outcome = thread::scope(|scope| {
            let mut results = Vec::new();
            for (worker, slot) in slots.iter_mut().enumerate() {
                let (sender, receiver) = mpsc::sync_channel(2);
                results.push(receiver);
                let (mut own, work) = ((worker..chunks).step_by(workers), &work);
                // It ends early once the calling thread has stopped listening.
                scope.spawn(move || own.try_for_each(|nth| sender.send(work(slot, nth))));
            }
            (0..chunks).try_for_each(|nth| {
                let result = results[nth % workers].recv().expect("a worker has panicked");
                result.map(|result| collect(nth, result))
            })
        });
        self.staging_slots().lock().append(&mut slots);
        outcome
    }
}
