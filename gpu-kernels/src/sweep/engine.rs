//! The single-pass scan that every stage runs on.

use super::chain::{Chain, Notes};
use super::desk::{Desk, ROUNDS};
use super::strip::Strip;
use super::{Extent, Stage};
use crate::arch::{self, WARP_LANES};
use crate::block::Block;
use crate::grid::or_zeroed;
use crate::kernel::Kernel;
use crate::ops::BinaryOp;
use crate::report::Report;
use crate::thread::{Arrays, LINE_BYTES, Source};
use crate::warp::Warp;

/// The threads in a block of [`Sweep`].
pub const SWEEP_THREADS: u32 = 256;

const WARPS: u32 = SWEEP_THREADS / WARP_LANES;

/// The tiles that are asked for before earlier work ends. More would only keep the cache busy, unless
/// the stage [is dense](Stage::DENSE).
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

    /// Adds the summary of a stretch to what came `before` it.
    ///
    /// # Safety
    /// As for [`Stage::carry`].
    #[inline]
    unsafe fn after(&self, before: Option<G::Carry>, strip: &Strip<G>, memo: G::Memo) -> G::Carry {
        // SAFETY: the caller's promise.
        let later = unsafe { self.stage.carry(strip, memo) };
        before.map_or(later, |before| self.stage.combine(before, later))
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
        // A counted input may be far shorter than its room.
        if tile >= EARLY_TILES && !(G::DENSE && self.extent.count == 0) {
            return;
        }
        let start = u64::from(tile) * Self::TILE;
        let items = self.extent.len.saturating_sub(start).min(Self::TILE) as u32;
        self.stage.source().skip(start).relocate(&mut |address, item_bytes| {
            for nth in 0..(Self::TILE as u32 * item_bytes).div_ceil(SWEEP_THREADS * LINE_BYTES) {
                let at = (nth * SWEEP_THREADS + arch::thread_index()[0]) * LINE_BYTES;
                // SAFETY: it is within the input.
                unsafe { arch::prefetch(at < items * item_bytes, address + u64::from(at)) };
            }
            address
        });
    }

    #[inline]
    fn run(&self) {
        const { assert!(ROUNDS == 2, "a lane keeps a first and a last memo") };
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
            desk.fill(warp, source, start, items, len);

            // The loops stay rolled, which halves the code.
            let rounds = arch::pin(items.div_ceil(Desk::<G>::STRETCH));
            let (mut first, mut last, mut total) = (or_zeroed(None), or_zeroed(None), None);
            for round in 0..rounds {
                let strip = Strip::load(warp, &desk, source, (start, items), round);
                let memo = *last.write(stage.summarise(&strip));
                first = if round == 0 { last } else { first };
                total = Some(self.after(total, &strip, memo));
            }

            let totals = (or_zeroed(total), tile_items.div_ceil(Self::WARP_ITEMS));
            let mut before = chain.look_back(block, warp, totals, &Combine(*stage), self.report);

            for round in 0..rounds {
                let memo = if round == 0 { first } else { last }.assume_init();
                let strip = Strip::load(warp, &desk, source, (start, items), round);
                let after = self.after(before, &strip, memo);
                // The results will overwrite the items.
                warp.sync();
                stage.emit(&strip, memo, before.replace(after), self.report);
            }
            if warp.lane() == 0 && items > 0 && start + u64::from(items) == len {
                stage.finish(len, before, self.report);
            }
        }
    }
}
