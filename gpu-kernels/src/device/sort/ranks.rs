//! Ordering the keys of a tile in shared memory, stably, and within each of its lines.
//!
//! Each item's place is estimated by interpolating between the tile's smallest and largest key. A counting sort by the
//! whole part of that estimate, its *bin*, leaves only neighbours out of order. If a bin is crowded, merge sort takes
//! over.

use super::items::{PerItem, TileItems, fetch_add, uniform, vote};
use super::order::{Aligned, POSITION_BITS, RUN, TileOrder, padding};
use crate::arch::pin;
use crate::math::fast_recip;
use crate::memory::SharedPtr;
use crate::ops::{Each, KeyWord, Max, Number, WideKey, float_with_key};
use crate::tile::{Group, ItemCount, Tile, arrangement};
use crate::tuning::MAX_SORT_ITEMS;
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

/// The difference of the floats with these keys.
#[inline]
fn distance<K: Number>(low: u64, high: u64) -> f32 {
    let [low, high] = [low, high].map(|key| float_with_key::<K>(key).widen().bits());
    match size_of::<K>() {
        8 => (f64::from_bits(high) - f64::from_bits(low)) as f32,
        _ => f32::from_bits(high as u32) - f32::from_bits(low as u32),
    }
}

/// Sorts `N` keys for each thread of a warp or a block.
///
/// They are those of numbers of type `K`. If `Key` is wider than that needs, its low word breaks ties.
#[derive(Clone, Copy)]
pub struct Ranker<G, K, Key, N> {
    group: G,
    memory: SharedPtr<u8>,
    types: PhantomData<(K, Key, N)>,
}

impl<G: Group, K: Number, Key: KeyWord, N: ItemCount> Ranker<G, K, Key, N> {
    const TILE: u32 = G::MAX_SIZE * N::ITEMS as u32;

    /// The shared memory starts with the bins, which the order then replaces. From here on it has the keys.
    pub const ORDER_BYTES: u32 = TileOrder::<G>::bytes(Self::TILE);

    /// It also holds the entries of merge sort.
    pub const SHARED_BYTES: u32 = Self::ORDER_BYTES + Self::TILE * size_of::<Key>() as u32;

    #[inline]
    pub fn new(group: G, memory: SharedPtr<u8>) -> Self {
        Self { group, memory, types: PhantomData }
    }

    /// Where a sort leaves the key that it was given for a position.
    #[inline]
    pub fn key(&self, position: u32) -> SharedPtr<Key> {
        self.memory.field::<Key>(Self::ORDER_BYTES).skip(position)
    }

    /// Where each key lies between the two ends, as a fraction that never falls as the key rises.
    #[inline]
    fn fractions(keys: &PerItem<Key>, (low, high): (u64, u64), by_bits: bool) -> PerItem<f32> {
        let mut fractions = [0.0; MAX_SORT_ITEMS];
        let tie_bits = 8 * (size_of::<Key>() - size_of::<K::Bits>());
        // Floats usually lie more evenly by their values than by their bits.
        let above_low = |key: u64| distance::<K>(low >> tie_bits, key >> tie_bits);
        let scale = fast_recip(above_low(high));
        if K::IS_FLOAT && scale.is_normal() && !by_bits {
            for nth in 0..N::ITEMS {
                fractions[nth] = above_low(keys[nth].bits()) * scale;
            }
            return fractions;
        }
        let shift = u32::BITS.saturating_sub((high - low).leading_zeros());
        let above_low =
            |key: u64| (Key::with_bits(key.wrapping_sub(low)).bits() >> shift) as u32 as f32;
        let scale = fast_recip(above_low(high).max(1.0));
        for nth in 0..N::ITEMS {
            fractions[nth] = above_low(keys[nth].bits()) * scale;
        }
        fractions
    }

    /// Sorts the entries by their bins, unless one is crowded.
    ///
    /// # Safety
    /// All threads call it, and nothing else uses the bins now. Each entry's bin is a place of the tile.
    #[inline]
    unsafe fn count_sort(&self, order: TileOrder<G>, entries: &PerItem<u32>) -> bool {
        let (group, bins) = (self.group, self.memory.field::<u32>(0));
        let bin = |nth: usize| bins.skip(pin(entries[nth]) >> (POSITION_BITS + FRACTION_BITS));
        let own: Option<SharedPtr<Aligned<{ RUN as usize }>>> =
            (group.rank() * RUN < Self::TILE).then(|| bins.field(0).skip(group.rank()));
        let (mut places, mut counts) = ([0; MAX_SORT_ITEMS], [0; RUN as usize]);
        // SAFETY: the caller's promise.
        unsafe {
            own.inspect(|own| own.write(Aligned(counts)));
            group.barrier();
            for nth in 0..N::ITEMS {
                places[nth] = fetch_add(bin(nth), 1);
            }
            group.barrier();

            own.inspect(|own| counts = own.read().assume_init().0);
            let (mut sum, mut bits) = (0, 0);
            for nth in 0..RUN as usize {
                (counts[nth], sum, bits) = (sum, sum + counts[nth], bits | counts[nth]);
            }
            let (before, total) = group.prefix_sum(sum + u32::from(bits >= CROWDED));
            if uniform(group, total) != Self::TILE {
                return false;
            }
            own.inspect(|own| own.write(Aligned(array_of(|nth| before + counts[nth]))));
            group.barrier();
            for nth in 0..N::ITEMS {
                places[nth] += bin(nth).read().assume_init();
            }
            group.barrier();
            order.fill(N::ITEMS, entries, &places);
        }
        true
    }

