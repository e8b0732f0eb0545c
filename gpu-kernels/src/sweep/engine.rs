//! The single-pass scan that every stage runs on.

use super::chain::Chain;
use crate::Plain;
use crate::arch::{self, Space, WARP_LANES};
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

/// The most rows that a warp holds.
const MOST_ROWS: usize = 16;

/// The registers that a lane spends on its rows, in bytes. More hide latency, and fit fewer blocks.
const HELD_BYTES: usize = 128;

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
        // SAFETY: the caller's promise.
        let count = if self.count == 0 {
            self.len
        } else {
            unsafe { arch::read(Space::Global, self.count).assume_init() }
        };
        if count > self.len {
            report.raise(Fault::TooLong, count);
            return 0;
        }
        count
    }
}

/// 32 consecutive items, one for each lane, of the stretch that a warp has.
///
/// Its parts are kept apart so that rows differ by a constant, which costs no instruction.
#[derive(Clone, Copy)]
pub struct Row {
    pub warp: Warp,
    /// The offset of the stretch in the input.
    pub start: u64,
    /// The items in the stretch's earlier rows.
    pub above: u32,
    /// The items in the stretch.
    items: u32,
}

impl Row {
    #[inline]
    pub fn has_item(self) -> bool {
        (self.above as i32) < self.items as i32 - self.warp.lane() as i32
    }

    /// Whether the lane takes part in a scan, and the lane that ends up with its total. With `pads`,
    /// a lane without an item has an identity.
    #[inline]
    pub fn scanning(self, pads: bool) -> (bool, u32) {
        if pads {
            (true, WARP_LANES - 1)
        } else {
            (self.has_item(), (self.items - self.above).min(WARP_LANES) - 1)
        }
    }

    /// The lane's position in the stretch.
    #[inline]
    pub fn place(self) -> u32 {
        self.above + self.warp.lane()
    }

    #[inline]
    pub fn offset(self) -> u64 {
        self.start + u64::from(self.place())
    }

    /// Whether the lane has the input's first item.
    #[inline]
    pub fn is_very_first(self) -> bool {
        self.above == 0 && self.offset() == 0
    }

    /// The position of the lane's item.
    #[inline]
    pub fn within<S: Source>(self, source: S) -> S {
        source.skip(self.start).skip(self.warp.lane().into()).skip(self.above.into())
    }
}

/// What a sweep scans, and what it writes.
///
/// Each warp first scans its own stretch, a row at a time, and holds what each item will need. Once
/// the warp knows what came before its stretch, each item is emitted.
pub trait Stage: Plain {
    /// What is read.
    type Source: Source;
    /// What is kept for one item.
    type Held: Copy;
    /// What a warp carries from row to row.
    type Local: Copy;
    /// The summary of a stretch or more.
    type Carry: Plain;

    /// The fingerprint of the types that it reads and writes.
    const LAYOUT: u64;

    /// Whether it can scan and emit rows and lanes without items, which saves asking about each.
    #[inline]
    fn pads(&self) -> bool {
        true
    }

    /// Where the items are.
    fn source(&self) -> Self::Source;

    /// Scans a row. `local` is `None` before the first. A lane past the end has the last item again.
    ///
    /// # Safety
    /// `item` is the row's, and all lanes call it.
    unsafe fn scan(
        &self,
        row: Row,
        item: <Self::Source as Source>::Item,
        local: Option<Self::Local>,
    ) -> (MaybeUninit<Self::Held>, Self::Local);

    /// The summary of the stretch at `start`.
    fn summarise(&self, start: u64, local: Self::Local) -> Self::Carry;

    fn combine(&self, a: Self::Carry, b: Self::Carry) -> Self::Carry;

    /// # Safety
    /// `held` is what the scan gave the lane. `before` precedes the stretch.
    unsafe fn emit(
        &self,
        row: Row,
        held: MaybeUninit<Self::Held>,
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
    pub lead: u32,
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
    const ROWS: usize = {
        let (loaded, held) = (G::Source::ITEM_BYTES, size_of::<G::Held>());
        match HELD_BYTES / if loaded > held { loaded } else { held } {
            0 => 1,
            rows @ ..MOST_ROWS => rows,
            _ => MOST_ROWS,
        }
    };
    const STRETCH: u32 = Self::ROWS as u32 * WARP_LANES;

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
        Self { stage, extent, scratch, report, lead: 0 }
    }

