//! Sorting what fits a block's shared memory into the output.

use super::buffers::Destination;
use super::items::{PerItem, SortBlock, TileItems, shared, uniform};
use super::lists::List;
use super::ranks::{Line, Ranker};
use super::{Batch, Location, ShortLines, Sorted, Values};
use crate::arch;
use crate::error::ErrorReporter;
use crate::io::Source;
use crate::kernel::Kernel;
use crate::ops::{KeyBits, Number, Transform};
use crate::tile::{ItemCount, Sealed};
use crate::tuning::{MAX_SORT_ITEMS, SORT_THREADS};
use crate::tuples::larger;

/// What the tiles are.
#[derive(Clone, Copy)]
#[repr(C, u32)]
pub enum TileJobs {
    /// Blocks take them in a grid-stride loop.
    Batches(List<Batch>),
    Lines(ShortLines, Location),
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SortTiles<S: Source, F, V> {
    pub sorted: Sorted<S, F, V>,
    pub jobs: TileJobs,
    pub report: ErrorReporter,
    /// Whether the output needs the keys too.
    pub stores_keys: bool,
}

type TileRanker<S, F, V> = Ranker<
    SortBlock,
    <F as Transform<<S as Source>::Item>>::Output,
    KeyBits<F, <S as Source>::Item>,
    SortTiles<S, F, V>,
>;

impl<S: Source, F, V> Sealed for SortTiles<S, F, V> {}

impl<S: Source, F: Transform<S::Item, Output: Number>, V: Values> ItemCount for SortTiles<S, F, V> {
    const ITEMS: usize = Sorted::<S, F, V>::ITEMS;
    type Array<T: Copy> = PerItem<T>;

    #[inline]
    fn array<T: Copy>(value: T) -> PerItem<T> {
        [value; MAX_SORT_ITEMS]
    }
}

impl<S: Source, F: Transform<S::Item, Output: Number>, V: Values> SortTiles<S, F, V> {
    /// `before` is how many items of its line come before the tile.
    ///
    /// # Safety
    /// As for [`Ranker::sort`], and the tile's items are there.
    #[inline]
    unsafe fn sort(
        &self,
        block: SortBlock,
        tile: TileItems,
        lines: Option<&PerItem<Line>>,
        before: u64,
    ) {
        let Sorted { keys, values, .. } = &self.sorted;
        // SAFETY: the caller's promise, and no other block has these positions.
        unsafe {
            let ranker = TileRanker::<S, F, V>::new(block, shared(0));
            let to = Destination {
                block,
                tile,
                order: ranker.sort(tile, &self.sorted.keys_of(&keys.load(tile)), lines).read(tile),
                exchange: shared(TileRanker::<S, F, V>::ORDER_BYTES),
                location: Location::Output,
                start: tile.start,
                shift: |_| 0,
            };
            if self.stores_keys {
                // They are cached, and keeping them would cost registers.
                keys.store(keys.load(tile), &to);
            }
            let start = |nth: usize| lines.map_or(0, |lines| lines[nth].start());
            values.transfer(
                |nth| before + u64::from(tile.position(nth).wrapping_sub(start(nth))),
                &to,
            );
        }
    }
}

impl<S: Source, F: Transform<S::Item, Output: Number>, V: Values> Kernel for SortTiles<S, F, V> {
    const MAX_THREADS: u32 = SORT_THREADS;
    const MIN_BLOCKS: u32 = if Self::ITEMS > 1 { 2 } else { 1 };
    const SHARED_BYTES: u32 = larger(
        TileRanker::<S, F, V>::SHARED_BYTES as usize,
        (TileRanker::<S, F, V>::ORDER_BYTES + Sorted::<S, F, V>::EXCHANGE_BYTES) as usize,
    ) as u32;
    const LAYOUT: u64 = Sorted::<S, F, V>::LAYOUT;

    #[inline]
    fn run(&self) {
        // SAFETY: the plan has this shape, and all threads take the same branches around collectives.
        unsafe {
            let (block, number) = (SortBlock::new(), u64::from(arch::block_index()[0]));
            let of_batch = |batch: Batch| {
                Sorted::<S, F, V>::tile(block, batch.location, batch.start, batch.len.into())
            };
            // The next batch or item, and the end of the block's.
            let (mut next, end, len) = match self.jobs {
                // After a panic, the list and the buffers may hold anything.
                TileJobs::Batches(_)
                    if uniform(block, block.broadcast(self.report.has_panicked(), 0)) =>
                {
                    return;
                }
                TileJobs::Batches(batches) => (number, uniform(block, batches.len()).into(), 0),
                TileJobs::Lines(lines, _) if uniform(block, lines.heads.have_failed()) => return,
                TileJobs::Lines(ShortLines { set, len, window, .. }, _) => {
                    let len = if set.is_counted() {
                        uniform(block, set.line(0, self.report).1)
                    } else {
                        len
                    };
                    (number * u64::from(window), len.min((number + 1) * u64::from(window)), len)
                }
            };
            while next < end {
                let (tile, lines, before) = match &self.jobs {
                    TileJobs::Batches(batches) => {
                        let batch = uniform(block, batches.get(next as u32));
                        next += u64::from(arch::grid_dim()[0]);
                        if next < end {
                            self.sorted.prefetch(block, of_batch(batches.get(next as u32)));
                        }
                        let before =
                            u64::from(batch.earlier_tiles) * u64::from(Sorted::<S, F, V>::TILE);
                        (of_batch(batch), [Line::default(); MAX_SORT_ITEMS], before)
                    }
                    TileJobs::Lines(lines, location) => {
                        self.sorted.prefetch(
                            block,
                            Sorted::<S, F, V>::tile(block, *location, next, len - next),
                        );
                        let Some((items, heads)) =
                            lines.next(block, Self::ITEMS as u32, &mut next, (end, len))
                        else {
                            return;
                        };
                        let tile = Sorted::<S, F, V>::tile(block, *location, next, items.into());
                        next += u64::from(items);
                        (tile, heads.lines(block, tile), 0)
                    }
                };
                self.sort(
                    block,
                    TileItems { count: Self::ITEMS, ..tile.striped(block) },
                    matches!(self.jobs, TileJobs::Lines(..)).then_some(&lines),
                    before,
                );
            }
        }
    }
}
