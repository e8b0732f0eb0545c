//! A stream's handle, and how much of its work is known to have ended.

use crate::Result;
use crate::backend::{Backend, Keepsake, RawStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Timeline {
    pub backend: Arc<dyn Backend>,
    pub raw: RawStream,
    /// Whether the stream is someone else's, and what keeps it alive if so.
    lender: Option<Keepsake>,
    /// How many times the host has seen all its work end.
    epoch: AtomicU64,
}

impl Timeline {
    pub fn create(backend: &Arc<dyn Backend>) -> Result<Self> {
        Ok(Self {
            backend: backend.clone(),
            raw: backend.create_stream()?,
            lender: None,
            epoch: 0.into(),
        })
    }

    pub fn borrow(backend: &Arc<dyn Backend>, raw: RawStream, lender: Keepsake) -> Self {
        Self { backend: backend.clone(), raw, lender: Some(lender), epoch: 0.into() }
    }

    /// Work queued in an earlier epoch has ended.
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Acquire)
    }

    pub fn note_idle(&self) {
        self.epoch.fetch_add(1, Ordering::Release);
    }

    pub fn is_capturing(&self) -> bool {
        self.backend.capture_id(self.raw).is_ok_and(|id| id.is_some())
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        if self.lender.is_none() {
            // SAFETY: `create` made it, and this was its last user.
            unsafe { self.backend.destroy_stream(self.raw) }
        }
    }
}
