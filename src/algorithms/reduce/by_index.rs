//! Reducing items by unsorted group numbers.

use super::Request;
use crate::algorithms::Value;
use crate::algorithms::sort::{Sorter, buffers, offsets};
use crate::entry::Entry;
use crate::io::{Input, Integer, Source};
use crate::memory::GlobalPtr;
use crate::ops::{Ascending, Reduction, SortKey};
use crate::runtime::Call;
use crate::view::DeclaredLines;
use crate::{Buffer, Device, Grid, Groups, Items, ItemsMut, Plain, Result, Sequence, Stream, plan};
use warpfold_kernels::device::by_index::{
    BucketStarts, Buckets, CheckGroup, Copies, GroupResults, GroupTables,
};
use warpfold_kernels::device::sort::Sorted;
use warpfold_kernels::device::{DeviceLen, LineSet};
use warpfold_kernels::io::MapSource;
use warpfold_kernels::tuning::GROUP_THREADS;

impl Device {
    /// The reduction of the values in each of `groups`, with each value's group number in `indices`.
    ///
    /// It is [`reduce`](Self::reduce) of [`Items::groups`], which every other reduction takes too. Items are
    /// combined in input order, and floats give the same bits on every run.
    ///
    /// ```
    /// # use warpfold::{prelude::*, ops::Total};
    /// # let gpu = Device::simulated();
    /// let (ids, x) = (gpu.upload(&[2_u32, 0, 2])?, gpu.upload(&[1.0_f32, 2.0, 4.0])?);
    /// assert_eq!(gpu.reduce_by_index(&ids, &x, 3, Total)?.to_vec()?, [2.0, 0.0, 5.0]);
    /// assert_eq!(gpu.arg_max(x.groups(&ids, 3)?)?.to_vec()?[2].offset, 2);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce_by_index<'a, V: Items<'a>, R: Reduction<Value<'a, V>, K>, K: Plain>(
        &self,
        indices: impl Sequence<'a, Input: Input<Item: Integer>>,
        values: V,
        groups: usize,
        reduction: R,
    ) -> Result<Buffer<R::Output>> {
        self.reduce(Groups::new(indices.sequence().zip_as(values, "values")?, groups)?, reduction)
    }
}

impl Stream {
    /// Queues [`Device::reduce_by_index`]. `output` has an item for each group.
    pub fn reduce_by_index<'a, V: Items<'a>, R: Reduction<Value<'a, V>, K>, K: Plain>(
        &self,
        indices: impl Sequence<'a, Input: Input<Item: Integer>>,
        values: V,
        groups: usize,
        reduction: R,
        output: impl ItemsMut<'a, R::Output>,
    ) -> Result<()> {
        self.reduce(
            Groups::new(indices.sequence().zip_as(values, "values")?, groups)?,
            reduction,
            output,
        )
    }
}

/// # Safety
/// The sources have been declared and suit `len`, and the request's output has a result for each group.
pub(super) unsafe fn reduce<
    J: Source<Item: Integer>,
    S: Source,
    R: Reduction<S::Item, K>,
    K: Plain,
>(
    call: &mut Call,
    entry: Entry,
    (indices, values): (J, S),
    (len, groups): (DeviceLen, u32),
    request: Request<R, R::Acc>,
) -> Result<()> {
    let table_bits = GroupTables::<J, S, R, K>::TABLE_BITS;
    let plan = plan::by_index(call.card(), len.len as usize, groups, table_bits);
    let copies = plan::group_copies(groups, size_of::<R::Acc>()).zip(request.reduction.empty());
    let copies = copies.map(|(count, identity)| Copies { count, identity });
    let mut chunks = len.chunks(plan.chunk, call.reporter()).peekable();
    let Some(&chunk) = chunks.peek() else { return Ok(()) };
    let (checked, sorted_len) = (
        MapSource::new(indices, CheckGroup { groups }, 0),
        if plan.bucket_bits > 0 { plan.chunk.into() } else { 0 },
    );
    let sorted = (call.array(sorted_len)?, call.array(sorted_len)?);
    let mut buckets = Buckets {
        chunk,
        groups,
        table_bits,
        piece_bits: plan.piece_bits,
        sorted,
        starts: GlobalPtr::new(0),
    };
    buckets.starts = call.array(u64::from(buckets.count()) + 1)?;
    let tables = call.array(u64::from(buckets.pieces()) * u64::from(buckets.table_len()))?;
    let totals = call.array(if len.len > plan.chunk.into() { groups.into() } else { 0 })?;

    let key = SortKey::new::<u32>(Ascending.bits(table_bits..table_bits + plan.bucket_bits));
    let sorted = Sorted { keys: buffers(checked, sorted.0), values: offsets(sorted.1), key };
    let sorter = (sorted_len > 0)
        .then(|| Sorter::new(call, entry, sorted, (sorted_len, sorted_len), true))
        .transpose()?;

    // SAFETY: the caller's promise, and the scratch above.
    unsafe {
        let params = request.params(call, values);
        for chunk in chunks {
            buckets.chunk = chunk;
            if let Some(sorter) = &sorter {
                let (source, set) = (checked.skip(chunk.start), LineSet::Chunk(chunk));
                sorter.run(
                    call,
                    DeclaredLines {
                        source,
                        set,
                        len: sorted_len as usize,
                        has_own_rows: false,
                        listed: false,
                    },
                )?;
                call.launch(
                    entry,
                    BucketStarts(buckets),
                    plan::grid_stride(call.card(), u64::from(buckets.count()) + 1),
                )?;
            }
            let tables_of_pieces = GroupTables { params, indices, buckets, tables, copies };
            call.launch(entry, tables_of_pieces, Grid::new(buckets.pieces(), GROUP_THREADS))?;
            let results =
                GroupResults { params, buckets, tables, totals, tile_bits: plan.tile_bits };
            call.launch(
                entry,
                results,
                Grid::new(groups.div_ceil(1 << plan.tile_bits).max(1), GROUP_THREADS),
            )?;
        }
    }
    Ok(())
}
