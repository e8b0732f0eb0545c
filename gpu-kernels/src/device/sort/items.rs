//! Which items of a tile each thread of a sorting block has.

use crate::Plain;
use crate::arch::{self, AtomicOp, Space, WARP_LANES};
use crate::block::Block;
use crate::io::{Pending, Source, issue_singles};
use crate::memory::SharedPtr;
use crate::ops::BinaryOp;
use crate::tile::Group;
use crate::tuning::{MAX_SORT_ITEMS, SORT_THREADS};
use crate::warp::Warp;
use core::mem::MaybeUninit;

pub type SortBlock = Block<SORT_THREADS>;

/// Something for each of a thread's items.
pub type PerItem<T> = [T; MAX_SORT_ITEMS];

/// Which buffer has a bucket's items. They have the same positions in each.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Location {
    /// Only whole lines lie there.
    Input,
    Output,
    Scratch,
}

/// The items of one tile that a thread loads: `count` places, `step` apart.
///
/// The places past the tile's end get copies of its last item, and stay past the end. So only the stores
/// to global memory need a condition, and nothing keeps the other accesses from overlapping.
#[derive(Clone, Copy)]
pub struct TileItems {
    pub location: Location,
    pub start: u64,
    /// The items of all threads.
    pub len: u32,
    pub first: u32,
    pub step: u32,
    pub count: usize,
}

impl TileItems {
    /// A striped tile with the most items for each thread, that lies in no buffer of a sort.
    #[inline]
    pub fn of_group<G: Group>(group: G, len: u32) -> Self {
        Self {
            location: Location::Input,
            start: 0,
            len,
            first: group.rank(),
            step: G::MAX_SIZE,
            count: MAX_SORT_ITEMS,
        }
    }

    #[inline]
    pub fn position(&self, nth: usize) -> u32 {
        self.first + nth as u32 * self.step
    }

    /// The position in the buffer of the thread's first item.
    #[inline]
    pub fn own_start(&self) -> u64 {
        self.start + u64::from(self.first)
    }

    /// How far its `nth` lies after that. Added as a constant, it costs no instruction.
    #[inline]
    pub fn ahead(&self, nth: usize) -> u64 {
        nth as u64 * u64::from(self.step)
    }

    #[inline]
    pub fn has(&self, nth: usize) -> bool {
        ((nth as u32 * self.step) as i32) < self.len as i32 - self.first as i32
    }

    /// The same tile in the striped arrangement.
    #[inline]
    pub fn striped(self, block: SortBlock) -> Self {
        Self { first: block.thread(), step: SORT_THREADS, ..self }
    }

    /// # Safety
    /// The tile is not empty, and `at` gives the source at each of its positions.
    #[inline]
    pub unsafe fn load<S: Source>(&self, at: impl Fn(u32) -> S) -> PerItem<MaybeUninit<S::Item>> {
        let (mut pending, mut items) =
            ([MaybeUninit::uninit(); MAX_SORT_ITEMS], [MaybeUninit::uninit(); MAX_SORT_ITEMS]);
        // SAFETY: the caller's promise.
        unsafe {
            for nth in 0..self.count {
                pending[nth].write(at(self.position(nth).min(self.len - 1)).read(true));
            }
            issue_singles::<S, _>(&mut pending, self.count, |_| true);
            for nth in 0..self.count {
                items[nth].write(pending[nth].assume_init().finish());
            }
        }
        items
    }
}

/// Divides positions in a tile by a row's length, with one multiplication.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RowLen {
    pub len: u32,
    /// 2^31 divided by that, and rounded up.
    inverse: u32,
}

impl RowLen {
    /// `len` is not 0.
    #[inline]
    pub fn new(len: u32) -> Self {
        Self { len, inverse: (u32::MAX / 2) / len.max(1) + 1 }
    }

    /// The row and the column of a position.
    #[inline]
    pub fn divide(self, position: u32) -> (u32, u32) {
        let row = ((u64::from(position << 1) * u64::from(self.inverse)) >> 32) as u32;
        (row, position.wrapping_sub(row.wrapping_mul(self.len)))
    }
}

/// The kernel's shared memory, from this byte on.
#[inline]
pub fn shared<T>(byte: u32) -> SharedPtr<T> {
    SharedPtr::new(arch::dynamic_shared().0 as u32 + byte)
}

/// [`Warp::uniform`].
#[inline]
pub fn uniform<T: Plain>(_: impl Group, value: T) -> T {
    // SAFETY: the groups that sort have whole warps.
    unsafe { Warp::<WARP_LANES>::new() }.uniform(value)
}

/// # Safety
/// Only atomics touch the counter meanwhile.
#[inline]
pub unsafe fn fetch_add(counter: SharedPtr<u32>, count: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe {
        arch::atomic::<u32>(Space::Shared, AtomicOp::Add, counter.address().into(), count.into())
            as u32
    }
}

/// The combination of all threads' values, as a [`uniform`] one. It is also a barrier.
#[inline]
pub fn vote<G: Group, T: Plain>(group: G, value: T, op: impl BinaryOp<T>) -> T {
    // A block's reduction has one of its own.
    if const { G::MAX_SIZE == WARP_LANES } {
        group.barrier();
    }
    uniform(group, group.all_reduce(value, op))
}
