//! The work that remains of a sort, as lists in device memory.

use super::Location;
use crate::Plain;
use crate::arch::{self, AtomicOp, Space, WARP_LANES};
use crate::block::Block;
use crate::device::LineSet;
use crate::error::ErrorReporter;
use crate::grid::Phase;
use crate::kernel::{Kernel, grid_thread};
use crate::memory::GlobalPtr;
use crate::ops::DivideBy;
use crate::tuning::ELEMENT_THREADS;
use crate::warp::Warp;
use core::mem::offset_of;

/// Items that only have to be sorted among themselves.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Bucket {
    pub(super) start: u64,
    pub(super) len: u64,
    /// The bits in which their keys may differ.
    pub(super) mask: u64,
    /// In a list, which part of the bucket the entry stands for.
    pub(super) part: u32,
    pub(super) location: Location,
}

/// Neighbouring buckets that together are shorter than a tile, or as many items of one whose keys are all equal.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Batch {
    pub(super) start: u64,
    /// How many tiles of its bucket come before it.
    pub(super) earlier_tiles: u32,
    pub(super) len: u16,
    pub(super) location: Location,
}

/// Entries, and how many there are.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct List<T> {
    pub entries: GlobalPtr<T>,
    /// It starts as 0.
    pub len: GlobalPtr<u32>,
}

impl<T: Plain> List<T> {
    /// Appends entries.
    ///
    /// # Safety
    /// All lanes call it. There is room, and no thread reads the list in this phase.
    #[inline]
    pub(crate) unsafe fn push<Job: Plain>(
        self,
        warp: Warp,
        count: u32,
        job: Job,
        entry: impl Fn(Job, u32) -> T,
    ) {
        let mut own = (self.entries, count, job);
        // SAFETY: the caller's promise.
        unsafe {
            if count > 0 {
                let first = arch::atomic::<u32>(
                    Space::Global,
                    AtomicOp::Add,
                    self.len.address(),
                    count.into(),
                );
                own.0 = self.entries.skip(first);
            }
            // A lane writes a few entries alone, and the warp shares the others.
            let mut shared = warp.ballot(count > WARP_LANES);
            let (mut now, mut nth, mut step) = (own, if count > WARP_LANES { count } else { 0 }, 1);
            loop {
                while nth < now.1 {
                    arch::keep_rolled();
                    now.0.skip(nth.into()).write(entry(now.2, nth));
                    nth += step;
                }
                if shared == 0 {
                    return;
                }
                (now, nth, step) =
                    (warp.shuffle(own, shared.trailing_zeros()), warp.lane(), WARP_LANES);
                shared &= shared - 1;
            }
        }
    }

    /// # Safety
    /// No thread writes the list in this phase.
    #[inline]
    pub(crate) unsafe fn len(self) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.len.read().assume_init() }
    }

    /// # Safety
    /// As for [`len`](Self::len), and the index is below that.
    #[inline]
    pub(crate) unsafe fn get(self, index: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.entries.skip(index.into()).read().assume_init() }
    }
}

/// The counters of one pass, which start as 0.
#[repr(C)]
struct PassCounters {
    /// The lengths of its two lists.
    lens: [u32; 2],
    /// Those of each of its [`PHASES`].
    phases: [[u64; 2]; PHASES as usize],
}

/// A pass may sample the keys, and then counts and moves them.
pub const PHASES: u32 = 3;

/// The buckets of each pass, and the batches of all.
///
/// A pass has one list with the parts of the buckets that are longer than a part, in order, and one with the others.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct WorkLists {
    /// The even passes' entries of each list, and how many entries further on those of the odd ones lie.
    pub parts: (GlobalPtr<Bucket>, u64),
    pub buckets: (GlobalPtr<Bucket>, u64),
    pub batches: List<Batch>,
    /// [`counter_bytes`](Self::counter_bytes) of zeros.
    pub counters: GlobalPtr<u8>,
    /// The items of a part: a multiple of `tile`.
    pub part_items: DivideBy<false>,
    pub tile: DivideBy<false>,
}

impl WorkLists {
    /// The size of the counters of so many passes.
    pub fn counter_bytes(passes: u32) -> u64 {
        u64::from(passes + 1) * size_of::<PassCounters>() as u64
    }

