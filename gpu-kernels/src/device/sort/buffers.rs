//! Where keys or values lie between passes, and how a tile of them moves.

use super::items::{Location, PerItem, RowLen, SortBlock, TileItems};
use super::order::position_in;
use crate::arch::{LINE_BYTES, pin_position};
use crate::io::{Readable, Source};
use crate::memory::SharedPtr;
use crate::ops::DivideBy;
use crate::plain::{Word, Words};
use crate::tuning::MAX_SORT_ITEMS;
use core::mem::MaybeUninit;

/// The three places of the keys, or of the values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Buffers<S, O> {
    pub input: S,
    pub output: O,
    pub scratch: O,
    /// The length of the input's rows, if it cannot be read as one.
    pub rows: Option<DivideBy<false>>,
    /// Whether each item's offset in its line stands in for the input. The items are then `u32` or `u64`.
    pub are_offsets: bool,
}

impl<S: Source, O: Readable<Item = S::Item>> Buffers<S, O> {
    #[inline]
    fn stored(&self, location: Location) -> O {
        if location == Location::Output { self.output } else { self.scratch }
    }

    /// # Safety
    /// The tile's items are there, and it is not empty.
    #[inline]
    pub(super) unsafe fn load(&self, tile: TileItems) -> PerItem<MaybeUninit<S::Item>> {
        // SAFETY: the caller's promise.
        unsafe {
            match (tile.location, self.rows) {
                (Location::Input, None) => {
                    let first = pin_position(self.input.skip(tile.start));
                    tile.load(|at| first.skip(at.into()))
                }
                (Location::Input, Some(rows)) => {
                    // Only a tile that spans rows divides again, and 32 bits are enough for that.
                    let (first_row, first_column) = rows.divide(tile.start);
                    let [left, len] = [rows.divisor() - first_column, rows.divisor()]
                        .map(|items| items.min(u32::MAX.into()) as u32);
                    let len = RowLen::new(len);
                    tile.load(|at| {
                        let (down, column) = len.divide(at.wrapping_sub(left));
                        let row = first_row + if at < left { 0 } else { u64::from(down) + 1 };
                        let column =
                            if at < left { first_column + u64::from(at) } else { column.into() };
                        self.input.for_result(row).skip_rows(row).skip(column)
                    })
                }
                (location, _) => {
                    let first = pin_position(self.stored(location).skip(tile.start)).source();
                    tile.load(|at| first.skip(at.into()))
                }
            }
        }
    }

    /// Asks for a tile to be cached.
    ///
    /// # Safety
    /// Its items are there.
    #[inline]
    pub(super) unsafe fn prefetch(
        &self,
        block: SortBlock,
        TileItems { location, start, len, .. }: TileItems,
    ) {
        let at = block.thread() * (LINE_BYTES / size_of::<S::Item>() as u32).max(1);
        if at >= len {
            return;
        }
        let position = start + u64::from(at);
        // SAFETY: the caller's promise.
        unsafe {
            match location {
                Location::Input => {
                    self.input.skip(position).prefetch(self.rows.is_none() && !self.are_offsets)
                }
                _ => self.stored(location).source().skip(position).prefetch(true),
            }
        }
    }

    /// Stores a tile's items in a new order. It is a collective.
    ///
    /// The items go through shared memory, up to 8 bytes of each at a time, so that the stores coalesce. All are
    /// loaded before any is stored.
    ///
    /// # Safety
    /// The items are the tile's, and the order has each of its places once. Nothing else uses the exchange after
    /// the next barrier. The destinations are distinct, and lie in the buffer.
    #[inline]
    pub(super) unsafe fn store(
        &self,
        items: PerItem<MaybeUninit<S::Item>>,
        to: &Destination<impl Fn(usize) -> u64>,
    ) {
        let Destination { block, tile, order, exchange, location, start, ref shift } = *to;
        let (mut words, striped) =
            ([Words::new(MaybeUninit::uninit()); MAX_SORT_ITEMS], tile.striped(block));
        for nth in 0..tile.count {
            words[nth] = Words::new(items[nth]);
        }
        // SAFETY: the caller's promise.
        unsafe {
            match const { Words::<S::Item>::COUNT % 2 } {
                0 => exchange_words::<_, Pair>(block, tile, &order, exchange.field(0), &mut words),
                _ => exchange_words::<_, Word>(block, tile, &order, exchange.field(0), &mut words),
            }
            let first = pin_position(self.stored(location).skip(start + u64::from(striped.first)));
            for nth in 0..tile.count {
                let place = first.skip(shift(nth)).skip(striped.ahead(nth));
                if striped.has(nth) {
                    place.write(words[nth].value().assume_init());
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Pair([Word; 2]);

/// # Safety
/// As for [`Buffers::store`], and an item is a whole number of `Unit`s, which any bytes are.
#[inline]
unsafe fn exchange_words<T: Copy, Unit: Copy>(
    block: SortBlock,
    tile: TileItems,
    order: &PerItem<u32>,
    exchange: SharedPtr<Unit>,
    items: &mut PerItem<Words<T>>,
) {
    for unit in 0..size_of::<Words<T>>() / size_of::<Unit>() {
        // SAFETY: the caller's promise.
        unsafe {
            let part = |item: &mut Words<T>| (&raw mut *item).cast::<MaybeUninit<Unit>>().add(unit);
            block.sync();
            for nth in 0..tile.count {
                exchange
                    .skip(tile.position(nth))
                    .write(part(&mut items[nth]).read_unaligned().assume_init());
            }
            block.sync();
            for nth in 0..tile.count {
                part(&mut items[nth])
                    .write_unaligned(exchange.skip(position_in(order[nth])).read());
            }
        }
    }
}

/// Where a tile's items go.
pub struct Destination<P> {
    pub block: SortBlock,
    pub tile: TileItems,
    /// The entries of the tile's order at the thread's places, in the striped arrangement.
    pub order: PerItem<u32>,
    /// Shared memory for 4 bytes of each item, or 8 if they are larger.
    pub exchange: SharedPtr<u8>,
    pub location: Location,
    /// The item at the thread's `nth` place goes to `start`, plus that place, plus `shift(nth)`. The sum wraps.
    pub start: u64,
    pub shift: P,
}
