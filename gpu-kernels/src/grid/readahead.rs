//! Keeping memory busy ahead of a warp whose own loads are short or depend on each other.

use crate::thread::Source;

/// The bytes in one request: what one warp-wide prefetch covers on every architecture.
const STEP_BYTES: usize = 2048;

/// How far a warp has asked for a range to be cached.
#[derive(Clone, Copy)]
pub struct Readahead {
    next: u64,
    end: u64,
}

impl Readahead {
    #[inline]
    pub fn new(begin: u64, end: u64) -> Self {
        Self { next: begin, end }
    }

    /// Asks for what follows `position`, the end of the items that the warp is about to read.
    ///
    /// # Safety
    /// The range lies in `source`, and all 32 lanes call it alike.
    #[inline]
    pub unsafe fn keep_ahead_of<S: Source>(&mut self, source: S, position: u64, steps: u32) {
        let step = const { STEP_BYTES.div_ceil(S::ITEM_BYTES) as u64 };
        let goal = self.end.min(position + step * u64::from(steps));
        if self.next < goal {
            self.next = self.next.max(position);
            while self.next < goal {
                // SAFETY: the caller's promise.
                unsafe { source.skip(self.next).prefetch(step.min(self.end - self.next) as u32) };
                self.next += step;
            }
        }
    }
}