    /// Finds the order of a tile, and ends with a barrier. With no `lines`, the tile is one.
    ///
    /// # Safety
    /// All threads call it, with a striped tile that is not empty, and with lines that divide it. Nothing else uses
    /// the shared memory after the next barrier.
    #[inline]
    pub unsafe fn sort(
        &self,
        tile: TileItems,
        keys: &PerItem<Key>,
        lines: Option<&PerItem<Line>>,
    ) -> TileOrder<G> {
        let (mut ends, mut entries) = ([Key::ZERO; 2], [0; MAX_SORT_ITEMS]);
        for nth in 0..N::ITEMS {
            entries[nth] = tile.position(nth);
            ends = [ends[0].max(Key::with_bits(!keys[nth].bits())), ends[1].max(keys[nth])];
        }
        let [low, high] = vote(self.group, ends, Each(Max));
        let (low, high) = (Key::with_bits(!low.bits()).bits(), high.bits());
        let order = TileOrder::new(self.group, self.memory.field(0), Self::TILE);
        // SAFETY: the caller's promise. A fraction is at most 1 but for rounding, so its estimate lies in the line.
        unsafe {
            for nth in 0..N::ITEMS {
                self.key(tile.position(nth)).write(keys[nth]);
            }
            if low == high {
                order.fill(N::ITEMS, &entries, &entries);
                return order;
            }

            // If a step of the key moves the estimate by two units or more, only equal keys tie.
            let is_exact =
                lines.is_none() && high - low < u64::from(tile.len << (FRACTION_BITS - 1));
            let fractions = Self::fractions(keys, (low, high), is_exact);
            if let Some(lines) = lines {
                for nth in 0..N::ITEMS {
                    entries[nth] = lines[nth].entry(fractions[nth], tile.position(nth));
                }
            } else {
                let whole = Line::new(0, tile.len as u16);
                for nth in 0..N::ITEMS {
                    entries[nth] = whole.entry(fractions[nth], tile.position(nth));
                }
            }
            for nth in 0..N::ITEMS {
                entries[nth] =
                    if tile.has(nth) { entries[nth] } else { padding(tile.position(nth)) };
            }

            if !self.count_sort(order, &entries) {
                self.merge_sort(order, tile, |nth| lines.map_or(0, |all| all[nth].start()));
                return order;
            }
            order.sort();
            if !is_exact {
                let key = |position| self.key(position).read().assume_init();
                order.break_ties(|a, b| key(a) < key(b));
            }
        }
        order
    }

    /// It compares an item's line, its key and its position, with 16 bits for the first and for the last.
    ///
    /// # Safety
    /// As for [`sort`](Self::sort), and the shared memory has the keys.
    #[inline]
    unsafe fn merge_sort(
        &self,
        order: TileOrder<G>,
        tile: TileItems,
        line_start: impl Fn(usize) -> u32,
    ) {
        let (group, wide) = (self.group, self.memory.field::<Key::Wider>(0));
        // SAFETY: the caller's promise. The sort is by a true order, so it leaves each position once.
        unsafe {
            let mut keys = [Key::ZERO; MAX_SORT_ITEMS];
            for nth in 0..N::ITEMS {
                keys[nth] = self.key(tile.position(nth)).read().assume_init();
            }
            group.barrier();
            for nth in 0..N::ITEMS {
                let line = u128::from(line_start(nth)) << (8 * size_of::<Key>());
                let entry =
                    (line | u128::from(keys[nth].bits())) << 16 | u128::from(tile.position(nth));
                wide.skip(tile.position(nth)).write(WideKey::new(entry));
            }
            group.barrier();
            let blocked =
                Tile::<_, _, N, arrangement::Blocked>::from_fn(group, tile.len as usize, |at| {
                    wide.skip(at).read().assume_init()
                });
            let sorted = blocked.merge_sort(|at| wide.skip(at), WideKey::is_below);
            group.barrier();
            let (mut entries, mut places) = ([0; MAX_SORT_ITEMS], [0; MAX_SORT_ITEMS]);
            for nth in 0..N::ITEMS {
                places[nth] = sorted.position(nth);
                let entry = sorted.get(nth).map_or(places[nth].into(), WideKey::get);
                entries[nth] = (entry as u16).into();
                self.key(entries[nth]).write(Key::with_bits((entry >> 16) as u64));
            }
            order.fill(N::ITEMS, &entries, &places);
        }
    }
}
