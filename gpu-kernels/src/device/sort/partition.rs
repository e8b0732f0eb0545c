//! Counting the digits of one block's items, and moving the items by them.

use super::buffers::Destination;
use super::items::{Location, PerItem, SortBlock, TileItems, fetch_add, shared, uniform};
use super::order::{POSITION_BITS, TileOrder};
use super::{DIGITS, Digits, Sorted, Values};
use crate::arch::{self, ALL_LANES, WARP_LANES};
use crate::error::{ErrorReporter, Fault};
use crate::io::Source;
use crate::memory::SharedPtr;
use crate::ops::{Number, Transform};
use crate::tile::Group;
use crate::tuning::{MAX_SORT_ITEMS, MIN_AGGREGATED_LANES, SORT_THREADS};
use crate::tuples::larger;
use crate::unroll::array_of;
use crate::warp::Warp;

/// Each warp counts in 16 bits, so two share a row of counters.
const ROWS: u32 = SORT_THREADS / WARP_LANES / 2;

/// A row has a counter for each digit, and one for the places past a tile's end.
const ROW: u32 = DIGITS + 1;

/// The shared memory has a position for each digit and one more, then the tile's order, and then the exchange.
const POSITION_BYTES: u32 = 8 * (DIGITS + 2);

/// Consecutive items of a bucket.
#[derive(Clone, Copy)]
pub struct Part {
    pub location: Location,
    pub start: u64,
    pub len: u32,
    pub digits: Digits,
}

/// How many counters each thread clears, to clear so many rows.
const fn counter_rounds(rows: u32) -> u32 {
    (rows * ROW).div_ceil(SORT_THREADS)
}

/// The positions in shared memory, which are free for other uses between parts.
#[inline]
pub fn positions() -> SharedPtr<u64> {
    shared(0)
}

impl<S: Source, F: Transform<S::Item, Output: Number>, V: Values> Sorted<S, F, V> {
    const EXCHANGE_START: u32 = POSITION_BYTES + TileOrder::<SortBlock>::bytes(Self::TILE);

    /// The shared memory of these methods.
    pub(super) const PARTITION_BYTES: u32 = Self::EXCHANGE_START
        + larger(Self::EXCHANGE_BYTES as usize, (4 * counter_rounds(ROWS) * SORT_THREADS) as usize)
            as u32;

    /// The counters lie in the exchange, until items go through that.
    #[inline]
    fn counter(row: u32, digit: u32) -> SharedPtr<u32> {
        shared::<u32>(Self::EXCHANGE_START).skip(row * ROW).skip(digit)
    }

    /// Zeroes the first `rows` of counters. It is a collective.
    #[inline]
    fn clear_counters(block: SortBlock, rows: u32) {
        block.sync();
        for nth in 0..counter_rounds(rows) {
            // SAFETY: there are at least that many.
            unsafe { Self::counter(0, nth * SORT_THREADS + block.thread()).write(0) };
        }
        block.sync();
    }

    #[inline]
    fn first_tile(block: SortBlock, part: Part) -> TileItems {
        Self::tile(block, part.location, part.start, part.len.into())
    }

    #[inline]
    fn after_first_tile(part: Part) -> Part {
        Part {
            start: part.start + u64::from(Self::TILE),
            len: part.len.saturating_sub(Self::TILE),
            ..part
        }
    }

    /// The part's count of the digit with the caller's number, and the bits that are set and clear in its own keys.
    ///
    /// # Safety
    /// All threads call it, and the part's items are there.
    #[inline]
    pub(super) unsafe fn count(&self, block: SortBlock, mut part: Part) -> (u32, [u64; 2]) {
        let mut bits = [0; 2];
        Self::clear_counters(block, 1);
        // SAFETY: the caller's promise.
        unsafe {
            while part.len > 0 {
                let tile = Self::first_tile(block, part);
                part = Self::after_first_tile(part);
                self.keys.prefetch(block, Self::first_tile(block, part));
                let keys = self.keys_of(&self.keys.load(tile));
                let digits = part.digits.of::<F::Output>(tile, &keys);
                for nth in 0..Self::ITEMS {
                    bits = [bits[0] | keys[nth].bits(), bits[1] | !keys[nth].bits()];
                    fetch_add(Self::counter(0, digits[nth]), 1);
                }
            }
            block.sync();
            (Self::counter(0, block.thread() % DIGITS).read().assume_init(), bits)
        }
    }

    /// Adds `one` to the counter in `row` of each item's digit, and gives what that was.
    ///
    /// # Safety
    /// All lanes call it, and only atomics touch the counters meanwhile.
    #[inline]
    unsafe fn rank_in_warp(
        warp: Warp,
        (row, one): (u32, u32),
        digits: &PerItem<u32>,
    ) -> PerItem<u32> {
        let (mut ranks, lane) = ([0; MAX_SORT_ITEMS], warp.lane());
        let like_first_lane = |nth: usize| warp.ballot(digits[nth] == warp.uniform(digits[nth]));
        // SAFETY: the caller's promise.
        let add = |nth: usize, count: u32| unsafe {
            fetch_add(Self::counter(row, digits[nth]), count * one)
        };
        if like_first_lane(0).count_ones() < MIN_AGGREGATED_LANES {
            for nth in 0..Self::ITEMS {
                ranks[nth] = add(nth, 1);
                warp.sync();
            }
            return ranks;
        }
        // Atomics on one counter take turns, so the first lane adds for all that have its digit.
        for nth in 0..Self::ITEMS {
            let peers = like_first_lane(nth);
            let is_peer = peers >> lane & 1 != 0;
            if !is_peer || lane == 0 {
                ranks[nth] = add(nth, if is_peer { peers.count_ones() } else { 1 });
            }
            let as_peer =
                warp.uniform(ranks[nth]) + (peers & !(ALL_LANES << lane)).count_ones() * one;
            ranks[nth] = if is_peer { as_peer } else { ranks[nth] };
        }
        ranks
    }

