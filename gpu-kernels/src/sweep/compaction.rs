//! Writing an unknown number of results side by side.

use super::engine::Row;
use crate::Plain;
use crate::arch::{self, ALL_LANES, Space};
use crate::grid::store;
use crate::report::{Fault, Report};
use core::marker::PhantomData;

/// How much room the outputs have, and where their count goes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Compaction {
    pub room: u64,
    /// The address of a `u64`.
    pub count: u64,
}

impl Compaction {
    /// The results of an output from `first` on, for one stretch to write.
    #[inline]
    pub(super) fn window<T>(self, output: u64, first: u64) -> Window<T> {
        let room = self.room.saturating_sub(first).min(UNMARKED.into()) as u32;
        Window {
            address: output.wrapping_add(first.wrapping_mul(size_of::<T>() as u64)),
            room,
            value: PhantomData,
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

/// The lanes of a row that are marked: as kept, or as the head of a run.
#[derive(Clone, Copy)]
pub struct Marks {
    pub all: u32,
    /// Those below the caller's lane.
    pub below: u32,
}

impl Marks {
    #[inline]
    pub fn new(row: Row, marked: bool) -> Self {
        let all = row.warp.ballot(marked);
        Self { all, below: all & !(ALL_LANES << row.warp.lane()) }
    }
}

/// The rank of an item that is not marked: more than any stretch has items.
const UNMARKED: u32 = 0xffff;

/// An item's rank among the marked ones of its stretch, and a further small number, in one register.
#[derive(Clone, Copy)]
pub struct Slot(u32);

impl Slot {
    /// `rank` and `extra` are at most the items in a stretch.
    #[inline]
    pub fn new(marked: bool, rank: u32, extra: u32) -> Self {
        Self(arch::pin(if marked { rank | extra << 16 } else { UNMARKED }))
    }

    /// For an item that is not marked, a rank that no window has room for.
    #[inline]
    pub fn rank(self) -> u32 {
        self.0 & UNMARKED
    }

    #[inline]
    pub fn extra(self) -> u32 {
        self.0 >> 16
    }

    #[inline]
    pub fn is_marked(self) -> bool {
        self.0 != UNMARKED
    }
}

/// Part of an output, in which a write costs only 32-bit arithmetic.
#[derive(Clone, Copy)]
pub struct Window<T> {
    address: u64,
    room: u32,
    value: PhantomData<T>,
}

impl<T: Plain> Window<T> {
    /// Writes the result at `rank`, if there is room for it.
    ///
    /// # Safety
    /// The output has the room that was stated, and no other thread writes that result.
    #[inline]
    pub unsafe fn put(self, rank: u32, value: impl FnOnce() -> T) {
        if rank < self.room {
            // SAFETY: the caller's promise.
            unsafe {
                store(self.address.wrapping_add(u64::from(rank) * size_of::<T>() as u64), value())
            };
        }
    }
}

impl Compaction {
    /// The results of an output for the runs that a stretch's heads close, after `runs` earlier heads.
    ///
    /// The first head of all closes no run, and must write nothing.
    #[inline]
    pub(super) fn closing_window<T>(self, output: u64, runs: u64) -> Window<T> {
        Self { room: self.room + 1, ..self }
            .window(output.wrapping_sub(size_of::<T>() as u64), runs)
    }
}
