//! Ordering the keys of a tile in shared memory, stably, and within each of its lines.
//!
//! Each item's place is estimated by interpolating between the tile's smallest and largest key. A counting sort by the
//! whole part of that estimate, its *bin*, leaves only neighbours out of order. If a bin is crowded, merge sort takes
//! over.

use super::items::{PerItem, SortBlock, TileItems, fetch_add, shared, uniform};
use super::order::{Aligned, POSITION_BITS, RUN, TileOrder, padding};
use crate::arch::pin;
use crate::math::fast_recip;
use crate::memory::SharedPtr;
use crate::ops::{Each, KeyWord, Max, Number, WideKey, float_with_key};
use crate::tile::{Group, ItemCount, Tile, arrangement};
use crate::tuning::{MAX_SORT_ITEMS, SORT_THREADS};
use crate::unroll::array_of;
use core::marker::PhantomData;

/// The binary places of an estimate, which fills the rest of an entry.
const FRACTION_BITS: u32 = u32::BITS - 2 * POSITION_BITS;

/// A bin with this many items is crowded. It is a power of two.
const CROWDED: u32 = 32;

/// Adding it rounds a small number to an integer, and leaves that in the low bits.
const ROUNDING: f32 = (1 << 23) as f32;

/// The positions of an item's line in its tile. One register has both its start and its length.
#[derive(Clone, Copy, Default)]
pub struct Line(u32);

impl Line {
    #[inline]
    pub fn new(start: u16, len: u16) -> Self {
        Self(pin(u32::from(len) << 16 | u32::from(start)))
    }

    #[inline]
    pub fn start(self) -> u32 {
        self.0 & 0xffff
    }

    /// The entry of the item at `position`, whose key lies at a `fraction` of the range.
    #[inline]
    fn entry(self, fraction: f32, position: u32) -> u32 {
        let first = f32::from_bits(ROUNDING.to_bits() | self.start() << FRACTION_BITS);
        let width = ((self.0 >> 16 << FRACTION_BITS) - 1) as f32;
        (fraction * width + first).to_bits() << POSITION_BITS | position
    }
}

/// What merge sort compares: an item's line, its key and its position, with 16 bits for the first and for the last.
type Wide<K> = <<K as Number>::Bits as KeyWord>::Wider;

/// The difference of the floats with these keys.
#[inline]
fn distance<K: Number>(low: u64, high: u64) -> f32 {
    let [low, high] = [low, high].map(|key| float_with_key::<K>(key).widen().bits());
    match size_of::<K>() {
        8 => (f64::from_bits(high) - f64::from_bits(low)) as f32,
        _ => f32::from_bits(high as u32) - f32::from_bits(low as u32),
    }
}

/// Orders the keys of numbers of type `K`, `N` for each thread.
pub struct Ranker<K, N>(PhantomData<(K, N)>);

impl<K: Number, N: ItemCount> Ranker<K, N> {
    const TILE: u32 = SORT_THREADS * N::ITEMS as u32;

    /// The shared memory starts with the bins, which the order then replaces. From here on it has the keys.
    pub const ORDER_BYTES: u32 = TileOrder::bytes(Self::TILE);

    /// It also holds the entries of merge sort.
    pub const SHARED_BYTES: u32 = Self::ORDER_BYTES + Self::TILE * size_of::<K::Bits>() as u32;

    #[inline]
    fn key(position: u32) -> SharedPtr<K::Bits> {
        shared::<K::Bits>(Self::ORDER_BYTES).skip(position)
    }

    /// Where each key lies between the two ends, as a fraction that never falls as the key rises.
    #[inline]
    fn fractions(keys: &PerItem<K::Bits>, (low, high): (u64, u64), by_bits: bool) -> PerItem<f32> {
        let mut fractions = [0.0; MAX_SORT_ITEMS];
        // Floats usually lie more evenly by their values than by their bits.
        let scale = fast_recip(distance::<K>(low, high));
        if K::IS_FLOAT && scale.is_normal() && !by_bits {
            for nth in 0..N::ITEMS {
                fractions[nth] = distance::<K>(low, keys[nth].bits()) * scale;
            }
            return fractions;
        }
        let shift = u32::BITS.saturating_sub((high - low).leading_zeros());
        let above_low = |key: u64| {
            (<K::Bits as Number>::with_bits(key.wrapping_sub(low)).bits() >> shift) as u32 as f32
        };
        let scale = fast_recip(above_low(high));
        for nth in 0..N::ITEMS {
            fractions[nth] = above_low(keys[nth].bits()) * scale;
        }
        fractions
    }

