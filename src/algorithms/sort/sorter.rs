//! Taking a sort's scratch, and launching its kernels.

use super::scratch::Scratch;
use crate::algorithms::scan::mark_segments;
use crate::entry::Entry;
use crate::io::{Readable, Source};
use crate::memory::GlobalPtr;
use crate::ops::{DivideBy, Number, Transform};
use crate::plan::{self};
use crate::runtime::{Call, Region};
use crate::view::DeclaredLines;
use crate::{Grid, Result};
use std::num::NonZero;
use warpfold_kernels::device::LineSet;
use warpfold_kernels::device::scan::ShapeHeads;
use warpfold_kernels::device::sort::{
    Buffers, DigitTable, ListLines, Location, RadixPasses, ShortLines, SortTiles, Sorted, TileJobs,
    Values,
};
use warpfold_kernels::io::Array;
use warpfold_kernels::tuning::SORT_THREADS;

/// Buffers whose scratch a [`Sorter`] takes.
pub fn buffers<S, O: Copy>(input: S, output: O) -> Buffers<S, O> {
    Buffers { input, output, scratch: output, rows: None, are_offsets: false }
}

/// Values that are each item's offset in its line. `T` is `u32` or `u64`.
pub fn offsets<T>(output: GlobalPtr<T>) -> Buffers<Array<T>, GlobalPtr<T>> {
    Buffers { are_offsets: true, ..buffers(Array::new(0, 0), output) }
}

/// Values that can be given scratch.
pub trait Movable: Values {
    fn take_scratch(&mut self, _call: &mut Call, _len: u64) -> Result<()> {
        Ok(())
    }
}

impl Movable for () {}

impl<S: Source, O: Readable<Item = S::Item>> Movable for Buffers<S, O> {
    fn take_scratch(&mut self, call: &mut Call, len: u64) -> Result<()> {
        self.scratch =
            O::allocate(&mut |item_bytes| call.scratch(Region::Uninit, len * item_bytes))?;
        Ok(())
    }
}

/// A sort that has all its scratch, so that it cannot run out of memory once it has begun. It can run several times.
pub struct Sorter<S: Source, F, V> {
    entry: Entry,
    pub sorted: Sorted<S, F, V>,
    /// Whether the items start in the output.
    pub in_place: bool,
    stores_keys: bool,
    scratch: Option<Scratch>,
    table: Option<DigitTable>,
}

impl<S: Source, F: Transform<S::Item, Output: Number>, V: Movable> Sorter<S, F, V> {
    const TILE: u32 = Sorted::<S, F, V>::TILE;

    /// For `len` items in lines of up to `longest`. Unless it `stores_keys`, they need no output.
    pub fn new(
        call: &mut Call,
        entry: Entry,
        mut sorted: Sorted<S, F, V>,
        (len, longest): (u64, u64),
        stores_keys: bool,
    ) -> Result<Self> {
        let (mut scratch, mut table) = (None, None);
        if len.min(longest) >= Self::TILE.into() {
            sorted.keys.take_scratch(call, len)?;
            sorted.values.take_scratch(call, len)?;
            if !stores_keys {
                sorted.keys.output = call.array(len)?;
            }
            let all_bits = sorted.key.mask.count_ones() as usize == 8 * size_of::<F::Output>();
            let takes_table = RadixPasses::<S, F, V>::TAKES_TABLE && all_bits;
            let plan =
                plan::sort(call.card(), (len, longest), Self::TILE, (sorted.key.mask, takes_table));
            if plan.has_table {
                table = Some(DigitTable(call.array(DigitTable::words::<F::Output>())?));
            }
            scratch = Some(Scratch::new(call, plan, Self::TILE)?);
            // Loading a kernel takes memory too.
            call.resident_blocks::<RadixPasses<S, F, V>>(entry)?;
            call.resident_blocks::<ListLines>(entry)?;
        }
        call.resident_blocks::<SortTiles<S, F, V>>(entry)?;
        Ok(Self { entry, sorted, in_place: false, stores_keys, scratch, table })
    }

    /// # Safety
    /// The lines and all buffers have been declared. The buffers have the lines' items, which are no more than
    /// the sorter was made for.
    pub unsafe fn run(&self, call: &mut Call, lines: DeclaredLines<S>) -> Result<()> {
        let Self { entry, mut sorted, stores_keys, .. } = *self;
        let longest = NonZero::new(lines.set.longest()).unwrap_or(NonZero::<u64>::MIN);
        (sorted.keys.input, sorted.keys.rows) =
            (lines.source, lines.has_own_rows.then(|| DivideBy::new(longest)));
        let (report, location) =
            (call.reporter(), if self.in_place { Location::Output } else { Location::Input });
        let tiles = |jobs| SortTiles { sorted, jobs, report, stores_keys };
        let (set, len, mut failed) = (lines.set, lines.len as u64, GlobalPtr::new(0));

        // SAFETY: the caller's promise, and the scratch is for this plan.
        unsafe {
            let (heads, row) = if let LineSet::Segments(bounds) = set {
                let marks = mark_segments(call, entry, bounds, (lines.len, lines.listed))?;
                failed = marks.failed;
                (ShapeHeads::Segments { marks, fills_gaps: true }, None)
            } else {
                (ShapeHeads::rows(longest), (!set.is_counted()).then_some(longest))
            };
            if row.is_none_or(|row| row.get() < Self::TILE.into()) {
                let window = plan::sort_window(call.card(), len, row, Self::TILE);
                // A counted line begins in the first window.
                let blocks = if set.is_counted() { 1 } else { plan::tiles(len, window.into()) };
                call.launch(
                    entry,
                    tiles(TileJobs::Lines(ShortLines { heads, set, len, window }, location)),
                    Grid::new(blocks, SORT_THREADS),
                )?;
            }
            let Some(Scratch { plan, lists, counts, zeroed_bytes }) = self.scratch else {
                return Ok(());
            };

            // A small sort saves a command, since its one block can zero the counters before it uses them.
            let grid = plan::grid_stride(call.card(), set.count());
            let is_small = grid.blocks[0] == 1
                && zeroed_bytes <= call.card().tuning().sort.max_kernel_zeroed_bytes;
            let zeroes = if is_small { zeroed_bytes / 8 } else { 0 };
            call.zero(lists.counters.address(), zeroed_bytes - 8 * zeroes)?;
            let mask = sorted.key.mask;
            call.launch(
                entry,
                ListLines {
                    lines: set,
                    lists,
                    mask,
                    failed,
                    report,
                    zeroes: zeroes as u32,
                    location,
                },
                grid,
            )?;
            let passes = RadixPasses { sorted, lists, counts, table: self.table, report };
            call.launch_wave(entry, passes, plan.parts + plan.buckets)?;
            call.launch_wave(entry, tiles(TileJobs::Batches(lists.batches)), plan.batches)
        }
    }
}
