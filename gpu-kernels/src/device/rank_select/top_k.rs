//! Top-k in one read: keeping the best items so far, and passing over all that cannot beat the last of those.

use super::candidates::{Candidates, Entry, entry, key_of};
use super::jobs::Part;
use super::{Jobs, Selectors};
use crate::arch::{self, WARP_LANES};
use crate::device::sort::vote;
use crate::io::{Pending, Source};
use crate::kernel::Kernel;
use crate::limits::Limits;
use crate::memory::GlobalPtr;
use crate::ops::{ItemOffsetPair, Itself, Max, Min, Number, SortKey, WideKey};
use crate::tile::Group;
use crate::tuning::{SELECT_FEW_ITEMS, SELECT_ITEMS};
use crate::unroll::array_of;
use crate::warp::Warp;
use core::marker::PhantomData;

type Bits<S> = <<S as Source>::Item as Number>::Bits;

/// A line's item with its offset, or the pair that reads as `None`.
///
/// # Safety
/// The offset lies in the line.
#[inline]
pub(super) unsafe fn item_at<S: Source<Item: Number>>(
    line: S,
    offset: Option<u64>,
) -> ItemOffsetPair<S::Item> {
    // SAFETY: the caller's promise.
    let value =
        offset.map_or(Number::ZERO, |offset| unsafe { line.skip(offset).read(true).finish() });
    ItemOffsetPair { value, offset: offset.unwrap_or(u64::MAX) }
}

/// The indices below `len` that are the caller's in the striped arrangement.
#[inline]
fn strided<G: Group>(group: G, len: u32) -> impl Iterator<Item = u32> {
    (group.rank()..len).step_by(G::MAX_SIZE as usize)
}

/// Groups take the jobs in a grid-stride loop.
///
/// The parts of a line store their best, in order, and the last to finish selects from those in the same way.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TopK<S: Source<Item: Number>, W> {
    pub source: S,
    pub key: SortKey<Itself>,
    pub jobs: Jobs,
    /// `k` for each line.
    pub output: GlobalPtr<ItemOffsetPair<S::Item>>,
    /// `k` for each slot.
    pub best: GlobalPtr<Entry<S::Item>>,
    /// A zeroed counter for each slot, which is left zeroed.
    pub tickets: GlobalPtr<u32>,
    /// Not 0. It is at most half of a group's candidates, unless a whole line fits those.
    pub k: u32,
    pub selectors: PhantomData<W>,
}

impl<S: Source<Item: Number>, W: Selectors> TopK<S, W> {
    const SIZE: u32 = W::Group::MAX_SIZE;

    /// A key that at least `k` of the threads' `best` do not exceed, and usually not many more.
    #[inline]
    fn first_threshold(&self, group: W::Group, best: Bits<S>) -> Bits<S> {
        // SAFETY: a group has whole warps.
        let warp = unsafe { Warp::<WARP_LANES>::new() };
        let mut bound = warp.all_reduce(best, Min);
        for _ in 1..self.k.div_ceil(Self::SIZE / WARP_LANES) {
            bound = warp.all_reduce(if best > bound { best } else { Limits::HIGHEST }, Min);
        }
        vote(group, bound, Max)
    }

    /// Leaves the first `k` of `len` keys in order among the candidates, and gives how many those are.
    ///
    /// `load` gives the keys that lie the group's size apart from its first argument on. It also gets the offset of the
    /// chunk that comes next.
    ///
    /// # Safety
    /// All threads call it, and no thread still reads the candidates after the next barrier.
    #[inline]
    unsafe fn select<const N: usize>(
        &self,
        candidates: &Candidates<W, S::Item>,
        len: u32,
        load: impl Fn(u32, u32) -> [Bits<S>; N],
    ) -> u32 {
        let (group, chunk, capacity) =
            (candidates.group, Self::SIZE * N as u32, Candidates::<W, S::Item>::CAPACITY);
        // SAFETY: a group has whole warps.
        let warp = unsafe { Warp::<WARP_LANES>::new() };
        let (chunks, mut kept, mut threshold) = (len.div_ceil(chunk), 0, WideKey::new(u128::MAX));
        // The last two chunks come right after the first, so that sorted items soon give the final threshold.
        let start_of = |turn: u32| {
            chunk
                * if matches!(turn, 1 | 2) {
                    chunks.saturating_sub(turn)
                } else {
                    turn.saturating_sub(2)
                }
        };
        // A chunk that overflows the candidates is loaded again, so that no keys take registers during the sort.
        let (mut turn, mut left) = (0, u32::MAX);
        while turn < chunks {
            let (first, is_last) = (start_of(turn) + group.rank(), turn + 1 == chunks);
            let keys = load(first, if is_last { len } else { start_of(turn + 1) });
            let own = len.saturating_sub(first).div_ceil(Self::SIZE);
            if kept == 0 && turn == 0 && self.k <= Self::SIZE && len > Self::SIZE {
                let mut best = keys[0];
                for nth in 1..N {
                    best = if (nth as u32) < own { best.min(keys[nth]) } else { best };
                }
                threshold = entry::<S::Item>(self.first_threshold(group, best), u32::MAX);
            }

            // With the chunk's offset for every item, a few too many may pass, and no registers go to offsets.
            let mut passing = 0;
            for nth in 0..N {
                passing |=
                    u32::from(entry::<S::Item>(keys[nth], start_of(turn)).is_below(threshold))
                        << nth;
            }
            left &= passing & !u32::MAX.unbounded_shl(own);
            let (before, count) = group.prefix_sum(left.count_ones());
            let (mut place, wanted) = (kept + before, kept + warp.uniform(count));
            if left != 0 {
                let first = arch::pin(first);
                for nth in 0..N {
                    if left & 1 << nth != 0 && place < capacity {
                        let entry = entry::<S::Item>(keys[nth], first + nth as u32 * Self::SIZE);
                        // SAFETY: the place is this entry's own.
                        unsafe { candidates.entries.skip(place).write(entry) };
                        (place, left) = (place + 1, left & !(1 << nth));
                    }
                }
            }
            kept = wanted.min(capacity);
            if wanted <= capacity {
                (turn, left) = (turn + 1, u32::MAX);
            }
            if wanted > capacity || is_last {
                // SAFETY: that many have been written.
                unsafe {
                    candidates.sort(kept);
                    if kept >= self.k {
                        (kept, threshold) = (self.k, candidates.get(self.k - 1));
                    }
                }
            }
        }
        kept
    }

