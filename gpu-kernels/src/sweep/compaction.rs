//! Writing an unknown number of results side by side.

use super::Stage;
use super::strip::Strip;
use super::tray::Window;
use crate::Plain;
use crate::arch::{self, Space};
use crate::grid::store;
use crate::report::{Fault, Report};

/// How much room the outputs have, and where their count goes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Compaction {
    pub room: u64,
    /// The address of a `u64`.
    pub count: u64,
}

impl Compaction {
    /// The part of an output with a result for each marked item of a stretch.
    #[inline]
    pub(super) fn window<T>(self, output: u64, ranks: Ranks) -> Window {
        Window {
            address: output.wrapping_add(ranks.earlier.wrapping_mul(size_of::<T>() as u64)),
            ranks: 0..self.room.saturating_sub(ranks.earlier).min(ranks.count.into()) as u32,
        }
    }

    /// The part of an output with a result for the run before each head. The first head has none.
    #[inline]
    pub(super) fn closing_window<T>(self, output: u64, ranks: Ranks) -> Window {
        let shifted = Self { room: self.room + 1, ..self };
        let mut window = shifted.window::<T>(output.wrapping_sub(size_of::<T>() as u64), ranks);
        window.ranks.start = (ranks.earlier == 0).into();
        window
    }

    /// Writes the last of `results`, if there is room for it.
    ///
    /// # Safety
    /// One thread calls it, and `results` is not 0.
    #[inline]
    pub(super) unsafe fn put_last<T: Plain>(self, output: u64, results: u64, value: T) {
        if results <= self.room {
            // SAFETY: the caller's promise.
            unsafe { store(output + (results - 1) * size_of::<T>() as u64, value) };
        }
    }

    /// Writes how many results the outputs hold, and reports it if there were more.
    ///
    /// # Safety
    /// One thread calls it.
    #[inline]
    pub(super) unsafe fn close(self, results: u64, report: Report) {
        if results > self.room {
            report.raise(Fault::OutputTooSmall, results);
        }
        // SAFETY: the caller's promise.
        unsafe { arch::write(Space::Global, self.count, results.min(self.room)) };
    }
}

/// Where a strip's marked items stand among all.
#[derive(Clone, Copy)]
pub struct Ranks {
    /// How many come before the stretch.
    earlier: u64,
    /// How many the stretch has.
    count: u32,
    /// How many of those come before the strip.
    pub own: u32,
}

impl Ranks {
    /// All lanes call it, with the number of marked items `before` their strips.
    #[inline]
    pub fn new<G: Stage>(strip: &Strip<G>, marks: u32, before: u64) -> Self {
        let earlier = strip.warp.shuffle(before, 0);
        let own = before.wrapping_sub(earlier) as u32;
        Self { earlier, count: strip.warp.shuffle(own + marks.count_ones(), strip.busy() - 1), own }
    }
}

#[inline]
pub fn is_marked(marks: u32, nth: usize) -> bool {
    marks & 1 << nth != 0
}
