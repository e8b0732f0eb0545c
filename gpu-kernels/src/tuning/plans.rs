//! The constants of the host's launch plans, by architecture.
//!
//! Most of them change how floats are grouped, and so the last bits of a result on that architecture.

/// All that the plans of one architecture are tuned by.
#[derive(Debug)]
pub struct PlanTuning {
    /// How many warps it takes to saturate a multiprocessor.
    pub warps_per_multiprocessor: usize,
    /// The largest input that is prefetched before earlier work ends. More would compete with that work.
    pub max_prefetched_bytes: usize,
    /// The blocks of `find` on a multiprocessor. More read further past a match.
    pub find_blocks_per_multiprocessor: usize,
    /// The blocks of `fill` on a multiprocessor. Each thread first works out its bytes, which more repeat more often.
    pub fill_blocks_per_multiprocessor: usize,
    /// The blocks on a multiprocessor of other grid-stride loops. More balance uneven work, and take longer to start.
    pub stride_blocks_per_multiprocessor: usize,
    /// The most slots in the table of `scatter`. More make fewer launches, and stay less in the L2 cache.
    pub max_scatter_slots: usize,
    /// The slots that it may have even if they are more than an eighth of the input, to spare small ones launches.
    pub min_scatter_slots: usize,
    pub even_share: EvenShareTuning,
    pub ragged: RaggedTuning,
    pub rows: RowTuning,
    pub segments: SegmentTuning,
    pub columns: ColumnTuning,
    pub column_scan: ColumnScanTuning,
    pub histogram: HistogramTuning,
    pub groups: GroupTuning,
    pub sort: SortTuning,
    pub select: SelectTuning,
}

impl PlanTuning {
    /// The tuning for a compute capability, such as 90. Only sm_90 has been measured, so all get that.
    #[inline]
    pub const fn of(_architecture: u32) -> &'static Self {
        &SM_90
    }
}

/// For flat arrays, images and long rows. A row is split into parts, each of which is one block's.
#[derive(Debug)]
pub struct EvenShareTuning {
    /// A row up to this is not split: a few more round trips to memory cost less than a last-block reduction.
    pub single_block_bytes: usize,
    /// The smallest part. Smaller ones are more parallel, but leave the last block more to combine.
    pub min_part_bytes: usize,
    /// The largest part, if there are several rows. Smaller ones shorten the tail of a launch.
    pub max_part_bytes: usize,
    /// Rows are split until each multiprocessor has this many blocks.
    pub blocks_per_multiprocessor: usize,
    /// Rows up to this are not split if there are enough of them to fill the card.
    pub max_unsplit_bytes: usize,
    /// How many such rows that takes for each multiprocessor: a wave and a half.
    pub unsplit_rows_per_multiprocessor: usize,
    /// The most parts of a row. It bounds the time that the last block runs alone.
    pub max_parts: usize,
    /// The most rows of an image that a warp adds one after another. Fewer round better, and make more parts.
    pub max_serial_rows: usize,
}

/// For segments that get a block each. The alternative, merge path, costs a launch to partition the work.
#[derive(Debug)]
pub struct RaggedTuning {
    /// Up to this many segments for each multiprocessor get a block each, however short they are.
    /// Starting more blocks takes longer than the extra launch.
    pub short_segments_per_multiprocessor: usize,
    /// Up to this many get a block each if they average `medium_segment_bytes`.
    pub medium_segments_per_multiprocessor: usize,
    /// From this length, merge path would give a warp too few segments to pay for its search.
    pub medium_segment_bytes: usize,
    /// Segments that average this much get a block each, however many there are.
    pub long_segment_bytes: usize,
    /// The largest input in which segments with separate begins and ends get a block each. Such a
    /// segment cannot be split, so one block might have to read it all.
    pub max_listed_bytes: usize,
    /// The bytes of an average segment for each thread of its block. Fewer make larger blocks.
    pub thread_bytes: usize,
    /// The smallest block. No more blocks would fit on a multiprocessor if they were smaller.
    pub min_threads: usize,
}

/// For rows that a warp or less takes.
#[derive(Debug)]
pub struct RowTuning {
    /// A longer row always gets blocks: one warp would still be on it when the rest are done.
    pub max_warp_row_bytes: usize,
    /// A row up to this never gets a block, in which most threads would be idle.
    pub min_block_row_bytes: usize,
    /// Up to this, a lane takes several rows at once, an item or a word at a time.
    pub tiny_row_bytes: usize,
    /// The same for columns. One such column is too little work to start a thread for.
    pub tiny_column_bytes: usize,
    /// The most memory traffic of a warp. More spreads its start-up cost, and less shortens the tail.
    pub warp_bytes: usize,
}

