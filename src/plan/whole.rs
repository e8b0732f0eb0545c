//! The plan for a flat array, an image, or long rows.

use super::{LANES, Order};
use crate::ops::Reduction;
use crate::queue::{Call, Region};
use crate::{Grid, Plain, Result};
use warpfold_kernels::grid::{WHOLE_THREADS, Whole};
use warpfold_kernels::instance::Image;
use warpfold_kernels::thread::Source;

const WARPS: usize = WHOLE_THREADS as usize / LANES;

/// A row up to this is one block's: a few more round trips to memory cost less than meeting another.
const SINGLE_BLOCK_BYTES: usize = 32 << 10;

/// The least that a block takes of a row that is shared. Less is more parallel, but more to collect.
const LEAST_BLOCK_BYTES: usize = 16 << 10;

/// The most that a block takes. Less evens out the end of a large launch, but is more to collect.
const MOST_BLOCK_BYTES: usize = 256 << 10;

/// How many blocks each multiprocessor gets before rows are no longer split to make more.
const ROW_BLOCKS_PER_MULTIPROCESSOR: usize = 2;

/// Up to this, an input is asked for before earlier work ends. More would only compete with that work.
const MOST_EARLY_BYTES: usize = 8 << 20;

/// Bounds the time that the collecting block spends alone.
const MOST_PARTS: usize = 4096;

/// Reduces each of `rows` runs of `len` items. They lie in rows of `width` in `source`.
///
/// # Safety
/// The items lie in `source`, the output has room, and `rows` is 1 unless `width` is `len`.
pub unsafe fn whole<S: Source, R: Reduction<S::Item, K>, K: Plain>(
    call: &mut Call,
    image: Image,
    source: S,
    order: Order<R, R::Acc>,
    rows: usize,
    len: usize,
    width: usize,
) -> Result<()> {
    let row_bytes = len * S::ITEM_BYTES;
    let in_turn = R::COMMUTATIVE && width == len;
    let busy = call.info().multiprocessors as usize * ROW_BLOCKS_PER_MULTIPROCESSOR;
    // Fewer blocks than fit would be spread unevenly, since they start while earlier work is ending.
    let blocks = if rows == 1 && row_bytes > busy * LEAST_BLOCK_BYTES {
        call.wave(image, WHOLE_THREADS)?
    } else {
        busy
    };
    // Blocks that take packets in turn end together, so one wave of them is enough at any length.
    let most_block_bytes = if in_turn && rows == 1 { usize::MAX } else { MOST_BLOCK_BYTES };
    let block_bytes =
        (rows * row_bytes).div_ceil(blocks).clamp(LEAST_BLOCK_BYTES, most_block_bytes);
    let parts = if row_bytes <= SINGLE_BLOCK_BYTES {
        1
    } else {
        ((row_bytes + block_bytes / 2) / block_bytes).clamp(1, MOST_PARTS)
    };

    let (warp_items, parts) = if in_turn {
        // Aligning the packets may cost one of them.
        (0, parts.min((len / S::PACKET_ITEMS).saturating_sub(1) / WHOLE_THREADS as usize))
    } else {
        let warp_items =
            len.div_ceil(parts * WARPS).max(1).next_multiple_of(LANES * S::BATCH_ITEMS);
        (warp_items, len.div_ceil(warp_items * WARPS))
    };
    let parts = parts.max(1) as u32;
    let early = rows * row_bytes <= MOST_EARLY_BYTES;
    let scratch_bytes =
        if parts > 1 { rows as u64 * Whole::<S, R, K>::scratch_bytes(parts) } else { 0 };
    let scratch = call.scratch(Region::Zeroed, scratch_bytes)?;

    let (len, width, warp_items, to_host) =
        (len as u64, width as u64, warp_items as u64, order.to_host.is_some());
    let first_offset = order.to_host.unwrap_or(0);
    // SAFETY: the caller's promise, and the scratch above.
    unsafe {
        let kernel = Whole {
            task: order.task(call, source),
            len,
            width,
            warp_items,
            scratch,
            first_offset,
            to_host,
            early,
        };
        call.launch(image, kernel, Grid::new([rows as u32, parts, 1], WHOLE_THREADS))
    }
}