    /// Turns the counters into each warp's first place for their digit, and gives the first place and the count of the
    /// caller's digit. It gives `None` if a digit has more items than `room`.
    ///
    /// # Safety
    /// All threads call it, after a barrier that followed the counting.
    #[inline]
    unsafe fn scan_counters(block: SortBlock, room: u32) -> Option<(u32, u32)> {
        let (digit, mut counts) = (block.thread(), [0; ROWS as usize]);
        // SAFETY: the caller's promise, and each digit's counters have one thread.
        unsafe {
            if digit < ROW {
                counts = array_of(|row| Self::counter(row as u32, digit).read().assume_init());
            }
            // The high half of the product is the sum of both.
            let both = |counts: u32| counts.wrapping_mul(0x1_0001) >> 16;
            let count = both(counts.iter().sum());
            let (first, total) =
                block.prefix_sum(count + u32::from(digit < DIGITS && count > room));
            if uniform(block, total) != Self::TILE {
                return None;
            }
            if digit < ROW {
                let mut place = first;
                for row in 0..ROWS {
                    let counts = counts[row as usize];
                    Self::counter(row, digit).write(place * 0x1_0001 + (counts << 16));
                    place += both(counts);
                }
            }
            Some((first, count))
        }
    }

    /// Moves a part's items. Those with the caller's digit go to `room` positions from `cursor` on.
    /// In the input, its line begins at `line_start`.
    ///
    /// Shared atomics rank each warp's items, 32 at a time. That is stable if the hardware serves lanes in order. It
    /// does not promise to, so the result is checked, and mended if need be.
    ///
    /// # Safety
    /// As for [`count`](Self::count), and those positions are the part's own.
    #[inline]
    pub(super) unsafe fn scatter(
        &self,
        block: SortBlock,
        (mut part, line_start): (Part, u64),
        location: Location,
        (mut cursor, mut room): (u64, u32),
        report: ErrorReporter,
    ) {
        let order = TileOrder::new(block, shared(POSITION_BYTES), Self::TILE);
        // SAFETY: the caller's promise. A tile is only stored if each of its digits has room.
        unsafe {
            let warp = Warp::<WARP_LANES>::new();
            let index = warp.in_block();
            let (row, half) = (index / 2, index % 2);
            while part.len > 0 {
                let striped = Self::first_tile(block, part);
                let first = index * WARP_LANES * Self::ITEMS as u32 + warp.lane();
                let tile = TileItems { first, step: WARP_LANES, ..striped };
                let items = self.keys.load(tile);
                part = Self::after_first_tile(part);
                self.prefetch(block, Self::first_tile(block, part));
                Self::clear_counters(block, ROWS);
                let digits = part.digits.of::<F::Output>(tile, &self.keys_of(&items));
                let mut ranked = Self::rank_in_warp(warp, (row, 1 << (16 * half)), &digits);
                // To save registers, one word has an item's rank among its warp's with that digit, and the digit.
                for nth in 0..Self::ITEMS {
                    ranked[nth] = arch::pin(ranked[nth] >> (16 * half) << 16 | digits[nth]);
                }
                block.sync();

                let Some((first, count)) = Self::scan_counters(block, room) else {
                    return report.abort(Fault::ChangedKey);
                };
                if block.thread() < ROW {
                    positions().skip(block.thread()).write(cursor.wrapping_sub(first.into()));
                }
                (cursor, room) = (cursor + u64::from(count), room.wrapping_sub(count));
                block.sync();

                let (mut entries, mut places) = ([0; MAX_SORT_ITEMS], [0; MAX_SORT_ITEMS]);
                for nth in 0..Self::ITEMS {
                    let (rank, digit) = (ranked[nth] >> 16, ranked[nth] & 0xffff);
                    let first = Self::counter(row, digit).field::<u16>(0).skip(half).read();
                    places[nth] = u32::from(first.assume_init()) + rank;
                    entries[nth] = (digit << POSITION_BITS) + tile.position(nth);
                }
                order.fill(Self::ITEMS, &entries, &places);
                if !self.is_unstable() && !order.is_sorted() {
                    order.sort();
                }

                let (order, exchange) = (order.read(striped), shared(Self::EXCHANGE_START));
                let shift =
                    |nth: usize| positions().skip(order[nth] >> POSITION_BITS).read().assume_init();
                let to = Destination { block, tile, order, exchange, location, start: 0, shift };
                self.keys.store(items, &to);
                self.values.transfer(|nth| tile.own_start() - line_start + tile.ahead(nth), &to);
            }
        }
    }
}
