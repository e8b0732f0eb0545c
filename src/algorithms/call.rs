//! What algorithms add to a call: typed scratch, and launches that fill the card once.

use crate::entry::Entry;
use crate::kernel::Kernel;
use crate::memory::GlobalPtr;
use crate::runtime::{Call, Region};
use crate::{Grid, Result};

impl Call<'_, '_> {
    /// Scratch for `len` items, with any bytes.
    pub(super) fn array<T>(&mut self, len: u64) -> Result<GlobalPtr<T>> {
        self.scratch(Region::Uninit, len.saturating_mul(size_of::<T>() as u64)).map(GlobalPtr::new)
    }

    /// Launches as many blocks as fit on the card, or one for each of the most `jobs` that there may be.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub(super) unsafe fn launch_wave<K: Kernel>(
        &mut self,
        entry: Entry,
        kernel: K,
        jobs: u64,
    ) -> Result<()> {
        let wave = self.resident_blocks::<K>(entry)?.max(1) * self.card().multiprocessors as u32;
        match jobs.min(wave.into()) as u32 {
            0 => Ok(()),
            // SAFETY: the caller's promise.
            blocks => unsafe { self.launch(entry, kernel, Grid::new(blocks, K::MAX_THREADS)) },
        }
    }
}