    /// # Safety
    /// All threads call it, with a part of the jobs.
    #[inline]
    unsafe fn take<const N: usize>(&self, candidates: &Candidates<W, S::Item>, part: &Part<S>) {
        let (group, k, part_items) = (candidates.group, self.k, self.jobs.part_items.divisor());
        let (has_parts, mut merges) = (W::GROUPS == 1 && part.parts > 1, false);
        let best = self.best.skip(u64::from(part.job.slot) * u64::from(k));
        // SAFETY: the caller's promise. Every part but the last has `k` items, so their best leave no gaps.
        unsafe {
            let (warp, mut len) = (Warp::<WARP_LANES>::new(), part.len);
            let kept = loop {
                let kept = self.select::<N>(candidates, len, |first, next| {
                    if merges {
                        return array_of(|nth| {
                            key_of::<S::Item>(
                                best.skip((first + nth as u32 * Self::SIZE).min(len - 1).into())
                                    .read()
                                    .assume_init(),
                            )
                        });
                    }
                    let keys =
                        part.keys(&SortKey { is_one_to_one: false, ..self.key }, first, Self::SIZE);
                    part.prefetch(next, Self::SIZE * N as u32, group.rank());
                    keys
                });
                if merges || !has_parts {
                    break kept;
                }
                for index in strided(group, kept) {
                    best.skip(u64::from(part.job.part * k + index)).write(candidates.get(index));
                }
                arch::fence();
                group.barrier();
                let ticket = self.tickets.skip(part.job.slot.into()).address();
                // In scratch that is poisoned, the count may be wrong.
                let is_last = group.rank() == 0
                    && arch::take_ticket(ticket, part.parts - 1) == part.parts - 1
                    && self.jobs.report.poison() == 0;
                arch::fence();
                if warp.uniform(group.prefix_sum(is_last.into()).1) == 0 {
                    return;
                }
                let last_items = part.line_len - u64::from(part.parts - 1) * part_items;
                (merges, len) = (true, (part.parts - 1) * k + last_items.min(k.into()) as u32);
            };

            let offset = |index: u32| match candidates.get(index).get() as u32 {
                index if merges => {
                    u64::from(index / k.max(1)) * part_items
                        + u64::from(best.skip(index.into()).read().assume_init().get() as u32)
                }
                offset => offset.into(),
            };
            for index in strided(group, k) {
                let result = item_at(part.source, (index < kept).then(|| offset(index)));
                self.output.skip(part.job.line * u64::from(k) + u64::from(index)).write(result);
            }
            group.barrier();
        }
    }
}

impl<S: Source<Item: Number>, W: Selectors> Kernel for TopK<S, W> {
    const MAX_THREADS: u32 = W::THREADS;
    const MIN_BLOCKS: u32 = 1024 / W::THREADS;
    const SHARED_BYTES: u32 = Candidates::<W, S::Item>::SHARED_BYTES;
    const LAYOUT: u64 = S::LAYOUT;

    #[inline]
    fn run(&self) {
        // SAFETY: the plan has this shape and the scratch, and the threads of a group take the same branches.
        unsafe {
            let (candidates, warp) = (Candidates::<W, S::Item>::new(), Warp::new());
            let (mut index, count) = (candidates.number, self.jobs.count(warp));
            while index < count {
                if let Some(part) = self.jobs.get(warp, index, self.source) {
                    match const { W::GROUPS == 1 && size_of::<Bits<S>>() == 4 } {
                        true => self.take::<SELECT_ITEMS>(&candidates, &part),
                        false => self.take::<SELECT_FEW_ITEMS>(&candidates, &part),
                    }
                }
                index += candidates.groups;
            }
        }
    }
}
