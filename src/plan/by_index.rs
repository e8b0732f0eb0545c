//! The plan for reduce by index.

use super::{Card, LANES};
use warpfold_kernels::tuning::{GROUP_TABLE_BYTES, MAX_GROUP_TURNS};

/// The most items in a chunk, whose positions and piece boundaries must fit 32 bits.
const MAX_CHUNK_ITEMS: usize = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub struct GroupPlan {
    /// The most items in a chunk.
    pub chunk: u32,
    pub piece_bits: u32,
    /// That of `GroupResults`.
    pub tile_bits: u32,
    /// How many bits of a group number say its bucket.
    pub bucket_bits: u32,
}

/// Plans `len` items in `groups`, of which a table holds 2 to the power `table_bits`.
#[inline]
pub fn by_index(card: Card, len: usize, groups: u32, table_bits: u32) -> GroupPlan {
    let tuning = &card.tuning().groups;
    let bits = u32::BITS - (groups.saturating_sub(1) >> table_bits).leading_zeros();
    let sorted_items = card.multiprocessors * tuning.sorted_items_per_multiprocessor;
    let limit = if bits == 0 {
        len
    } else {
        sorted_items.max(groups as usize * tuning.min_items_per_group)
    };
    // Every chunk's launches are as large as the first's.
    let chunk = len.div_ceil(len.div_ceil(limit.clamp(1, MAX_CHUNK_ITEMS)).max(1)).max(1);
    let piece = chunk / (card.multiprocessors * tuning.pieces_per_multiprocessor);
    GroupPlan {
        chunk: chunk as u32,
        piece_bits: piece.clamp(tuning.min_piece_items, tuning.max_piece_items).ilog2(),
        tile_bits: (groups as usize / card.multiprocessors)
            .clamp(1, tuning.max_tile_groups)
            .ilog2(),
        bucket_bits: bits,
    }
}

/// How many copies of each group's accumulator a table holds, if enough fit.
#[inline]
pub fn group_copies(groups: u32, accumulator_bytes: usize) -> Option<u32> {
    let fitting = GROUP_TABLE_BYTES.checked_div(groups as usize * accumulator_bytes)?;
    (fitting >= LANES / MAX_GROUP_TURNS as usize).then(|| 1 << fitting.min(LANES).ilog2())
}