/// For many short segments, which merge path divides into one chunk for each warp.
#[derive(Debug)]
pub struct SegmentTuning {
    /// What a segment costs apart from its items, in bytes of items that take as long.
    pub overhead_bytes: usize,
    /// Up to this, a lane takes several segments at once, an item at a time.
    pub tiny_segment_bytes: usize,
    /// The same limit in items, each of which is a load of its own.
    pub tiny_segment_items: usize,
    /// The smallest chunk. Smaller ones split more segments, and take more searches.
    pub min_chunk_bytes: usize,
    /// The largest chunk. Smaller ones shorten the tail of a launch.
    pub max_chunk_bytes: usize,
    /// The fewest short segments in a chunk. Fewer spread a small input further, and take more searches.
    pub min_warp_segments: usize,
    /// Beyond this many warps, chunks grow instead. It bounds the scratch.
    pub max_warps: usize,
}

/// For columns. A block takes a tile of neighbouring columns, and a part of their rows.
#[derive(Debug)]
pub struct ColumnTuning {
    /// The widest tile of a tall matrix. Wider ones read longer runs, but leave each thread more partials.
    pub tile_columns: usize,
    /// The fewest batches of loads for a thread before rows are split further, which costs a fix-up.
    pub min_batches: usize,
    /// The most batches that a thread adds one after another. Fewer round better, and need more scratch.
    pub max_batches: usize,
    /// What it costs a block to start and to take part in the fix-up, in batches that take as long.
    pub fix_up_batches: usize,
    /// The children of an arrival tree's node that each thread combines. More make the tree shallower.
    pub children_per_thread: usize,
    /// How many blocks fit on a multiprocessor, by the registers that an accumulator of up to so many
    /// bytes usually takes. With a larger one, one block fits.
    pub blocks_by_accumulator_bytes: [(usize, u32); 2],
}

/// For scans of columns. A block takes a tile of neighbouring columns, and a part of their rows.
#[derive(Debug)]
pub struct ColumnScanTuning {
    /// The narrowest tile. Narrower ones give more blocks without splitting the rows, and read shorter runs.
    pub min_tile_bytes: usize,
    /// The blocks for each multiprocessor that tiles and parts aim at.
    pub blocks_per_multiprocessor: usize,
    /// Rows are only split, which reads them twice, if there are fewer tiles than this for each multiprocessor.
    pub unsplit_blocks_per_multiprocessor: usize,
    /// The fewest steps in a part. Fewer do not pay for the launch that finds the totals.
    pub min_part_steps: usize,
}

/// For histograms.
#[derive(Debug)]
pub struct HistogramTuning {
    /// The most counters of a block that are copies. More have fewer bank conflicts, and take longer to add up.
    pub max_copied_counters: u32,
    /// The most counters of a block. More leave too little of the L1 cache for the loads in flight.
    pub max_counters: u32,
    /// The most ranges that the bins are split into, each of which reads all items. With more, global atomics win.
    pub max_ranges: u32,
}

/// For reduce by index.
#[derive(Debug)]
pub struct GroupTuning {
    /// The items of a chunk that is sorted, for each multiprocessor. More make fewer launches, and stay less in the
    /// L2 cache.
    pub sorted_items_per_multiprocessor: usize,
    /// The fewest items of a chunk for each group, whose accumulator every chunk reads and writes.
    pub min_items_per_group: usize,
    /// The pieces for each multiprocessor that a chunk is cut into. More shorten the tail, and leave more tables.
    pub pieces_per_multiprocessor: usize,
    /// The smallest piece. It keeps the tables to a small share of the input.
    pub min_piece_items: usize,
    /// The largest piece. Smaller ones round better, since a warp adds to its table one step after another.
    pub max_piece_items: usize,
    /// The most groups whose tables one block combines. More read longer runs, and leave each thread more pieces.
    pub max_tile_groups: usize,
}

/// For sorts. A block takes one part of a long bucket at a time.
#[derive(Debug)]
pub struct SortTuning {
    /// The parts of the input for each multiprocessor. More shorten the tail, and leave more counts to add up.
    pub parts_per_multiprocessor: usize,
    /// The blocks of a sort that fit on a multiprocessor.
    pub blocks_per_multiprocessor: usize,
    /// The fewest tiles in a part, if each of those blocks still gets one. Fewer spend more on finding their counts.
    pub min_part_tiles: u64,
    /// The longest line of floats that gets no table of digits. Their top bits mostly cut such a one small enough.
    pub max_tiles_without_table: u64,
    /// The most scratch that one block zeroes. More takes longer than a command of its own.
    pub max_kernel_zeroed_bytes: u64,
    /// The most tiles in a window of short segments. More leave fewer tiles part empty, and lengthen the tail.
    pub max_window_tiles: usize,
}