    #[inline]
    fn prefetch_tile(&self, tile: u32) {
        let stride = (Self::TILE / u64::from(SWEEP_THREADS)) as u32;
        let offset = u64::from(tile) * Self::TILE + u64::from(arch::thread_index()[0] * stride);
        // SAFETY: it is within the input.
        unsafe { self.stage.source().skip(offset).prefetch(offset < self.extent.len) };
    }

    /// The lane's item in each row of the stretch at `start`, or the last of the `len` items.
    ///
    /// The loads have no conditions. With one each, the compiler waits for a row before it asks for
    /// the next, to save predicate registers.
    ///
    /// # Safety
    /// The input has `len` items, at least one.
    #[inline]
    unsafe fn load(
        &self,
        warp: Warp,
        start: u64,
        len: u64,
    ) -> [MaybeUninit<<G::Source as Source>::Item>; MOST_ROWS] {
        let (mut items, source) = ([MaybeUninit::uninit(); MOST_ROWS], self.stage.source());
        // SAFETY: every offset is below `len`.
        unsafe {
            if start + u64::from(Self::STRETCH) <= len {
                let own = source.skip(start + u64::from(warp.lane()));
                for nth in 0..Self::ROWS {
                    items[nth] = own.skip(nth as u64 * u64::from(WARP_LANES)).read(true);
                }
            } else {
                let first = start.min(len - 1);
                let (source, last) = (source.skip(first), (len - 1 - first) as u32);
                for nth in 0..Self::ROWS {
                    items[nth] = source
                        .skip(last.min(nth as u32 * WARP_LANES + warp.lane()).into())
                        .read(true);
                }
            }
        }
        items
    }
}

impl<G: Stage> Kernel for Sweep<G> {
    const MAX_THREADS: u32 = SWEEP_THREADS;
    const MIN_BLOCKS: u32 = if size_of::<G::Carry>() <= 24 { 4 } else { 0 };
    const LAYOUT: u64 = G::LAYOUT;

    /// Blocks mostly start in order, so this is the block's own tile or a neighbour's.
    #[inline]
    fn warm_up(&self) {
        let tile = arch::block_index()[0];
        if self.lead == 0 || tile < self.lead {
            self.prefetch_tile(tile);
        }
        if self.lead > 0 {
            self.prefetch_tile(tile + self.lead);
        }
    }

    #[inline]
    fn run(&self) {
        let (stage, op) = (&self.stage, Combine(self.stage));
        // SAFETY: the constructor's promise. All threads take the same branches around collectives.
        unsafe {
            let (block, warp) = (Block::<SWEEP_THREADS>::new(), Warp::new());
            let chain = Chain::join(block, self.scratch);
            let len = self.extent.resolve(self.report);
            let tile_start = u64::from(chain.tile) * Self::TILE;
            if tile_start >= len {
                if chain.tile == 0 && block.thread() == 0 {
                    stage.finish(0, None, self.report);
                }
                return;
            }

            let start = tile_start + u64::from(warp.in_block() * Self::STRETCH);
            let items = len.saturating_sub(start).min(Self::STRETCH.into()) as u32;
            let row = |nth: usize| Row { warp, start, above: nth as u32 * WARP_LANES, items };

            let loaded = self.load(warp, start, len);
            let (mut held, mut local) = ([MaybeUninit::uninit(); MOST_ROWS], None);
            for nth in 0..Self::ROWS {
                if !stage.pads() && row(nth).above >= items {
                    break;
                }
                let (own, next) = stage.scan(row(nth), loaded[nth].assume_init(), local);
                (held[nth], local) = (own, Some(next));
            }

            let total = local.map(|local| stage.summarise(start, local));
            let busy = ((len - tile_start).min(Self::TILE) as u32).div_ceil(Self::STRETCH);
            let before = chain.look_back(block, warp, (or_zeroed(total), busy), &op, self.report);
            for nth in 0..Self::ROWS {
                if stage.pads() || row(nth).has_item() {
                    stage.emit(row(nth), held[nth], before, self.report);
                }
            }
            if warp.lane() == 0 && items > 0 && start + u64::from(items) == len {
                let after = |total| before.map_or(total, |before| stage.combine(before, total));
                stage.finish(len, total.map(after), self.report);
            }
        }
    }
}
