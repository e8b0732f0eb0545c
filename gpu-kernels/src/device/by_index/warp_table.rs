//! A warp's accumulators for the groups of one bucket, in shared memory.

use crate::Plain;
use crate::arch::{self, ALL_LANES, WARP_LANES};
use crate::memory::SharedPtr;
use crate::ops::Reduction;
use crate::plain::or_zeroed;
use crate::thread::ReductionOp;
use crate::tuning::{GROUP_TABLE_BYTES, MAX_GROUP_TURNS};
use crate::unroll::unroll;
use crate::warp::Warp;

/// Several accumulators for each group, for a reduction that commutes and has an identity.
///
/// Lane `n` adds to copy `n % count`, and the lanes that share a copy take turns. Unlike finding the lanes with the
/// same group, that takes a few instructions, however the items are spread.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copies<Acc> {
    /// A power of two up to 32, that leaves at most [`MAX_GROUP_TURNS`]. All copies of all groups fit a table.
    pub count: u32,
    pub identity: Acc,
}

/// It holds an `Option` of an accumulator for each group, or else the copies of each side by side.
pub struct WarpTable<'k, T: Plain, R: Reduction<T, K>, K> {
    start: SharedPtr<u8>,
    op: &'k ReductionOp<T, R, K>,
    copies: Option<&'k Copies<R::Acc>>,
}

impl<'k, T: Plain, R: Reduction<T, K>, K: Plain> WarpTable<'k, T, R, K> {
    /// Too few copies of a larger accumulator would fit to be worth the code.
    const TAKES_COPIES: bool = R::COMMUTATIVE && size_of::<R::Acc>() <= 16;

    /// That of the warp with this index.
    ///
    /// # Safety
    /// The kernel has shared memory for it, and only names groups that fit.
    #[inline]
    pub unsafe fn new(
        warp: u32,
        op: &'k ReductionOp<T, R, K>,
        copies: &'k Option<Copies<R::Acc>>,
    ) -> Self {
        let start =
            SharedPtr::new(arch::dynamic_shared().0 as u32 + warp * GROUP_TABLE_BYTES as u32);
        Self { start, op, copies: copies.as_ref().filter(|_| Self::TAKES_COPIES) }
    }

    #[inline]
    fn cell<Cell>(&self, index: u32) -> SharedPtr<Cell> {
        self.start.field::<Cell>(0).skip(index)
    }

    /// Leaves each of the first `groups` with no items. It is a collective.
    #[inline]
    pub fn clear(&self, warp: Warp, groups: u32) {
        let (mut index, cells) =
            (warp.lane(), groups * self.copies.map_or(1, |copies| copies.count));
        while index < cells {
            // SAFETY: the constructor's promise.
            unsafe {
                match self.copies {
                    Some(copies) => self.cell(index).write(copies.identity),
                    None => self.cell(index).write(None::<R::Acc>),
                }
            }
            index += WARP_LANES;
        }
        warp.sync();
    }

    /// Adds each lane's accumulator, if it has one, to its group's. It is a collective.
    ///
    /// # Safety
    /// Those groups have been cleared.
    #[inline]
    pub unsafe fn add(&self, warp: Warp, group: u32, own: Option<R::Acc>) {
        let (reduction, lane) = (&self.op.0, warp.lane());
        let Some(&Copies { count, .. }) = self.copies else {
            // SAFETY: the caller's promise.
            return unsafe { self.add_in_order(warp, group, own) };
        };
        let cell = self.cell::<R::Acc>(group.wrapping_mul(count) | lane & (count - 1));
        let own_turn =
            arch::pin(if own.is_some() { lane >> count.trailing_zeros() } else { WARP_LANES });
        let own = or_zeroed(own);
        // Turns with no lanes cost less than a loop would.
        unroll!(turn < MAX_GROUP_TURNS as usize => {
            if arch::pin(own_turn) == turn as u32 {
                // SAFETY: the caller's promise, and the lanes of a turn have accumulators and different copies.
                unsafe { cell.write(reduction.combine(cell.read().assume_init(), own.assume_init())) };
            }
            warp.sync()
        });
    }

    /// # Safety
    /// As for [`add`](Self::add), and there are no copies.
    #[inline]
    unsafe fn add_in_order(&self, warp: Warp, group: u32, own: Option<R::Acc>) {
        let (reduction, lane) = (&self.op.0, warp.lane());
        let peers = warp.match_any(group) & warp.ballot(own.is_some());
        // The lanes of a group form a list. Each takes in its successor and links to the one after, until none is left.
        let mut next = if own.is_some() {
            (peers & (ALL_LANES << lane) << 1).trailing_zeros()
        } else {
            WARP_LANES
        };
        let (mut acc, cell) = (or_zeroed(own), self.cell::<Option<R::Acc>>(group));
        // SAFETY: the caller's promise. Every lane in a list has an accumulator, and one lane writes each group.
        unsafe {
            while warp.ballot(next < WARP_LANES) != 0 {
                let (later, after) = warp.shuffle((acc, next), next);
                if next < WARP_LANES {
                    acc.write(reduction.combine(acc.assume_init(), later.assume_init()));
                    next = after;
                }
            }
            if peers.trailing_zeros() == lane {
                cell.write(Some(reduction.append(cell.read().assume_init(), acc.assume_init())));
            }
        }
        warp.sync();
    }

    /// `earlier`, and then the group's items.
    ///
    /// # Safety
    /// It has been cleared, and a barrier has followed the last addition.
    #[inline]
    pub unsafe fn after(&self, mut earlier: Option<R::Acc>, group: u32) -> Option<R::Acc> {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(&Copies { count, .. }) = self.copies else {
                return self.op.after(earlier, self.cell(group).read().assume_init());
            };
            for nth in 0..count {
                // Neighbouring threads start at different copies, which lie in different banks.
                let copy =
                    self.cell(group * count + ((nth + group) & (count - 1))).read().assume_init();
                earlier = Some(self.op.0.append(earlier, copy));
            }
        }
        earlier
    }
}
