//! What the kernels rely on, checked for sizes and cards that the simulator is too slow for.

use super::*;
use crate::grid::{MAX_BLOCKS, MAX_THREADS};
use crate::ops::{ArgMax, Masked, Total};
use crate::summary::{ExactSum, Stats};
use crate::{Grid, bf16};
use warpfold_kernels::device::reduce::{REDUCE_THREADS, SEARCHES_PER_BLOCK, SEGMENTS_PER_SAMPLE};
use warpfold_kernels::io::{Array, LINE_BYTES};

/// More than any card holds.
const MAX_BYTES: usize = 1 << 38;

/// Calls `check` with each card and workload, a wave, and each pair of sizes whose product fits in memory.
fn for_all(check: impl Fn(Card, &Workload, usize, (usize, usize))) {
    let cards = [(75, 1, 1024), (75, 40, 1024), (86, 84, 1536), (90, 132, 2048)];
    let workloads = [
        Workload::of::<Array<u8>, Total, _>(),
        Workload::of::<Array<f32>, Total, _>(),
        Workload::of::<Array<bf16>, ArgMax, _>(),
        Workload::of::<Array<f32>, Stats, _>(),
        Workload::of::<Array<f64>, ExactSum, _>(),
        Workload::of::<(Array<u16>, Array<u8>), Masked<Total>, _>(),
    ];
    let ordered = workloads.map(|work| Workload { commutative: false, ..work });
    let sizes = || (0..36).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (3 << bits >> 1) + 1]);
    for (architecture, multiprocessors, resident_threads) in cards {
        let card = Card { architecture, multiprocessors, resident_threads };
        for work in workloads.iter().chain(&ordered) {
            let wave = card.wave(expected_column_blocks(card, work), REDUCE_THREADS);
            let max_items = MAX_BYTES / (work.item_bytes + work.output_bytes);
            for (a, b) in sizes().flat_map(|a: usize| sizes().map(move |b| (a, b))) {
                if a > 0 && a.saturating_mul(b.max(1)) <= max_items {
                    check(card, work, wave, (a, b));
                }
            }
        }
    }
}

/// The blocks along x and y, and the threads, of a grid that CUDA accepts.
#[track_caller]
fn dimensions(grid: Grid) -> [usize; 3] {
    let Grid { blocks: [x, y, 1], threads: [threads, 1, 1], .. } = grid else { panic!("{grid:?}") };
    assert!((1..=MAX_BLOCKS[0]).contains(&x) && (1..=MAX_BLOCKS[1]).contains(&y), "{grid:?}");
    assert!(threads.is_power_of_two() && (32..=MAX_THREADS[0]).contains(&threads), "{grid:?}");
    [x, y, threads].map(|size| size as usize)
}

/// Whether `count` shares of `each` cover `len`, with none empty unless `len` is 0.
fn just_covers(count: usize, each: usize, len: usize) -> bool {
    count == len.div_ceil(each).max(1)
}

#[test]
fn even_shares_cover_each_row_and_leave_no_block_empty() {
    for_all(|card, work, wave, (a, b)| {
        let long_rows = rows_want_blocks(card, work, a, b).then_some((a, b, b));
        for (rows, len, width) in [(1, a * b, a * b), (1, a * b, b)].into_iter().chain(long_rows) {
            let wave = takes_a_wave(card, work, rows, len).then_some(wave);
            let plan = even_share(card, work, (rows, len, width), wave);
            let [results, parts, threads] = dimensions(plan.grid);
            assert_eq!((results, plan.splits), (rows, parts > 1));
            assert!(!plan.early || width == len);
            match plan.even.part_items as usize {
                0 => {
                    let peeled = LINE_BYTES as usize / work.item_bytes;
                    assert!(work.commutative && width == len);
                    assert!(parts == 1 || parts * threads * work.packet_items + peeled <= len);
                }
                part_items => assert!(just_covers(parts, part_items, len)),
            }
        }
    });
}

#[test]
fn ragged_plans_have_a_block_for_each_segment_and_each_later_part() {
    for_all(|card, work, wave, (count, each)| {
        for (len, listed) in [(count * each, false), (each, false), (each, true)] {
            let sizes = SegmentSizes { count, len, listed };
            if segments_want_blocks(card, work, sizes) {
                let RaggedPlan { blocks: plan, part_bits, .. } = ragged(card, work, sizes, wave);
                let [blocks, _, threads] = dimensions(plan.grid);
                assert!(just_covers(blocks - count + 1, 1 << part_bits, len));
                assert_eq!(plan.splits, blocks > count);
                assert!(threads <= REDUCE_THREADS as usize && !(listed && plan.splits));
            }
        }
    });
}

#[test]
fn warps_cover_the_rows_in_whole_passes() {
    for_all(|card, work, _, (count, len)| {
        let applies =
            [!rows_want_blocks(card, work, count, len), columns_are_tiny(card, work, count, len)];
        for transposed in [false, true].into_iter().filter(|&which| applies[usize::from(which)]) {
            let RowPlan { grid, warp_rows, lanes, groups } =
                rows(card, work, (count, len), transposed);
            let [blocks, _, threads] = dimensions(grid);
            assert!(just_covers(blocks, threads / LANES * warp_rows as usize, count));
            let pass_rows = if lanes == 0 { LANES * work.tiny_per_lane } else { groups as usize };
            assert!((warp_rows as usize).is_multiple_of(pass_rows));
            assert!((lanes * groups) as usize <= LANES && (lanes == 0 || !transposed));
        }
    });
}

