//! The single-pass scan that every stage runs on.

use super::chain::Chain;
use super::strip::Strip;
use crate::Plain;
use crate::arch::{self, Shuffle, Space, WARP_LANES};
use crate::block::Block;
use crate::grid::or_zeroed;
use crate::kernel::Kernel;
use crate::ops::BinaryOp;
use crate::report::{Fault, Report};
use crate::thread::Source;
use crate::warp::Warp;
use core::mem::MaybeUninit;

/// The threads in a block of [`Sweep`].
pub const SWEEP_THREADS: u32 = 256;

const WARPS: u32 = SWEEP_THREADS / WARP_LANES;

/// How many items there are.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extent {
    pub len: u64,
    /// The address of a `u64` that may cut that short, or 0.
    pub count: u64,
}

impl Extent {
    /// # Safety
    /// The count, if any, is readable.
    #[inline]
    pub(super) unsafe fn resolve(self, report: Report) -> u64 {
        let count = if self.count == 0 {
            self.len
        } else {
            // SAFETY: the caller's promise.
            unsafe { arch::read(Space::Global, self.count).assume_init() }
        };
        if count > self.len {
            report.raise(Fault::TooLong, count);
            return 0;
        }
        count
    }
}

/// What a sweep scans, and what it writes.
///
/// Each lane first summarises its strip. Once it knows what came before that, it emits the results.
pub trait Stage: Plain {
    /// What is read.
    type Source: Source;
    /// What may be written to the first output for an item.
    type First: Plain;
    /// The same for the second output, or `()`.
    type Second: Plain;
    /// The summary of a strip or more.
    type Carry: Plain;

    /// The fingerprint of the types that it reads and writes.
    const LAYOUT: u64;
    /// Whether it compares each item with the one before.
    const LOOKS_BEHIND: bool = false;

    fn source(&self) -> Self::Source;

    /// A bit for each item of the strip that has a result of its own, where only some do.
    #[inline]
    fn marks(&self, _strip: &Strip<Self>) -> u32 {
        0
    }

    /// The summary of a strip that has items.
    fn summarise(&self, strip: &Strip<Self>, marks: u32) -> Self::Carry;

    fn combine(&self, a: Self::Carry, b: Self::Carry) -> Self::Carry;

    /// # Safety
    /// All lanes of a stretch that has items call it. In those with items, `before` precedes the strip.
    unsafe fn emit(
        &self,
        strip: &Strip<Self>,
        marks: u32,
        before: Option<Self::Carry>,
        report: Report,
    );

    /// # Safety
    /// One thread calls it, with the summary of all `len` items.
    unsafe fn finish(&self, len: u64, total: Option<Self::Carry>, report: Report);
}

/// The kernel. A block takes one tile, and each of its warps a stretch of that.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sweep<G> {
    stage: G,
    extent: Extent,
    scratch: u64,
    report: Report,
}

#[derive(Clone, Copy)]
struct Combine<G>(G);

impl<G: Stage> BinaryOp<G::Carry> for Combine<G> {
    #[inline]
    fn apply(&self, a: G::Carry, b: G::Carry) -> G::Carry {
        self.0.combine(a, b)
    }
}

impl<G: Stage> Sweep<G> {
    const STRETCH: u32 = Strip::<G>::STRETCH;

    /// The items in a tile.
    pub const TILE: u64 = (WARPS * Self::STRETCH) as u64;

    /// The tagged scratch that a grid needs.
    pub fn scratch_bytes(tiles: u32) -> u64 {
        Chain::<G::Carry>::scratch_bytes(tiles)
    }

    /// # Safety
    /// The stage's memory suits `extent`, the grid has a block for each tile and at least one, and
    /// the scratch is as large as it asks and has only been used by sweeps.
    pub unsafe fn new(stage: G, extent: Extent, scratch: u64, report: Report) -> Self {
        Self { stage, extent, scratch, report }
    }
}

impl<G: Stage> Kernel for Sweep<G> {
    const MAX_THREADS: u32 = SWEEP_THREADS;
    const MIN_BLOCKS: u32 = if size_of::<G::Carry>() <= 24 { 4 } else { 0 };
    const LAYOUT: u64 = G::LAYOUT;

    /// Blocks mostly start in order, so this is the block's own tile or a neighbour's.
    #[inline]
    fn warm_up(&self) {
        let strip = u64::from(arch::block_index()[0]) * u64::from(SWEEP_THREADS)
            + u64::from(arch::thread_index()[0]);
        let offset = strip * Strip::<G>::ITEMS as u64;
        // SAFETY: it is within the input.
        unsafe { self.stage.source().skip(offset).prefetch(offset < self.extent.len) };
    }

    #[inline]
    fn run(&self) {
        let (stage, op) = (&self.stage, Combine(self.stage));
        // SAFETY: the constructor's promise. All threads take the same branches around collectives.
        unsafe {
            let (block, warp) = (Block::<SWEEP_THREADS>::new(), Warp::new());
            let chain = Chain::join(block, self.scratch, Strip::<G>::notes());
            let len = self.extent.resolve(self.report);
            let tile_start = u64::from(chain.tile) * Self::TILE;
            if tile_start >= len {
                if chain.tile == 0 && block.thread() == 0 {
                    stage.finish(0, None, self.report);
                }
                return;
            }

            let start = tile_start + u64::from(warp.in_block() * Self::STRETCH);
            let strip = Strip::load(stage.source(), warp, start, len);
            let (lanes, lane, marks) = (warp.lanes(), warp.lane(), stage.marks(&strip));
            let own = or_zeroed(strip.has(0).then(|| stage.summarise(&strip, marks)));
            let scanned =
                lanes.scan_runs(own, if strip.has(0) { lane } else { 0 }, WARP_LANES, &op);
            let total = lanes.shuffle_maybe(scanned, Shuffle::From(strip.busy().saturating_sub(1)));

            let busy = ((len - tile_start).min(Self::TILE) as u32).div_ceil(Self::STRETCH);
            let before = chain.look_back(block, warp, (total, busy), &op, self.report);
            if strip.stretch == 0 {
                return;
            }
            let after = |later: MaybeUninit<G::Carry>| {
                let later = later.assume_init();
                before.map_or(later, |before| stage.combine(before, later))
            };
            if lane == strip.busy() - 1 && start + u64::from(strip.stretch) == len {
                stage.finish(len, Some(after(scanned)), self.report);
            }
            let below = lanes.shuffle_maybe(scanned, Shuffle::Up { by: 1, first: 0 });
            let before = if lane > 0 && strip.has(0) { Some(after(below)) } else { before };
            stage.emit(&strip, marks, before, self.report);
        }
    }
}
