//! Selecting from rows that are shorter than a tile, by sorting as many as fit one.

use super::Ranks;
use super::ranks::Population;
use super::top_k::item_at;
use crate::Plain;
use crate::arch;
use crate::device::sort::{Line, Ranker, RowLen, SortBlock, TileItems, position_in, shared};
use crate::io::Source;
use crate::kernel::Kernel;
use crate::memory::GlobalPtr;
use crate::ops::{CastTo, ItemOffsetPair, Itself, Number, SortKey};
use crate::thread::partition_point;
use crate::tile::Items;
use crate::tuning::{MAX_SORT_ITEMS, SORT_THREADS};
use crate::unroll::array_of;

/// The most items in such a row.
pub const MAX_SORTED_ROW: u32 = SORT_THREADS * MAX_SORT_ITEMS as u32;

type RowRanker<T> = Ranker<SortBlock, T, <T as Number>::Bits, Items<MAX_SORT_ITEMS>>;

/// What is taken from each sorted row: [`Ranks`] or [`FirstItems`].
pub trait RowResults<T: Number>: Plain {
    fn key(&self) -> SortKey<Itself>;

    /// How many results a row has.
    fn count(&self) -> u32;

    /// Writes one result of the row with this `index`, whose `len` items start at `source`. `ranked` gives the key
    /// and the offset of the item with a rank.
    ///
    /// # Safety
    /// The row and the result exist, and no other thread writes it.
    unsafe fn write(
        &self,
        row: (u64, impl Source<Item = T>, u32),
        result: u32,
        ranked: impl Fn(u32) -> (T::Bits, u32),
    );
}

/// The results of top-k.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FirstItems<T> {
    pub key: SortKey<Itself>,
    /// `k` for each row.
    pub output: GlobalPtr<ItemOffsetPair<T>>,
    pub k: u32,
}

impl<T: Number> RowResults<T> for FirstItems<T> {
    #[inline]
    fn key(&self) -> SortKey<Itself> {
        SortKey { is_one_to_one: false, ..self.key }
    }

    #[inline]
    fn count(&self) -> u32 {
        self.k
    }

    #[inline]
    unsafe fn write(
        &self,
        (index, source, len): (u64, impl Source<Item = T>, u32),
        rank: u32,
        ranked: impl Fn(u32) -> (T::Bits, u32),
    ) {
        let place = self.output.skip(index * u64::from(self.k) + u64::from(rank));
        // SAFETY: the caller's promise.
        unsafe { place.write(item_at(source, (rank < len).then(|| ranked(rank).1.into()))) }
    }
}

impl<T: CastTo<f64>> RowResults<T> for Ranks {
    #[inline]
    fn key(&self) -> SortKey<Itself> {
        Ranks::key(self)
    }

    #[inline]
    fn count(&self) -> u32 {
        self.wanted.results()
    }

    #[inline]
    unsafe fn write(
        &self,
        (index, _, len): (u64, impl Source<Item = T>, u32),
        result: u32,
        ranked: impl Fn(u32) -> (T::Bits, u32),
    ) {
        let is_number = |rank| !self.is_nan::<T>(ranked(rank).0);
        let numbers = if is_number(len - 1) { len } else { partition_point(len, is_number) };
        let population = Population { len: len.into(), nans: (len - numbers).into() };
        // SAFETY: the caller's promise.
        unsafe {
            self.deliver::<T>(index, result, population, |nth| {
                ranked(self.rank(nth, population) as u32).0
            })
        }
    }
}

/// Blocks take tiles of whole rows in a grid-stride loop.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SortedRows<S, R> {
    source: S,
    results: R,
    rows: u64,
    row_len: RowLen,
    /// The rows in a full tile.
    tile_rows: u32,
}

impl<S, R> SortedRows<S, R> {
    /// For `rows` of `len` items, which is from 1 to [`MAX_SORTED_ROW`].
    pub fn new(source: S, (rows, len): (u64, u32), results: R) -> Self {
        Self { source, results, rows, row_len: RowLen::new(len), tile_rows: MAX_SORTED_ROW / len }
    }

    /// How many tiles there are.
    pub fn tiles(&self) -> u64 {
        self.rows.div_ceil(self.tile_rows.into())
    }
}

impl<S: Source<Item: Number>, R: RowResults<S::Item>> SortedRows<S, R> {
    #[inline]
    fn row(&self, index: u64) -> S {
        self.source.for_result(index).skip_rows(index)
    }

    /// The source at a position of the tile whose rows begin with `first`.
    #[inline]
    fn at(&self, first: u64, position: u32) -> S {
        let (row, column) = self.row_len.divide(position);
        self.row(first + u64::from(row)).skip(column.into())
    }

    /// How many rows that tile has.
    #[inline]
    fn rows_from(&self, first: u64) -> u32 {
        self.rows.saturating_sub(first).min(self.tile_rows.into()) as u32
    }

    /// # Safety
    /// All threads call it, and that row exists.
    #[inline]
    unsafe fn take(&self, block: SortBlock, first: u64) {
        let (rows, len, count) = (self.rows_from(first), self.row_len.len, self.results.count());
        let (ranker, tile) =
            (RowRanker::<S::Item>::new(block, shared(0)), TileItems::of_group(block, rows * len));
        let lines = array_of(|nth| {
            Line::new((self.row_len.divide(tile.position(nth)).0 * len) as u16, len as u16)
        });
        // SAFETY: the caller's promise. A row keeps its positions in the order.
        unsafe {
            let (items, key) = (tile.load(|position| self.at(first, position)), self.results.key());
            let order =
                ranker.sort(tile, &array_of(|nth| key.of(items[nth].assume_init())), Some(&lines));
            for index in (block.thread()..rows * count).step_by(SORT_THREADS as usize) {
                let (row, result) = (index / count.max(1), index % count.max(1));
                let ranked = |rank: u32| {
                    let position = position_in(order.get(row * len + rank));
                    (ranker.key(position).read().assume_init(), position - row * len)
                };
                let index = first + u64::from(row);
                self.results.write((index, self.row(index), len), result, ranked);
            }
        }
    }
}

impl<S: Source<Item: Number>, R: RowResults<S::Item>> Kernel for SortedRows<S, R> {
    const MAX_THREADS: u32 = SORT_THREADS;
    const MIN_BLOCKS: u32 = 2;
    const SHARED_BYTES: u32 = RowRanker::<S::Item>::SHARED_BYTES;
    const LAYOUT: u64 = S::LAYOUT;

    #[inline]
    fn run(&self) {
        let [mut first, step] = [arch::block_index()[0], arch::grid_dim()[0]]
            .map(|tiles| u64::from(tiles) * u64::from(self.tile_rows));
        // SAFETY: the plan has this shape, and only positions of a tile are asked for.
        unsafe {
            let block = SortBlock::new();
            let ahead = block.thread() * (arch::LINE_BYTES / S::ITEM_BYTES as u32).max(1);
            while first < self.rows {
                if ahead < self.rows_from(first + step) * self.row_len.len {
                    self.at(first + step, ahead).prefetch(true);
                }
                self.take(block, first);
                first += step;
            }
        }
    }
}
