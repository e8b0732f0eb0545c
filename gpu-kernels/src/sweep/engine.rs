//! The single-pass scan that every stage runs on.

use super::chain::{Chain, Notes};
use super::desk::{Desk, ROUNDS};
use super::strip::Strip;
use super::{Extent, Stage};
use crate::arch::{self, Shuffle, WARP_LANES};
use crate::block::Block;
use crate::grid::or_zeroed;
use crate::kernel::Kernel;
use crate::ops::BinaryOp;
use crate::report::Report;
use crate::thread::Source;
use crate::warp::Warp;
use core::mem::MaybeUninit;

/// The threads in a block of [`Sweep`].
pub const SWEEP_THREADS: u32 = 256;

const WARPS: u32 = SWEEP_THREADS / WARP_LANES;

/// The tiles that are asked for before earlier work ends. More would only keep the cache busy.
const EARLY_TILES: u32 = 128;

/// The kernel. A block takes one tile, and each of its warps consecutive stretches of that.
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

/// What a lane remembers of its strip while the tile waits.
#[derive(Clone, Copy)]
struct Summary<Carry: Copy> {
    marks: u32,
    /// The combination of the stretch's strips up to and including this one, if it has items.
    scanned: MaybeUninit<Carry>,
}

impl<G: Stage> Sweep<G> {
    const WARP_ITEMS: u32 = ROUNDS * Desk::<G>::STRETCH;
    const NOTES_BYTES: u32 = size_of::<Notes<G::Carry>>().next_multiple_of(16) as u32;

    /// The items in a tile.
    pub const TILE: u64 = (WARPS * Self::WARP_ITEMS) as u64;

    /// The shared memory that a block must be launched with.
    pub const SHARED_BYTES: u32 = Self::NOTES_BYTES + WARPS * Desk::<G>::BYTES;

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

    #[inline]
    fn summarise(&self, strip: &Strip<G>) -> Summary<G::Carry> {
        let marks = self.stage.marks(strip);
        let own = or_zeroed(strip.has(0).then(|| self.stage.summarise(strip, marks)));
        let (lanes, op) = (strip.warp.lanes(), Combine(self.stage));
        // SAFETY: the lanes with items come first.
        let scanned = unsafe { lanes.scan_first(own, strip.has(0), WARP_LANES, &op) };
        Summary { marks, scanned }
    }

    /// Adds the summary of the strips up to a lane's to what came `before` their stretch.
    ///
    /// # Safety
    /// `scanned` is that of a lane with items.
    #[inline]
    unsafe fn after(&self, before: Option<G::Carry>, scanned: MaybeUninit<G::Carry>) -> G::Carry {
        // SAFETY: the caller's promise.
        let later = unsafe { scanned.assume_init() };
        before.map_or(later, |before| self.stage.combine(before, later))
    }

    /// [`after`](Self::after) for the whole stretch.
    #[inline]
    fn after_stretch(
        &self,
        before: Option<G::Carry>,
        strip: &Strip<G>,
        summary: Summary<G::Carry>,
    ) -> G::Carry {
        let last = Shuffle::lane(strip.busy() - 1);
        // SAFETY: that lane has items.
        unsafe { self.after(before, strip.warp.lanes().shuffle_maybe(summary.scanned, last)) }
    }
}

impl<G: Stage> Kernel for Sweep<G> {
    const MAX_THREADS: u32 = SWEEP_THREADS;
    const MIN_BLOCKS: u32 = if size_of::<G::Carry>() <= 32 { 4 } else { 0 };
    const LAYOUT: u64 = G::LAYOUT;

    /// Blocks mostly start in order, so this is the block's own tile or a neighbour's.
    #[inline]
    fn warm_up(&self) {
        let tile = arch::block_index()[0];
        for round in 0..if tile < EARLY_TILES { ROUNDS } else { 0 } {
            let strip = (tile * ROUNDS + round) * SWEEP_THREADS + arch::thread_index()[0];
            let offset = u64::from(strip * Strip::<G>::ITEMS as u32);
            // SAFETY: it is within the input.
            unsafe { self.stage.source().skip(offset).prefetch(offset < self.extent.len) };
        }
    }

    #[inline]
    fn run(&self) {
        const { assert!(ROUNDS == 2, "a lane keeps a first and a last summary") };
        let (stage, source, shared) = (&self.stage, self.stage.source(), arch::dynamic_shared().0);
        // SAFETY: the constructor's promise. All threads take the same branches around collectives.
        unsafe {
            let (block, warp) = (Block::<SWEEP_THREADS>::new(), Warp::new());
            let chain = Chain::join(block, self.scratch, shared as u32);
            let len = self.extent.resolve(self.report);
            let tile_start = u64::from(chain.tile) * Self::TILE;
            if tile_start >= len {
                if chain.tile == 0 && block.thread() == 0 {
                    stage.finish(0, None, self.report);
                }
                return;
            }

            let (index, tile_items) = (warp.in_block(), (len - tile_start).min(Self::TILE) as u32);
            let start = tile_start + u64::from(index * Self::WARP_ITEMS);
            let items = tile_items.saturating_sub(index * Self::WARP_ITEMS).min(Self::WARP_ITEMS);
            let desk = Desk::new(shared as u32 + Self::NOTES_BYTES, index);
            desk.fill(warp, source, start, items);

            // The loops stay rolled, which halves the code.
            let rounds = arch::pin(items.div_ceil(Desk::<G>::STRETCH));
            let nothing = Summary { marks: 0, scanned: MaybeUninit::zeroed() };
            let (mut first, mut last, mut total) = (nothing, nothing, None);
            for round in 0..rounds {
                let strip = Strip::load(warp, &desk, source, (start, items), round);
                last = self.summarise(&strip);
                first = if round == 0 { last } else { first };
                total = Some(self.after_stretch(total, &strip, last));
            }

            let totals = (or_zeroed(total), tile_items.div_ceil(Self::WARP_ITEMS));
            let mut before = chain.look_back(block, warp, totals, &Combine(*stage), self.report);

            for round in 0..rounds {
                let summary = if round == 0 { first } else { last };
                let (below, exists) = warp.lanes().below(summary.scanned, 1);
                let strip = Strip::load(warp, &desk, source, (start, items), round);
                let follows = exists & strip.has(0);
                let own_before = if follows { Some(self.after(before, below)) } else { before };
                before = Some(self.after_stretch(before, &strip, summary));
                // The results will overwrite the items.
                warp.sync();
                stage.emit(&strip, summary.marks, own_before, self.report);
            }
            if warp.lane() == 0 && items > 0 && start + u64::from(items) == len {
                stage.finish(len, before, self.report);
            }
        }
    }
}
