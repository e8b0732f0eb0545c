//! The keys that a warp or a block keeps in shared memory, and sorts there.

use crate::Plain;
use crate::arch::{self, WARP_LANES};
use crate::block::Block;
use crate::device::sort::{PerItem, Ranker, TileItems, position_in, shared};
use crate::memory::SharedPtr;
use crate::ops::{KeyWord, Number, WideKey};
use crate::tile::{Blocked, Group, Items};
use crate::tuning::{
    BLOCK_PAIRED_CANDIDATES, MAX_SORT_ITEMS as THREAD_CANDIDATES, SELECT_THREADS, SELECT_WARPS,
    WARP_PAIRED_CANDIDATES,
};
use crate::unroll::array_of;
use crate::warp::Warp;

/// How many candidates a warp can hold.
pub const WARP_CANDIDATES: u32 = WARP_LANES * THREAD_CANDIDATES as u32;

/// How many a block can.
pub const BLOCK_CANDIDATES: u32 = SELECT_THREADS * THREAD_CANDIDATES as u32;

/// Who takes a job: [`Warps`] or [`Blocks`].
pub trait Selectors: Plain {
    type Group: Group;

    /// How many groups a block has.
    const GROUPS: u32;
    const THREADS: u32 = Self::GROUPS * Self::Group::MAX_SIZE;

    /// The caller's group, and its position in the block.
    ///
    /// # Safety
    /// The block has that many threads, and those of a group all go the same way.
    unsafe fn own() -> (Self::Group, u32);
}

#[derive(Clone, Copy)]
pub struct Warps;

#[derive(Clone, Copy)]
pub struct Blocks;

impl Selectors for Warps {
    type Group = Warp;

    const GROUPS: u32 = SELECT_WARPS;

    #[inline]
    unsafe fn own() -> (Warp, u32) {
        // SAFETY: the caller's promise.
        let warp = unsafe { Warp::new() };
        (warp, warp.in_block())
    }
}

impl Selectors for Blocks {
    type Group = Block<SELECT_THREADS>;

    const GROUPS: u32 = 1;

    #[inline]
    unsafe fn own() -> (Self::Group, u32) {
        // SAFETY: the caller's promise.
        (unsafe { Block::new() }, 0)
    }
}

/// A key of an item of type `T`, and below it 32 bits of offset.
pub type Entry<T> = <<T as Number>::Bits as KeyWord>::Wider;

#[inline]
pub fn entry<T: Number>(key: T::Bits, offset: u32) -> Entry<T> {
    WideKey::new(u128::from(key.bits()) << 32 | u128::from(offset))
}

#[inline]
pub fn key_of<T: Number>(entry: Entry<T>) -> T::Bits {
    Number::with_bits((entry.get() >> 32) as u64)
}

/// What sorts entries of 64 bits. Wider ones leave no room for its order, and take merge sort.
type EntryRanker<W, T> = Ranker<<W as Selectors>::Group, T, u64, Items<THREAD_CANDIDATES>>;

/// A group's entries, which are all different.
pub struct Candidates<W: Selectors, T: Number> {
    pub group: W::Group,
    pub entries: SharedPtr<Entry<T>>,
    /// The group's position in the grid, and how many groups that has.
    pub number: u64,
    pub groups: u64,
}

impl<W: Selectors, T: Number> Candidates<W, T> {
    pub const CAPACITY: u32 = W::Group::MAX_SIZE * THREAD_CANDIDATES as u32;

    /// Up to this many are sorted by comparing all pairs.
    const FEW: u32 = if W::GROUPS == 1 { BLOCK_PAIRED_CANDIDATES } else { WARP_PAIRED_CANDIDATES };

    const HAS_RANKER: bool = size_of::<Entry<T>>() == 8;
    const ORDER_BYTES: u32 = if Self::HAS_RANKER { EntryRanker::<W, T>::ORDER_BYTES } else { 0 };
    const GROUP_BYTES: u32 = Self::ORDER_BYTES + Self::CAPACITY * size_of::<Entry<T>>() as u32;
    pub const SHARED_BYTES: u32 = W::GROUPS * Self::GROUP_BYTES;