    #[inline]
    fn counter<T>(&self, pass: u32, field: usize) -> GlobalPtr<T> {
        self.counters.field::<PassCounters>(0).skip(pass.into()).field(field as u64)
    }

    #[inline]
    pub(super) fn phase(&self, pass: u32, phase: u32) -> Phase {
        Phase(self.counter(pass, offset_of!(PassCounters, phases)).skip(phase.into()))
    }

    /// A pass's list of parts, or of other buckets.
    #[inline]
    pub(super) fn list(&self, pass: u32, of_parts: bool) -> List<Bucket> {
        let (entries, odd) = if of_parts { self.parts } else { self.buckets };
        let len = self.counter(pass, offset_of!(PassCounters, lens)).skip(of_parts.into());
        List { entries: entries.skip(u64::from(pass % 2) * odd), len }
    }

    #[inline]
    pub(super) fn parts_of(&self, bucket: &Bucket) -> u32 {
        self.part_items.ceiling(bucket.len) as u32
    }

    /// Lists a bucket for a pass, unless it is empty.
    ///
    /// # Safety
    /// As for [`List::push`].
    #[inline]
    unsafe fn push_long(&self, warp: Warp, pass: u32, bucket: Bucket) {
        let parts = self.parts_of(&bucket);
        // SAFETY: the caller's promise.
        unsafe {
            self.list(pass, parts > 1)
                .push(warp, parts, bucket, |bucket, part| Bucket { part, ..bucket })
        }
    }

    /// Lists the work that a bucket still needs, if any: batches, or else that `pass`.
    ///
    /// # Safety
    /// As for [`List::push`].
    #[inline]
    pub(super) unsafe fn push(
        &self,
        warp: Warp,
        pass: u32,
        bucket @ Bucket { start, len, mask, location, .. }: Bucket,
    ) {
        let tile = self.tile.divisor();
        let (is_long, is_done) =
            (len >= tile && mask != 0, mask == 0 && location == Location::Output);
        let batches = if is_long || is_done { 0 } else { self.tile.ceiling(len) as u32 };
        // SAFETY: the caller's promise.
        unsafe {
            self.push_long(warp, pass, Bucket { len: if is_long { len } else { 0 }, ..bucket });
            self.batches.push(
                warp,
                batches,
                (start, len, location),
                |(start, len, location), earlier_tiles| {
                    let before = u64::from(earlier_tiles) * tile;
                    Batch {
                        start: start + before,
                        earlier_tiles,
                        len: (len - before).min(tile) as u16,
                        location,
                    }
                },
            );
        }
    }
}

/// A grid-stride loop over the lines, which lists those that are not shorter than a tile.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ListLines {
    pub lines: LineSet,
    pub lists: WorkLists,
    /// The bits of a key that count.
    pub mask: u64,
    /// A word that is not 0 if some segment is bad, or a null pointer.
    pub failed: GlobalPtr<u32>,
    pub report: ErrorReporter,
    /// How many `u64`s to zero first, from the lists' counters on. Only a grid of one block may have any.
    pub zeroes: u32,
    pub location: Location,
}

impl Kernel for ListLines {
    const MAX_THREADS: u32 = ELEMENT_THREADS;

    #[inline]
    fn run(&self) {
        let Self { lines, lists, mask, failed, report, zeroes, location } = *self;
        // SAFETY: the plan has this shape, and the lists have room for lines that do not overlap.
        unsafe {
            let (block, warp) = (Block::<ELEMENT_THREADS>::new(), Warp::new());
            for at in (block.thread()..zeroes).step_by(ELEMENT_THREADS as usize) {
                lists.counters.field(0).skip(at.into()).write(0_u64);
            }
            block.sync();
            if arch::read_if::<u32>(failed.address() != 0, failed.address()).assume_init() != 0 {
                return;
            }
            let mut index = u64::from(grid_thread());
            while warp.ballot(index < lines.count()) != 0 {
                let (start, len) =
                    if index < lines.count() { lines.line(index, report) } else { (0, 0) };
                let len = if len < lists.tile.divisor() { 0 } else { len };
                lists.push_long(warp, 0, Bucket { start, len, mask, part: 0, location });
                index += u64::from(arch::grid_dim()[0] * ELEMENT_THREADS);
            }
        }
    }
}
