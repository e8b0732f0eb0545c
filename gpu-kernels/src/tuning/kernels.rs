//! The constants that the kernels are compiled with.
//!
//! One PTX serves every architecture, so these are the same on all. They were tuned on sm_90.

// Loads

/// The most bytes in a packet of several items.
pub const PACKET_BYTES: usize = 64;

/// The most items in a packet: a 16-byte load of bytes.
pub const MAX_PACKET_ITEMS: usize = 16;

/// The most indices in a packet of a gather, each of which takes a load and an address of its own.
pub const GATHER_PACKET_ITEMS: usize = 4;

/// The most packets that a thread has in flight. More hide latency, and cost registers.
pub const BATCH_PACKETS: usize = 4;

/// The most bytes that a thread loads before it uses any. More hide latency, and cost registers.
pub const BATCH_BYTES: usize = 96;

/// From this many threads, packets are aligned to a cache line. Each thread still peels at most one item.
pub const LINE_THREADS: u32 = 256;

/// A thread with an accumulator larger than this asks for its next batch early. It has few other warps
/// to hide behind, but the extra requests keep the cache too busy for the full speed of memory.
pub const PREFETCHING_BYTES: usize = 48;

// Collectives

/// Up to this many warps' totals are combined by each thread alone, which beats shuffles while few,
/// and even `redux.sync` if one thread wants one word.
pub const SERIAL_WARPS: u32 = 8;

// Reductions

/// A transform up to this size is cheaper to copy than to point at.
pub const COPIED_TRANSFORM_BYTES: usize = 64;

/// The most batches that a lane adds one after another. Fewer round better, and cost shuffles.
pub const SERIAL_BATCHES: u32 = 32;

/// The most tiny ranges that a lane takes at once. More hide latency, and cost registers.
pub const MAX_TINY_PER_LANE: usize = 4;

/// The most items of a narrow matrix that a lane loads at once. More hide latency, and cost registers.
pub const NARROW_LANE_ITEMS: usize = 4;

/// A lane loads fewer if they, their addresses and two accumulators would take more than this.
pub const NARROW_REGISTER_BYTES: usize = 72;

/// The most such items that a lane adds one after another. Fewer round better, and cost shuffles.
pub const NARROW_SERIAL_ITEMS: u32 = 64;

/// The threads of a block that reduces rows. Few, since a block holds its place until its last warp ends.
pub const ROW_THREADS: u32 = 128;

/// The same for segments, whose warps differ more in their work.
pub const SEGMENT_THREADS: u32 = 64;

/// The threads of a block that reduces columns. More share a tall tile without a second block.
pub const COLUMN_THREADS: u32 = 256;

/// The threads of a block that searches the merge path. Its time is all latency, so the size matters little.
pub const SEARCH_THREADS: u32 = 128;

/// The threads of a block that scans lengths. It also bounds the blocks, whose totals one block scans.
pub const LENGTH_SCAN_THREADS: u32 = 1024;

// Single-pass scans and search

/// The threads of a block that scans. More make fewer tiles to look back over, and wait longer at barriers.
pub const SCAN_THREADS: u32 = 256;

/// The tiles that are prefetched before earlier work ends. More would only keep the cache busy, unless
/// every item has a result.
pub const EARLY_TILES: u32 = 128;

/// The registers that a lane spends on its items of a warp tile, in bytes. More lower the occupancy.
pub const SCAN_REGISTER_BYTES: usize = 108;

/// The shared memory for each lane of a scan. It lets four blocks fit on sm_90, and one on sm_75.
pub const SCAN_SHARED_LANE_BYTES: usize = 216;

/// Bounds the code of a scan, which combines aggregates once for each item of a lane.
pub const UNROLLED_AGGREGATE_BYTES: usize = 512;

/// The threads of a block that searches. More read further past a match.
pub const FIND_THREADS: u32 = 256;

// Element-wise work

/// The threads of a block that copies, fills or scatters.
pub const ELEMENT_THREADS: u32 = 256;

/// The items that a thread loads at once where it cannot use packets. More hide latency, and cost registers.
pub const SINGLES_PER_THREAD: usize = 4;

// Scans of columns

/// The registers that a thread spends on its items of a step, in bytes. More hide latency, and lower the occupancy.
pub const COLUMN_SCAN_BYTES: usize = 64;

/// The most such items. Each has a register to itself, however small it is.
pub const MAX_COLUMN_SCAN_ITEMS: usize = 16;

// Histograms

/// The threads of a block that counts. More share one set of counters, which leaves fewer to add up.
pub const HISTOGRAM_THREADS: u32 = 1024;

/// A block caches 2 to this power bins, if it has too many to count in shared memory. They fit on every card.
pub const HISTOGRAM_CACHE_BITS: u32 = 12;

/// The cells that the range of given edges is cut into. More leave fewer edges to search, and take longer to fill.
pub const GUIDE_CELLS: u32 = 4095;

/// The batches that each lane loads before its warp moves on. More spend less on finding the next items.
pub const HISTOGRAM_BATCHES: u32 = 4;

// Reduce by index

/// The threads of a block that reduces groups. More leave fewer tables in global memory.
pub const GROUP_THREADS: u32 = 256;

/// The shared memory for each warp's table of groups. More need less sorting, and lower the occupancy.
pub const GROUP_TABLE_BYTES: usize = 4096;

/// The most lanes that take turns at one copy of an accumulator. With more, finding their peers costs less.
pub const MAX_GROUP_TURNS: u32 = 4;

// Sorts

/// The threads of a block that sorts. More make longer runs to write, and leave fewer passes.
pub const SORT_THREADS: u32 = 512;

/// The most items that a thread sorts. With 9, a tile holds each bucket that two digits leave of 2^28 uniform keys.
pub const MAX_SORT_ITEMS: usize = 9;

/// The registers that a thread spends on its keys or its values, in bytes. More lower the occupancy.
pub const SORT_REGISTER_BYTES: usize = 80;

/// If this many of a warp's first items share a digit, one lane counts such items together. With fewer, finding them
/// costs more than their atomics do.
pub const MIN_AGGREGATED_LANES: u32 = 8;

/// The rows of counts that a thread loads at once. More hide latency, and cost code.
pub const COUNT_ROWS_IN_FLIGHT: usize = 8;

// Top-k and quantiles

/// The threads of a block that selects from one line. More share a threshold, and leave fewer parts to merge.
pub const SELECT_THREADS: u32 = 512;

/// The warps of a block in which each has a line of its own. Few, since a block holds its place until its last ends.
pub const SELECT_WARPS: u32 = 4;

/// Up to this many candidates, a warp ranks them by comparing all pairs. With more, counting bins is faster.
pub const WARP_PAIRED_CANDIDATES: u32 = 64;

/// The same for a block.
pub const BLOCK_PAIRED_CANDIDATES: u32 = 192;

/// The items that a thread loads at once. More hide latency, and cost registers.
pub const SELECT_ITEMS: usize = 16;

/// The same in a top-k of short lines or of 64-bit items.
pub const SELECT_FEW_ITEMS: usize = 8;