    /// Sorts the entries by their bins, unless one is crowded.
    ///
    /// # Safety
    /// All threads call it, and nothing else uses the shared memory now. Each entry's bin is a place of the tile.
    #[inline]
    unsafe fn count_sort(block: SortBlock, order: TileOrder, entries: &PerItem<u32>) -> bool {
        let bins = shared::<u32>(0);
        let bin = |nth: usize| bins.skip(pin(entries[nth]) >> (POSITION_BITS + FRACTION_BITS));
        let own: Option<SharedPtr<Aligned<{ RUN as usize }>>> =
            (block.thread() * RUN < Self::TILE).then(|| bins.field(0).skip(block.thread()));
        let (mut places, mut counts) = ([0; MAX_SORT_ITEMS], [0; RUN as usize]);
        // SAFETY: the caller's promise.
        unsafe {
            own.inspect(|own| own.write(Aligned(counts)));
            block.sync();
            for nth in 0..N::ITEMS {
                places[nth] = fetch_add(bin(nth), 1);
            }
            block.sync();

            own.inspect(|own| counts = own.read().assume_init().0);
            let (mut sum, mut bits) = (0, 0);
            for nth in 0..RUN as usize {
                (counts[nth], sum, bits) = (sum, sum + counts[nth], bits | counts[nth]);
            }
            let (before, total) = block.prefix_sum(sum + u32::from(bits >= CROWDED));
            if uniform(block, total) != Self::TILE {
                return false;
            }
            own.inspect(|own| own.write(Aligned(array_of(|nth| before + counts[nth]))));
            block.sync();
            for nth in 0..N::ITEMS {
                places[nth] += bin(nth).read().assume_init();
            }
            block.sync();
            order.fill(N::ITEMS, entries, &places);
        }
        true
    }

    /// The entries of the sorted tile at the thread's places. With no `lines`, the tile is one.
    ///
    /// # Safety
    /// All threads call it, with a striped tile that is not empty, and with lines that divide it. Nothing else uses
    /// the shared memory after the next barrier.
    #[inline]
    pub unsafe fn sort(
        block: SortBlock,
        tile: TileItems,
        keys: &PerItem<K::Bits>,
        lines: Option<&PerItem<Line>>,
    ) -> PerItem<u32> {
        let (mut ends, mut entries) = ([K::Bits::ZERO; 2], [0; MAX_SORT_ITEMS]);
        for nth in 0..N::ITEMS {
            entries[nth] = tile.position(nth);
            ends = [ends[0].max(Number::with_bits(!keys[nth].bits())), ends[1].max(keys[nth])];
        }
        let [low, high] = uniform(block, block.all_reduce(ends, Each(Max)));
        let (low, high) = (<K::Bits as Number>::with_bits(!low.bits()).bits(), high.bits());
        if low == high {
            return entries;
        }

        for nth in 0..N::ITEMS {
            // SAFETY: the caller's promise, and the reduction had a barrier.
            unsafe { Self::key(tile.position(nth)).write(keys[nth]) };
        }
        // If a step of the key moves the estimate by two units or more, only equal keys tie.
        let is_exact = lines.is_none() && high - low < u64::from(tile.len << (FRACTION_BITS - 1));
        let fractions = Self::fractions(keys, (low, high), is_exact);
        let whole = Line::new(0, tile.len as u16);
        if let Some(lines) = lines {
            for nth in 0..N::ITEMS {
                entries[nth] = lines[nth].entry(fractions[nth], tile.position(nth));
            }
        } else {
            for nth in 0..N::ITEMS {
                entries[nth] = whole.entry(fractions[nth], tile.position(nth));
            }
        }
        for nth in 0..N::ITEMS {
            entries[nth] = if tile.has(nth) { entries[nth] } else { padding(tile.position(nth)) };
        }

        let order = TileOrder::new(block, shared(0), Self::TILE);
        // SAFETY: the caller's promise. A fraction is at most 1 but for rounding, so its estimate lies in the line.
        unsafe {
            if Self::count_sort(block, order, &entries) {
                order.sort();
                if !is_exact {
                    let key = |position| Self::key(position).read().assume_init();
                    order.break_ties(|a, b| key(a) < key(b));
                }
            } else {
                Self::merge_sort(block, order, tile, |nth| lines.map_or(0, |all| all[nth].start()));
            }
            order.read(tile)
        }
    }

    /// # Safety
    /// As for [`sort`](Self::sort), and the shared memory has the keys.
    #[inline]
    unsafe fn merge_sort(
        block: SortBlock,
        order: TileOrder,
        tile: TileItems,
        line_start: impl Fn(usize) -> u32,
    ) {
        let wide = shared::<Wide<K>>(0);
        // SAFETY: the caller's promise. The sort is by a true order, so it leaves each position once.
        unsafe {
            let mut keys = [K::Bits::ZERO; MAX_SORT_ITEMS];
            for nth in 0..N::ITEMS {
                keys[nth] = Self::key(tile.position(nth)).read().assume_init();
            }
            block.sync();
            for nth in 0..N::ITEMS {
                let line = u128::from(line_start(nth)) << (8 * size_of::<K::Bits>());
                let entry =
                    (line | u128::from(keys[nth].bits())) << 16 | u128::from(tile.position(nth));
                wide.skip(tile.position(nth)).write(WideKey::new(entry));
            }
            block.sync();
            let blocked =
                Tile::<_, _, N, arrangement::Blocked>::from_fn(block, tile.len as usize, |at| {
                    wide.skip(at).read().assume_init()
                });
            let sorted = blocked.merge_sort(|at| wide.skip(at), WideKey::is_below);
            block.sync();
            let (mut entries, mut places) = ([0; MAX_SORT_ITEMS], [0; MAX_SORT_ITEMS]);
            for nth in 0..N::ITEMS {
                places[nth] = sorted.position(nth);
                entries[nth] =
                    sorted.get(nth).map_or(places[nth], |entry| (entry.get() as u16).into());
            }
            order.fill(N::ITEMS, &entries, &places);
        }
    }
}