/// For top-k and quantiles. A warp takes a short line, and a block one part of another.
#[derive(Debug)]
pub struct SelectTuning {
    /// The longest line of a top-k that a warp takes, if there are enough lines to fill the card.
    pub max_warp_items: u64,
    /// The longest row of a top-k that is sorted whole, and how much longer it may be for each result.
    pub sorted_row_items: u64,
    pub sorted_row_items_per_result: u64,
    /// The parts of a top-k for each multiprocessor. More leave more for one block to merge.
    pub top_k_blocks_per_multiprocessor: usize,
    /// The fewest items in a part for each result that it keeps. Fewer take more scratch.
    pub min_items_per_result: u64,
    /// The parts for each multiprocessor when finding ranks. More hide latency, and add more counts to the totals.
    pub rank_blocks_per_multiprocessor: usize,
    /// The smallest part of a segment when finding ranks. It keeps the counts to an eighth of the input.
    pub min_segment_part_items: u64,
    /// A part is a multiple of this, which is whole loads for every kernel.
    pub part_multiple: u64,
}

const SM_90: PlanTuning = PlanTuning {
    warps_per_multiprocessor: 32,
    max_prefetched_bytes: 8 << 20,
    find_blocks_per_multiprocessor: 4,
    fill_blocks_per_multiprocessor: 32,
    stride_blocks_per_multiprocessor: 64,
    max_scatter_slots: 1 << 21,
    min_scatter_slots: 1 << 17,
    even_share: EvenShareTuning {
        single_block_bytes: 32 << 10,
        min_part_bytes: 16 << 10,
        max_part_bytes: 64 << 10,
        blocks_per_multiprocessor: 2,
        max_unsplit_bytes: 256 << 10,
        unsplit_rows_per_multiprocessor: 7,
        max_parts: 4096,
        max_serial_rows: 64,
    },
    ragged: RaggedTuning {
        short_segments_per_multiprocessor: 24,
        medium_segments_per_multiprocessor: 48,
        medium_segment_bytes: 512,
        long_segment_bytes: 8 << 10,
        max_listed_bytes: 128 << 10,
        thread_bytes: 256,
        min_threads: 64,
    },
    rows: RowTuning {
        max_warp_row_bytes: 24 << 10,
        min_block_row_bytes: 4 << 10,
        tiny_row_bytes: 32,
        tiny_column_bytes: 40,
        warp_bytes: 4 << 10,
    },
    segments: SegmentTuning {
        overhead_bytes: 32,
        tiny_segment_bytes: 32,
        tiny_segment_items: 16,
        min_chunk_bytes: 4 << 10,
        max_chunk_bytes: 32 << 10,
        min_warp_segments: 8,
        max_warps: 1 << 15,
    },
    columns: ColumnTuning {
        tile_columns: 128,
        min_batches: 4,
        max_batches: 64,
        fix_up_batches: 6,
        children_per_thread: 16,
        blocks_by_accumulator_bytes: [(24, 4), (96, 2)],
    },
    column_scan: ColumnScanTuning {
        min_tile_bytes: 64,
        blocks_per_multiprocessor: 4,
        unsplit_blocks_per_multiprocessor: 1,
        min_part_steps: 4,
    },
    histogram: HistogramTuning {
        max_copied_counters: 8 << 10,
        max_counters: 40 << 10,
        max_ranges: 4,
    },
    groups: GroupTuning {
        sorted_items_per_multiprocessor: 1 << 15,
        min_items_per_group: 8,
        pieces_per_multiprocessor: 8,
        min_piece_items: 1 << 12,
        max_piece_items: 1 << 15,
        max_tile_groups: 64,
    },
    sort: SortTuning {
        parts_per_multiprocessor: 16,
        blocks_per_multiprocessor: 2,
        min_part_tiles: 16,
        max_tiles_without_table: 4,
        max_kernel_zeroed_bytes: 128 << 10,
        max_window_tiles: 4,
    },
    select: SelectTuning {
        max_warp_items: 4096,
        sorted_row_items: 200,
        sorted_row_items_per_result: 24,
        top_k_blocks_per_multiprocessor: 2,
        min_items_per_result: 32,
        rank_blocks_per_multiprocessor: 8,
        min_segment_part_items: 1 << 17,
        part_multiple: 8192,
    },
};