#[test]
fn merge_path_has_a_search_for_each_boundary_and_bounded_scratch() {
    for_all(|card, work, _, (count, each)| {
        for listed in [false, true] {
            let plan = segments(card, work, SegmentSizes { count, len: count * each, listed });
            let ([blocks, _, threads], warps) = (dimensions(plan.grid), plan.warps as usize);
            assert_eq!(blocks * threads, warps * LANES);
            // The chunk's length is rounded down before it is rounded to a power of two.
            let max_warps = card.tuning().segments.max_warps;
            assert!(warps <= max_warps + (max_warps >> plan.min_chunk_bits) + threads / LANES);
            assert!(plan.overhead > 0);
            let [searching, ..] = dimensions(plan.search_grid);
            assert!(just_covers(searching, SEARCHES_PER_BLOCK as usize, warps + 1));
            if listed {
                let ([scanning, _, threads], samples) =
                    (dimensions(plan.scan_grid), plan.samples as usize);
                assert!(just_covers(samples, SEGMENTS_PER_SAMPLE as usize, count));
                // One block scans the totals of all.
                assert!(
                    just_covers(scanning, 1 << plan.range_bits, samples) && scanning <= threads
                );
            } else {
                assert_eq!(plan.scan_grid.blocks[0], 0);
            }
        }
    });
}

#[test]
fn tiles_cover_the_columns_and_parts_the_rows() {
    for_all(|card, work, wave, (columns_in_all, rows)| {
        for matrices in [1, 3, columns_in_all] {
            let width = columns_in_all.div_ceil(matrices);
            let plan = columns(card, work, (matrices, rows, width), wave);
            let ([tiles, parts, threads], layers) = (dimensions(plan.grid), plan.layers as usize);
            assert!(just_covers(tiles, plan.tile as usize, matrices * width));
            assert!((1..=threads).contains(&(plan.tile as usize * layers)));
            assert_eq!(plan.leaves as usize, if parts > 1 { tiles * parts } else { 0 });
            match plan.part_rows as usize {
                0 => assert!(work.commutative && rows >= parts * layers * work.batch_rows),
                part_rows => assert!(just_covers(parts, part_rows, rows)),
            }
        }
    });
}

#[test]
fn scans_and_searches_have_a_block_even_for_no_items() {
    let card = Card { architecture: 90, multiprocessors: 2, resident_threads: 2048 };
    let lens = [0, 100, 101, 100 << 20];
    assert_eq!(lens.map(|len| tiles(len, 100)), [1, 1, 2, 1 << 20]);
    let max_blocks = 2 * card.tuning().find_blocks_per_multiprocessor as u32;
    assert_eq!(lens.map(|len| find_blocks(card, len, 100)), [1, 1, 2, max_blocks]);
}

#[test]
fn column_scans_cover_each_line_with_no_empty_block() {
    for_all(|card, work, _, (count, len)| {
        for (items, width) in [(1, count), (16, count), (16, 0)].into_iter().filter(|_| len > 0) {
            let (lines, grid) = column_scan(card, (items, work.item_bytes), (count, len, width));
            let [tiles, parts, threads] = dimensions(grid);
            assert!((lines.tile * lines.layers) as usize <= threads, "{lines:?}");
            assert!(
                just_covers(tiles, lines.tile as usize, count)
                    && just_covers(parts, lines.part_items as usize, len),
                "{lines:?}"
            );
        }
    });
}

#[test]
fn a_large_sort_needs_a_twentieth_more_than_its_copy() {
    use warpfold_kernels::device::sort::{Batch, Bucket, PartCounts};
    for_all(|card, _, _, (len, _)| {
        for key_bytes in [1, 2, 4, 8] {
            let plan = sort(
                card,
                (len as u64, len as u64),
                4608,
                (u64::MAX >> (64 - 8 * key_bytes), false),
            );
            assert!(
                plan.passes == key_bytes
                    && plan.part_items <= PartCounts::MAX_PART_ITEMS
                    && plan.part_items.is_multiple_of(4608)
            );
            let lists = u64::from(plan.passes.min(2))
                * (plan.parts + plan.buckets)
                * size_of::<Bucket>() as u64
                + plan.batches * size_of::<Batch>() as u64;
            let counts = plan.parts * (1024 + 16)
                + u64::from(plan.passes) * PartCounts::group_bytes(plan.parts);
            let input = len as u64 * u64::from(key_bytes);
            assert!(
                input < 1 << 30 || 20 * (lists + counts) <= input,
                "{plan:?} for {len} keys of {key_bytes} bytes"
            );
        }
    });
}

#[test]
fn selections_cover_each_line_in_parts_that_hold_their_results() {
    for_all(|card, _, _, (count, len)| {
        let set = warpfold_kernels::device::LineSet::Rows { count: count as u64, len: len as u64 };
        for k in [1, 2304] {
            let plan = select(card, Selection::TopK(k), &set, ((count * len) as u64, false));
            assert!(just_covers(plan.parts as usize, plan.part_items as usize, len), "{plan:?}");
            assert!((k..=1 << 31).contains(&plan.part_items) && plan.slots < 1 << 20, "{plan:?}");
            // An entry has at most twice the bytes of a 32-bit item.
            assert!(8 * 2 * plan.slots * k <= (count * len) as u64, "{plan:?}");
        }
    });
}
