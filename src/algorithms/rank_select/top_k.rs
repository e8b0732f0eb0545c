//! The first items of each line in some order.

use super::jobs::{Work, launch, sort_rows};
use crate::algorithms::sort::{Key, Sorter, buffers, divide_by, offsets, sort_key};
use crate::entry::{Entry, entry};
use crate::error::require;
use crate::io::{Input, Source};
use crate::limits::MAX_LEN;
use crate::listing;
use crate::memory::GlobalPtr;
use crate::ops::{ItemOffsetPair, Itself, Number, Order, SortKey};
use crate::plan::{self, Selection};
use crate::runtime::{Call, Region};
use crate::view::DeclaredLines;
use crate::{Buffer, Device, ItemsMut, Result, Sortable, Stream};
use std::marker::PhantomData;
use warpfold_kernels::device::rank_select::{
    BLOCK_CANDIDATES, Blocks, FirstItems, Selectors, TakeRanked, TopK, Warps,
};
use warpfold_kernels::device::sort::Sorted;

/// How many results `k` for each of so many lines are.
fn results(lines: usize, k: usize) -> Result<usize> {
    let results = lines.saturating_mul(k);
    require!(
        results <= MAX_LEN,
        "k",
        "{k} for each of {lines} lines are more than the limit of {MAX_LEN}"
    );
    Ok(results)
}

impl Device {
    /// The first `k` items of a stable sort, with their offsets: `k` for each row or segment, one after another.
    ///
    /// Ties go to the smaller offset. A place beyond the items has a pair that reads as `None`. Up to a `k` of 2304 the
    /// input is read once. Beyond that it is sorted, which takes more memory, and segments that do not overlap.
    ///
    /// ```
    /// # use warpfold::prelude::*;
    /// # let gpu = Device::simulated();
    /// let x = gpu.upload(&[3.0_f32, 7.0, 1.0, 7.0])?;
    /// let best = gpu.top_k(&x, 3, Descending)?.to_vec()?;
    /// assert_eq!(best.iter().map(|pair| pair.offset).collect::<Vec<_>>(), [1, 3, 0]);
    /// assert_eq!(gpu.top_k(x.rows(1)?, 2, Ascending)?.to_vec()?[1].get(), None);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn top_k<'a, X>(
        &self,
        input: X,
        k: usize,
        order: Order,
    ) -> Result<Buffer<ItemOffsetPair<Key<'a, X>>>>
    where
        X: Sortable<'a, Input: Input<Item: Number>>,
    {
        let lines = input.lines();
        // SAFETY: it writes every result.
        unsafe {
            self.produce(results(lines.count(), k)?, |stream, output| {
                stream.top_k(lines, k, order, output)
            })
        }
    }
}

impl Stream {
    /// Queues [`Device::top_k`]. `output` has `k` items for each row or segment.
    pub fn top_k<'a, X>(
        &self,
        input: X,
        k: usize,
        order: Order,
        output: impl ItemsMut<'a, ItemOffsetPair<Key<'a, X>>>,
    ) -> Result<()>
    where
        X: Sortable<'a, Input: Input<Item: Number>>,
    {
        let (lines, output, key) =
            (input.lines(), output.view_mut(), sort_key::<Key<X>, _>(order)?);
        output.require_len(results(lines.count(), k)?)?;
        self.call(|call| {
            let (lines, output) = (lines.declare(call)?, output.declare(call, "output")?);
            let (entry, capacity) =
                (entry::<listing::TopK, X::Input>(), u64::from(BLOCK_CANDIDATES));
            // SAFETY: all is declared above, and the output is long enough.
            unsafe {
                match (lines.set.count(), k as u64) {
                    (0, _) | (_, 0) => Ok(()),
                    (_, k) if 2 * k <= capacity => {
                        select(call, entry, lines, (k as u32, key), output)
                    }
                    (_, k) => take_from_sort(call, entry, lines, (k, key), output),
                }
            }
        })
    }
}

/// # Safety
/// The lines and the output have been declared, and `k` is from 1 to half a block's candidates.
unsafe fn select<S: Source<Item: Number>>(
    call: &mut Call,
    entry: Entry,
    lines: DeclaredLines<S>,
    (k, key): (u32, SortKey<Itself>),
    output: GlobalPtr<ItemOffsetPair<S::Item>>,
) -> Result<()> {
    // SAFETY: the caller's promise, and the scratch is for the plan.
    unsafe {
        let selection = Selection::TopK(k.into());
        if let Some(size) = plan::rows_to_sort(call.card(), selection, &lines.set) {
            return sort_rows(call, entry, (lines.source, size), FirstItems { key, output, k });
        }
        let Work { plan, warps, blocks } = Work::new(call, entry, selection, &lines)?;
        let (source, best) = (lines.source, call.array(plan.slots * u64::from(k))?);
        let tickets = GlobalPtr::new(call.scratch(Region::Zeroed, 4 * plan.slots)?);
        if let Some(jobs) = blocks {
            let kernel = TopK {
                source,
                key,
                jobs,
                output,
                best,
                tickets,
                k,
                selectors: PhantomData::<Blocks>,
            };
            launch(call, entry, kernel, plan.jobs, Blocks::GROUPS)?;
        }
        if let Some(jobs) = warps {
            let kernel = TopK {
                source,
                key,
                jobs,
                output,
                best,
                tickets,
                k,
                selectors: PhantomData::<Warps>,
            };
            launch(call, entry, kernel, lines.set.count(), Warps::GROUPS)?;
        }
    }
    Ok(())
}

/// # Safety
/// The lines and the output have been declared, and `k` is not 0.
unsafe fn take_from_sort<S: Source<Item: Number>>(
    call: &mut Call,
    entry: Entry,
    lines @ DeclaredLines { source, set, .. }: DeclaredLines<S>,
    (k, key): (u64, SortKey<Itself>),
    output: GlobalPtr<ItemOffsetPair<S::Item>>,
) -> Result<()> {
    let (len, report) = (lines.len as u64, call.reporter());
    let ranked = call.array(len)?;
    let sorted = Sorted { keys: buffers(source, GlobalPtr::new(0)), values: offsets(ranked), key };
    // SAFETY: the caller's promise, and the scratch above.
    unsafe {
        Sorter::new(call, entry, sorted, (len, set.longest()), false)?.run(call, lines)?;
        let kernel = TakeRanked { source, set, offsets: ranked, output, k: divide_by(k), report };
        call.launch(entry, kernel, plan::grid_stride(call.card(), set.count() * k))
    }
}
