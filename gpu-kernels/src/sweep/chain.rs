//! How a tile learns the combination of all tiles before it.
//!
//! Tiles are the leaves of a tree with 32 children to a node. A tile posts its own total, and the last
//! tile under a node posts the node's. What lies before a tile is then the earlier siblings of it and
//! of each node above it. So the grouping is fixed, whatever the timing, and floats repeat bit for bit.
//! No posting waits for an earlier node's, so there is no chain of waits through the whole input.
//!
//! Tiles are numbered in the order that their blocks start. A tile therefore only waits for blocks
//! that are already running, however few the card has room for.

use super::SWEEP_THREADS;
use crate::Plain;
use crate::arch::{self, AtomicOp, Shuffle, Space, WARP_LANES};
use crate::block::Block;
use crate::grid::mailbox::{self, Mailbox};
use crate::ops::BinaryOp;
use crate::report::Report;
use crate::warp::Warp;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, offset_of};

const FAN_BITS: u32 = WARP_LANES.ilog2();
const WARPS: u32 = SWEEP_THREADS / WARP_LANES;

/// Enough for any grid. Each level has a warp to look it up.
const LEVELS: u32 = 7;

const _: () = assert!(LEVELS * FAN_BITS >= 31 && LEVELS <= WARPS);

/// A block's shared memory. Each field is written once, so each needs only one barrier.
#[repr(C)]
pub struct Notes<T> {
    ticket: u64,
    /// Each warp's total.
    totals: [T; WARPS as usize],
    /// The combination of those up to and including each warp's.
    scanned: [T; WARPS as usize],
    /// The combination of the earlier siblings at each level.
    earlier: [T; LEVELS as usize],
}

/// A tile's place in one launch's tree.
///
/// The scratch starts with a counter of launches and of tickets. Mailboxes are tagged with the launch,
/// so they never need emptying.
#[derive(Clone, Copy)]
pub struct Chain<T> {
    pub tile: u32,
    tag: u32,
    scratch: u64,
    /// The shared address of its [`Notes`].
    notes: u32,
    value: PhantomData<T>,
}

impl<T: Plain> Chain<T> {
    const SIBLINGS_BYTES: u64 = WARP_LANES as u64 * mailbox::bytes::<T>();
    /// The counter has a cache line to itself.
    const COUNTER_BYTES: u64 = 128;

    /// Every level gets as many places as the lowest, which keeps their addresses simple.
    pub fn scratch_bytes(tiles: u32) -> u64 {
        let families = u64::from(tiles.div_ceil(WARP_LANES) * LEVELS);
        if tiles > 1 { Self::COUNTER_BYTES + families * Self::SIBLINGS_BYTES } else { 0 }
    }

    /// The shared address of the `nth` value of the field at `field` bytes.
    #[inline]
    fn note(self, field: usize, nth: u32) -> u64 {
        (self.notes + field as u32 + nth * size_of::<T>() as u32).into()
    }

    /// Gives the block its tile.
    ///
    /// # Safety
    /// Every block calls it once. The scratch is that large, and has only been used by chains.
    #[inline]
    pub unsafe fn join(block: Block<SWEEP_THREADS>, scratch: u64, notes: u32) -> Self {
        let (tiles, note) =
            (arch::grid_dim()[0], u64::from(notes + offset_of!(Notes<T>, ticket) as u32));
        let mut ticket = 0;
        if tiles > 1 {
            // SAFETY: the caller's promise. The last ticket carries over into the launch count.
            unsafe {
                if block.thread() == 0 {
                    let ticket = arch::atomic(AtomicOp::Add, scratch, 1);
                    arch::write(Space::Shared, note, ticket);
                    if ticket as u32 == tiles - 1 {
                        arch::atomic(AtomicOp::Add, scratch, (1 << 32) - u64::from(tiles));
                    }
                }
                block.sync();
                ticket = arch::read::<u64>(Space::Shared, note).assume_init();
            }
        }
        Self {
            tile: ticket as u32,
            tag: (ticket >> 32) as u32 | 1 << 31,
            scratch,
            notes,
            value: PhantomData,
        }
    }

    /// How many siblings come before the tile's node at `level`.
    #[inline]
    fn rank(self, level: u32) -> u32 {
        self.tile.unbounded_shr(FAN_BITS * level) % WARP_LANES
    }

