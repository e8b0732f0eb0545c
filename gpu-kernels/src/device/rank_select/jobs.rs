//! Dividing lines into parts, and giving each part to a warp or a block.

use crate::arch::{self, AtomicOp, Space};
use crate::device::LineSet;
use crate::device::sort::List;
use crate::error::ErrorReporter;
use crate::io::{Pending, Source, issue_singles};
use crate::kernel::{Kernel, grid_thread};
use crate::memory::GlobalPtr;
use crate::ops::{DivideBy, Itself, Number, SortKey};
use crate::tuning::ELEMENT_THREADS;
use crate::warp::Warp;
use core::mem::MaybeUninit;

/// One part of a line.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Job {
    pub(super) line: u64,
    pub(super) part: u32,
    /// If the line has several parts, where their places in the scratch begin. Otherwise [`WHOLE`].
    pub(super) slot: u32,
}

const WHOLE: u32 = u32::MAX;

/// The jobs of one launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Jobs {
    pub set: LineSet,
    /// The lengths of the lines that it takes.
    pub shortest: u64,
    pub longest: u64,
    pub part_items: DivideBy<false>,
    /// Without a list, each line has this many jobs, of which a counted one may need fewer.
    pub parts: DivideBy<false>,
    pub list: Option<List<Job>>,
    pub report: ErrorReporter,
}

/// A job with its items.
#[derive(Clone, Copy)]
pub struct Part<S> {
    pub job: Job,
    /// The line's first item.
    pub source: S,
    pub line_len: u64,
    /// How many parts the line has.
    pub parts: u32,
    /// The offset of the part's first item in the line.
    pub start: u64,
    pub len: u32,
}

impl Jobs {
    /// # Safety
    /// All lanes call it, and the list has been written.
    #[inline]
    pub(super) unsafe fn count(&self, warp: Warp) -> u64 {
        match self.list {
            // SAFETY: the caller's promise.
            Some(list) => warp.uniform(unsafe { list.len() }).into(),
            None => self.set.count() * self.parts.divisor(),
        }
    }

    /// The part at an index below the count, unless it is not this launch's.
    ///
    /// # Safety
    /// As for [`count`](Self::count), and the lines lie in the source.
    #[inline]
    pub(super) unsafe fn get<S: Source>(
        &self,
        warp: Warp,
        index: u64,
        source: S,
    ) -> Option<Part<S>> {
        // SAFETY: the caller's promise.
        let job = self
            .list
            .map(|list| warp.uniform(unsafe { list.get(index as u32) }))
            .unwrap_or_else(|| {
                let (line, part) = self.parts.divide(index);
                Job {
                    line,
                    part: part as u32,
                    slot: if self.parts.divisor() > 1 { (index - part) as u32 } else { WHOLE },
                }
            });
        // SAFETY: the same.
        let (source, line_len) = unsafe { self.set.source_of(job.line, source, self.report) };
        let (line_len, start) =
            (warp.uniform(line_len), u64::from(job.part) * self.part_items.divisor());
        let (parts, len) = match job.slot {
            WHOLE => (1, line_len),
            _ => (
                self.part_items.ceiling(line_len).max(1) as u32,
                line_len.wrapping_sub(start).min(self.part_items.divisor()),
            ),
        };
        let is_taken = (self.shortest..=self.longest).contains(&line_len) && job.part < parts;
        is_taken.then_some(Part { job, source, line_len, parts, start, len: len as u32 })
    }
}

impl<S: Source<Item: Number>> Part<S> {
    /// The keys of `N` items of the part that lie `step` apart from `first` on. Those past its end are the last one's.
    ///
    /// # Safety
    /// It is not empty.
    #[inline]
    pub(super) unsafe fn keys<const N: usize>(
        &self,
        key: &SortKey<Itself>,
        first: u32,
        step: u32,
    ) -> [<S::Item as Number>::Bits; N] {
        let (mut pending, mut keys) = ([MaybeUninit::uninit(); N], [Number::ZERO; N]);
        let source = arch::pin_position(self.source.skip(self.start));
        // SAFETY: the caller's promise.
        unsafe {
            for nth in 0..N {
                let at = (first + nth as u32 * step).min(self.len - 1);
                pending[nth].write(source.skip(at.into()).read(true));
            }
            issue_singles::<S, _>(&mut pending, N, |_| true);
            for nth in 0..N {
                keys[nth] = key.of(pending[nth].assume_init().finish());
            }
        }
        keys
    }

    /// Asks for the `items` from `first` on to be cached, with a line of the cache for each `thread`.
    #[inline]
    pub(super) fn prefetch(&self, first: u32, items: u32, thread: u32) {
        let ahead = thread * (arch::LINE_BYTES / S::ITEM_BYTES as u32).max(1);
        let item = self.source.skip(self.start + u64::from(first) + u64::from(ahead));
        // SAFETY: it lies in the part.
        unsafe { item.prefetch(ahead < items.min(self.len.saturating_sub(first))) }
    }
}

/// A grid-stride loop over segments, which lists the parts of those that blocks take.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ListJobs {
    pub jobs: Jobs,
    /// How many slots have been asked for. It starts as 0.
    pub asked: GlobalPtr<u64>,
    /// How many there are. Only segments that overlap can run out of them, and are then not divided.
    pub slots: u64,
}

impl Kernel for ListJobs {
    const MAX_THREADS: u32 = ELEMENT_THREADS;

    #[inline]
    fn run(&self) {
        let Jobs { set, shortest, part_items, list: Some(list), report, .. } = self.jobs else {
            return;
        };
        // SAFETY: blocks are whole warps.
        let (warp, mut line) = (unsafe { Warp::new() }, u64::from(grid_thread()));
        while warp.ballot(line < set.count()) != 0 {
            // SAFETY: the list has room for a job for each line that is long enough, and for each slot.
            unsafe {
                let len = if line < set.count() { set.line(line, report).1 } else { 0 };
                let (mut parts, mut slot) = (part_items.ceiling(len), WHOLE);
                if parts > 1 {
                    let first = arch::atomic::<u64>(
                        Space::Global,
                        AtomicOp::Add,
                        self.asked.address(),
                        parts,
                    );
                    (parts, slot) = if first + parts <= self.slots {
                        (parts, first as u32)
                    } else {
                        (1, WHOLE)
                    };
                }
                let count = if len >= shortest { parts as u32 } else { 0 };
                list.push(warp, count, (line, slot), |(line, slot), part| Job { line, part, slot });
            }
            line += u64::from(arch::grid_dim()[0] * ELEMENT_THREADS);
        }
    }
}