    /// # Safety
    /// As for [`Selectors::own`], and the kernel has the shared memory.
    #[inline]
    pub unsafe fn new() -> Self {
        // SAFETY: the caller's promise.
        let (group, index) = unsafe { W::own() };
        let entries = shared(index * Self::GROUP_BYTES + Self::ORDER_BYTES);
        let [block, blocks] = [arch::block_index()[0], arch::grid_dim()[0]]
            .map(|blocks| u64::from(blocks) * u64::from(W::GROUPS));
        Self { group, entries, number: block + u64::from(index), groups: blocks }
    }

    /// # Safety
    /// It has been written, and a barrier has followed.
    #[inline]
    pub unsafe fn get(&self, index: u32) -> Entry<T> {
        // SAFETY: the caller's promise.
        unsafe { self.entries.skip(index).read().assume_init() }
    }

    /// Sorts the first `len`. It is a collective, which begins and ends with a barrier.
    ///
    /// # Safety
    /// Those have been written, as for the methods below.
    #[inline]
    pub unsafe fn sort(&self, len: u32) {
        self.group.barrier();
        // SAFETY: the caller's promise.
        unsafe {
            if len <= Self::FEW {
                self.sort_few(len);
            } else if const { Self::HAS_RANKER } {
                self.sort_by_bins(len);
            } else {
                self.merge_sort(len);
            }
        }
        self.group.barrier();
    }

    #[inline]
    unsafe fn sort_few(&self, len: u32) {
        const MOST: usize = (WARP_PAIRED_CANDIDATES / WARP_LANES) as usize;
        let count = const { Self::FEW.div_ceil(W::Group::MAX_SIZE) as usize };
        let at = |nth: usize| self.group.rank() + nth as u32 * self.group.size();
        let (mut own, mut ranks) = ([WideKey::new(0); MOST], [0; MOST]);
        // SAFETY: the caller's promise. The entries differ, and so do their ranks.
        unsafe {
            if at(0) < len {
                (0..count).for_each(|nth| own[nth] = self.get(at(nth).min(len - 1)));
                for other in 0..len {
                    let other = self.get(other);
                    (0..count).for_each(|nth| ranks[nth] += u32::from(other.is_below(own[nth])));
                }
            }
            self.group.barrier();
            for nth in 0..count {
                if at(nth) < len {
                    self.entries.skip(ranks[nth]).write(own[nth]);
                }
            }
        }
    }

    #[inline]
    unsafe fn sort_by_bins(&self, len: u32) {
        let memory = self.entries.field(Self::ORDER_BYTES.wrapping_neg());
        let (ranker, tile) =
            (EntryRanker::<W, T>::new(self.group, memory), TileItems::of_group(self.group, len));
        // SAFETY: the caller's promise. The entries lie where the ranker has its keys.
        unsafe {
            let key = |position: u32| ranker.key(position).read().assume_init();
            let order = ranker
                .sort(tile, &array_of(|nth| key(tile.position(nth).min(len - 1))), None)
                .read(tile);
            let sorted: PerItem<u64> = array_of(|nth| key(position_in(order[nth])));
            self.group.barrier();
            for nth in 0..THREAD_CANDIDATES {
                ranker.key(tile.position(nth)).write(sorted[nth]);
            }
        }
    }

    #[inline]
    unsafe fn merge_sort(&self, len: u32) {
        // SAFETY: the caller's promise.
        unsafe {
            let tile =
                Blocked::<_, _, THREAD_CANDIDATES>::from_fn(self.group, len as usize, |at| {
                    self.get(at)
                });
            let sorted = tile.merge_sort(|at| self.entries.skip(at), WideKey::is_below);
            self.group.barrier();
            for nth in 0..THREAD_CANDIDATES {
                sorted
                    .get(nth)
                    .inspect(|&entry| self.entries.skip(sorted.position(nth)).write(entry));
            }
        }
    }
}