    /// The mailbox of the `nth` among the tile's node at `level` and its siblings.
    #[inline]
    fn sibling(self, level: u32, nth: u32) -> Mailbox<T> {
        let family = self.tile.unbounded_shr(FAN_BITS * (level + 1)) * LEVELS + level;
        let address = self.scratch + Self::COUNTER_BYTES + u64::from(family) * Self::SIBLINGS_BYTES;
        Mailbox::new(address, nth)
    }

    /// From the `total` of each of the first `busy` warps, gives the combination of all that comes
    /// before the caller's warp, if that is one of them.
    ///
    /// # Safety
    /// All threads call it, as do those of every earlier tile. `busy` is not 0.
    #[inline]
    pub unsafe fn look_back(
        self,
        block: Block<SWEEP_THREADS>,
        warp: Warp,
        (total, busy): (MaybeUninit<T>, u32),
        op: &impl BinaryOp<T>,
        report: Report,
    ) -> Option<T> {
        let own = warp.in_block();
        let read = |field, nth| {
            // SAFETY: each use below follows the barrier after the note's write.
            unsafe { arch::read::<T>(Space::Shared, self.note(field, nth)) }
        };
        // SAFETY: the caller's promise. Each note has one writer, and is read only if it has a value.
        unsafe {
            if warp.lane() == 0 {
                arch::write(Space::Shared, self.note(offset_of!(Notes<T>, totals), own), total);
            }
            block.sync();
            let mut node = MaybeUninit::zeroed();
            if own == 0 {
                let (lanes, lane) = (warp.lanes(), warp.lane());
                let totals = read(offset_of!(Notes<T>, totals), lane % WARPS);
                let scanned = lanes.scan_first(totals, lane < busy, WARPS, op);
                if lane < busy {
                    arch::write(
                        Space::Shared,
                        self.note(offset_of!(Notes<T>, scanned), lane),
                        scanned,
                    );
                }
                node = lanes.shuffle_maybe(scanned, Shuffle::lane(busy - 1));
            }
            if arch::grid_dim()[0] > 1 && (own == 0 || self.rank(own) > 0) {
                self.climb(warp, own, node, op, report);
            }
            block.sync();

            let mut before = (0 < own && own < busy)
                .then(|| read(offset_of!(Notes<T>, scanned), own - 1).assume_init());
            let (mut level, mut ranks) = (0, self.tile);
            while ranks > 0 {
                if ranks % WARP_LANES > 0 {
                    let earlier = read(offset_of!(Notes<T>, earlier), level).assume_init();
                    before = Some(before.map_or(earlier, |later| op.apply(earlier, later)));
                }
                (level, ranks) = (level + 1, ranks / WARP_LANES);
            }
            before
        }
    }

    /// Notes the combination of the earlier siblings at `own_level`. The warp with the lowest level has
    /// the tile's total as `node`, and also posts each node that the tile is the last under.
    #[inline]
    unsafe fn climb(
        self,
        warp: Warp,
        own_level: u32,
        mut node: MaybeUninit<T>,
        op: &impl BinaryOp<T>,
        report: Report,
    ) {
        let (first_lane, mut level) = (warp.lane() == 0, own_level);
        // SAFETY: the promise made to `look_back`.
        unsafe {
            loop {
                let rank = self.rank(level);
                let goes_on = own_level == 0 && rank == WARP_LANES - 1;
                if own_level == 0 && first_lane {
                    self.sibling(level, rank).post(node.assume_init(), self.tag);
                }
                if rank == 0 || (level > own_level && !goes_on) {
                    return;
                }
                let [sibling] = mailbox::receive(
                    &[self.sibling(level, warp.lane().min(rank - 1))],
                    self.tag,
                    report,
                );
                // Lanes leave the wait one by one, and would otherwise shuffle that way, slowly.
                warp.sync();
                let earlier = warp.lanes().reduce_first(MaybeUninit::new(sibling), rank, op);
                if level == own_level && first_lane {
                    arch::write(
                        Space::Shared,
                        self.note(offset_of!(Notes<T>, earlier), level),
                        earlier,
                    );
                }
                if !goes_on {
                    return;
                }
                if first_lane {
                    node.write(op.apply(earlier.assume_init(), node.assume_init()));
                }
                level += 1;
            }
        }
    }
}
