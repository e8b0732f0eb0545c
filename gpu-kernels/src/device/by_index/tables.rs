//! Reducing one piece of a bucket to a table with an accumulator for each group.

use super::check::report_bad;
use super::warp_table::WarpTable;
use super::{Buckets, CheckGroup, Copies};
use crate::Plain;
use crate::arch::{self, WARP_LANES, pin_position};
use crate::block::Block;
use crate::device::reduce::ReduceParams;
use crate::io::{Integer, Pending, Source, issue_singles};
use crate::kernel::Kernel;
use crate::layout::mix;
use crate::memory::{GlobalPtr, SharedArray, Storage};
use crate::ops::{Reduction, Transform};
use crate::tuning::{GROUP_TABLE_BYTES, GROUP_THREADS, SINGLES_PER_THREAD};
use crate::unroll::{array_of, unroll};
use crate::warp::Warp;
use core::mem::MaybeUninit;
use core::ops::Range;

const WARPS: u32 = GROUP_THREADS / WARP_LANES;

/// Each block takes one piece, and each of its warps consecutive items of that into a table of its own.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GroupTables<I, S: Source, R: Reduction<S::Item, K>, K> {
    pub params: ReduceParams<S, R, K>,
    pub indices: I,
    pub buckets: Buckets,
    /// A table for each piece.
    pub tables: GlobalPtr<Option<R::Acc>>,
    pub copies: Option<Copies<R::Acc>>,
}

impl<I: Source<Item: Integer>, S: Source, R: Reduction<S::Item, K>, K: Plain>
    GroupTables<I, S, R, K>
{
    /// A table has room for 2 to this power groups.
    pub const TABLE_BITS: u32 = (GROUP_TABLE_BYTES / size_of::<Option<R::Acc>>()).ilog2();

    /// # Safety
    /// All lanes call it. The table is the warp's and has been cleared, and the `items` are of one bucket.
    #[inline]
    unsafe fn add_all(&self, warp: Warp, table: &WarpTable<S::Item, R, K>, items: Range<u32>) {
        let Buckets { chunk, groups, sorted: (sorted_groups, sorted_positions), .. } = self.buckets;
        let (check, is_sorted) = (CheckGroup { groups }, self.buckets.count() > 1);
        // A group, or a position in the chunk.
        let read = |from: GlobalPtr<u32>, at: u32| {
            // SAFETY: the caller's promise.
            unsafe { from.skip(at.into()).read().assume_init() }
        };
        let (indices, values) = (
            pin_position(self.indices.skip(chunk.start)),
            pin_position(self.params.source.skip(chunk.start)),
        );
        let mut first = items.start;
        while first < items.end {
            let at = |nth: usize| first + nth as u32 * WARP_LANES + warp.lane();
            // A lane past the end loads the last item again, so that no load has a condition.
            let mut positions: [u32; SINGLES_PER_THREAD] =
                array_of(|nth| at(nth).min(items.end - 1));
            let offset = |position: u32| chunk.start + u64::from(position);
            // SAFETY: the caller's promise, and the sorted positions are the chunk's.
            unsafe {
                let (mut groups, mut pending) =
                    ([0; SINGLES_PER_THREAD], [MaybeUninit::zeroed(); SINGLES_PER_THREAD]);
                if is_sorted {
                    groups = array_of(|nth| read(sorted_groups, positions[nth]));
                    positions = array_of(|nth| read(sorted_positions, positions[nth]));
                } else {
                    pending = array_of(|nth| {
                        MaybeUninit::new(indices.skip(positions[nth].into()).read(true))
                    });
                }
                let mut values: [_; SINGLES_PER_THREAD] =
                    array_of(|nth| MaybeUninit::new(values.skip(positions[nth].into()).read(true)));
                issue_singles::<S, _>(&mut values, SINGLES_PER_THREAD, |_| true);
                if !is_sorted {
                    issue_singles::<I, _>(&mut pending, SINGLES_PER_THREAD, |_| true);
                    groups =
                        array_of(|nth| check.transform(pending[nth].assume_init().finish(), 0));
                }
                report_bad(groups, |nth| offset(positions[nth]), chunk.report);

                unroll!(nth < SINGLES_PER_THREAD => {
                    let own = self.params.op.0.map(values[nth].assume_init().finish(), offset(positions[nth]));
                    table.add(warp, groups[nth] % (1 << Self::TABLE_BITS), (at(nth) < items.end).then_some(own))
                });
            }
            first += SINGLES_PER_THREAD as u32 * WARP_LANES;
        }
    }
}

impl<I: Source<Item: Integer>, S: Source, R: Reduction<S::Item, K>, K: Plain> Kernel
    for GroupTables<I, S, R, K>
{
    const MAX_THREADS: u32 = GROUP_THREADS;
    const SHARED_BYTES: u32 = SharedArray::<u8, { WARPS as usize * GROUP_TABLE_BYTES }>::BYTES;
    const LAYOUT: u64 = mix(I::LAYOUT, ReduceParams::<S, R, K>::LAYOUT);

    #[inline]
    fn run(&self) {
        // SAFETY: the plan has this shape and the scratch, and all threads take the same branches around collectives.
        unsafe {
            let (block, warp) = (Block::<GROUP_THREADS>::new(), Warp::<WARP_LANES>::new());
            // After a panic, the scratch may hold anything.
            if warp.uniform(
                self.params.is_unneeded() | block.broadcast(self.params.report.has_panicked(), 0),
            ) {
                return;
            }
            let (number, len) = (arch::block_index()[0], self.buckets.table_len());
            let piece = self.buckets.piece(number, self.buckets.chunk.len());
            let [start, end] =
                warp.uniform(piece.map_or([0; 2], |(_, items)| [items.start, items.end]));
            if start == end {
                return;
            }
            let items = start..end;
            let (table, own) =
                (|warp| WarpTable::new(warp, &self.params.op, &self.copies), warp.in_block());
            // With no groups, bad indices still go to the first place.
            table(own).clear(warp, len.max(1));
            let each = (items.end - items.start).div_ceil(GROUP_THREADS) * WARP_LANES;
            self.add_all(
                warp,
                &table(own),
                items.start + own * each..items.end.min(items.start + (own + 1) * each),
            );
            block.sync();

            for group in (block.thread()..len).step_by(GROUP_THREADS as usize) {
                let mut total = None;
                for warp in 0..arch::pin(WARPS) {
                    total = table(warp).after(total, group);
                }
                self.tables
                    .skip(u64::from(number) * u64::from(len) + u64::from(group))
                    .write(total);
            }
        }
    }
}
