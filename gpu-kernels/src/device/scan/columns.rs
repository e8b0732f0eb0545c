//! Scanning down the columns of one matrix or of many, or along rows that have gaps or parameters.

use super::ScanOp;
use crate::block::Block;
use crate::device::reduce::{ReduceParams, advance};
use crate::error::{ErrorReporter, Fault};
use crate::io::{Pending, Sink, Source, issue_singles};
use crate::kernel::Kernel;
use crate::memory::GlobalPtr;
use crate::ops::Reduction;
use crate::plain::or_zeroed;
use crate::tuning::{COLUMN_SCAN_BYTES, COLUMN_THREADS, MAX_COLUMN_SCAN_ITEMS};
use crate::tuples::larger;
use crate::unroll::unroll;
use crate::{Plain, arch};
use core::mem::MaybeUninit;

/// The columns or rows of an input, and how blocks divide them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Lines {
    /// The lines of all matrices.
    pub count: u64,
    /// The columns of one matrix, or 0 if the lines are rows.
    pub width: u64,
    /// The items in a line.
    pub len: u64,
    /// The items of a line that one block takes.
    pub part_items: u64,
    /// The lines that one block takes.
    pub tile: u32,
    /// How many threads share a line.
    pub layers: u32,
}

/// Block `(x, y)` scans part `y` of the lines in tile `x`.
///
/// Neighbouring threads take neighbouring lines, as in a reduction of columns. In each step the layers take consecutive
/// items of their line and meet once. If lines have several parts, a first launch only writes their totals.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ColumnScan<S: Source, R: Reduction<S::Item, K>, K, O> {
    pub source: S,
    /// The results, as a matrix with no gaps. It may be the input.
    pub output: O,
    pub lines: Lines,
    /// The total of each line in part 0, then in part 1, and so on.
    pub totals: GlobalPtr<R::Acc>,
    pub report: ErrorReporter,
    pub only_totals: bool,
    pub scan: ScanOp<S::Item, R, K>,
}

/// One thread's line.
struct Line<S> {
    /// Its first item, if the thread has a line.
    source: Option<S>,
    index: u64,
    layer: u32,
    /// The place of its first result, and the distance to the next.
    place: u64,
    stride: u64,
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain, O: Sink<Item = R::Output>>
    ColumnScan<S, R, K, O>
{
    /// The items that a thread takes in a step.
    pub const ITEMS: usize = match COLUMN_SCAN_BYTES / larger(size_of::<R::Acc>(), S::ITEM_BYTES) {
        0 => 1,
        items if items > MAX_COLUMN_SCAN_ITEMS => MAX_COLUMN_SCAN_ITEMS,
        items => items,
    };

    #[inline]
    fn line(&self, thread: u32) -> Line<S> {
        let Lines { count, width, len, tile, layers, .. } = self.lines;
        let (in_tile, layer) = (thread % tile.max(1), thread / tile.max(1));
        let index = u64::from(arch::block_index()[0]) * u64::from(tile) + u64::from(in_tile);
        let (row, column) = match width {
            0 => (index, 0),
            _ => (index / width * len, index % width),
        };
        let source = self.source.for_result(index).skip_rows(row).skip(column);
        let (place, stride) =
            if width == 0 { (index * len, 1) } else { (row * width + column, width) };
        Line {
            source: (layer < layers && index < count).then_some(source),
            index,
            layer,
            place,
            stride,
        }
    }

    /// From what each of the line's first `valid` layers has, gives the combination of that before the caller's, and
    /// of all.
    ///
    /// # Safety
    /// All threads call it, and those layers have a value.
    #[inline]
    unsafe fn scan_layers(
        &self,
        block: Block<COLUMN_THREADS>,
        line: &Line<S>,
        own: Option<R::Acc>,
        valid: u32,
    ) -> (Option<R::Acc>, Option<R::Acc>) {
        let run = (line.layer, line.source.map_or(0, |_| valid));
        // SAFETY: the caller's promise.
        unsafe {
            block.scan_strided(
                or_zeroed(own),
                self.lines.tile,
                run,
                self.lines.layers,
                &self.scan.op,
            )
        }
    }

    /// The combination of the totals of the line's first `parts`.
    ///
    /// # Safety
    /// All threads call it, after the launch that writes those.
    #[inline]
    unsafe fn earlier_parts(
        &self,
        block: Block<COLUMN_THREADS>,
        line: &Line<S>,
        parts: u32,
    ) -> Option<R::Acc> {
        let each = parts.div_ceil(self.lines.layers.max(1)).max(1);
        let (end, mut own) = (line.source.map_or(0, |_| parts.min((line.layer + 1) * each)), None);
        // SAFETY: the caller's promise.
        unsafe {
            for part in line.layer * each..end {
                let total =
                    self.totals.skip(u64::from(part) * self.lines.count + line.index).read();
                own = Some(self.scan.op.0.append(own, total.assume_init()));
            }
            self.scan_layers(block, line, own, parts.div_ceil(each)).1
        }
    }

    /// Scans the `len` items at `start`, which follow those of `carry`, and gives the combination of all.
    ///
    /// # Safety
    /// All threads call it. The items lie in the line, and its layers can take them.
    #[inline]
    unsafe fn step(
        &self,
        block: Block<COLUMN_THREADS>,
        line: &Line<S>,
        (start, len): (u64, u32),
        carry: Option<R::Acc>,
    ) -> Option<R::Acc> {
        let (reduction, down) = (&self.scan.op.0, self.lines.width > 0);
        let before_own = line.layer * Self::ITEMS as u32;
        let (first, own) = (
            start + u64::from(before_own),
            line.source.map_or(0, |_| len.saturating_sub(before_own)),
        );
        let (source, has) =
            (advance(line.source.unwrap_or(self.source), first, down), |nth: usize| {
                (nth as u32) < own
            });
        // SAFETY: the caller's promise. Only what the thread has is looked at, and it reads all that before it writes.
        unsafe {
            let mut items = [MaybeUninit::uninit(); MAX_COLUMN_SCAN_ITEMS];
            unroll!(nth < Self::ITEMS => items[nth].write(advance(source, nth as u64, down).read(has(nth))));
            issue_singles::<S, _>(&mut items, Self::ITEMS, has);
            let (mut scanned, mut total) = ([or_zeroed(None); MAX_COLUMN_SCAN_ITEMS], None);
            for nth in 0..Self::ITEMS {
                if has(nth) {
                    let own = reduction.map(items[nth].assume_init().finish(), first + nth as u64);
                    total = Some(*scanned[nth].write(reduction.append(total, own)));
                }
            }

            let (before, all) =
                self.scan_layers(block, line, total, len.div_ceil(Self::ITEMS as u32));
            if has(0) && !self.only_totals {
                let before = self.scan.op.after(carry, before);
                let (mut earlier, mut overflowed) = (before, u64::MAX);
                #[allow(clippy::needless_range_loop, reason = "an iterator would not unroll")]
                for nth in 0..Self::ITEMS {
                    if has(nth) {
                        let place = line.place + (first + nth as u64) * line.stride;
                        let inclusive = reduction.append(before, scanned[nth].assume_init());
                        match self.scan.result(earlier.unwrap_or(inclusive), inclusive) {
                            Some(result) => self.output.skip(place).write(result),
                            None => overflowed = overflowed.min(place),
                        }
                        earlier = Some(inclusive);
                    }
                }
                if overflowed != u64::MAX {
                    self.report.raise(Fault::Overflow, overflowed);
                }
            }
            self.scan.op.after(carry, all)
        }
    }
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain, O: Sink<Item = R::Output>> Kernel
    for ColumnScan<S, R, K, O>
{
    const MAX_THREADS: u32 = COLUMN_THREADS;
    const MIN_BLOCKS: u32 = if size_of::<R::Acc>() <= 8 { 4 } else { 0 };
    const LAYOUT: u64 = ReduceParams::<S, R, K>::LAYOUT;

    #[inline]
    fn run(&self) {
        let (Lines { count, len, part_items, layers, .. }, part) =
            (self.lines, arch::block_index()[1]);
        // SAFETY: the plan has this shape, and all threads take the same branches around collectives.
        unsafe {
            let block = Block::<COLUMN_THREADS>::new();
            let (line, mut carry) = (self.line(block.thread()), None);
            if !self.only_totals {
                // After a panic, some totals were never written.
                if part > 0 && block.broadcast(self.report.has_panicked(), 0) {
                    return;
                }
                let earlier = if part > 0 { self.earlier_parts(block, &line, part) } else { None };
                carry = self.scan.op.after(self.scan.initial, earlier);
            }
            let (mut start, step) =
                (u64::from(part) * part_items, u64::from(layers) * Self::ITEMS as u64);
            let end = len.min(start + part_items);
            // The threads of a layer ask for different rows of their next step.
            let ahead = step
                + u64::from(
                    line.layer * Self::ITEMS as u32 + line.index as u32 % Self::ITEMS as u32,
                );
            while start < end {
                let next = advance(
                    line.source.unwrap_or(self.source),
                    start + ahead,
                    self.lines.width > 0,
                );
                next.prefetch(line.source.is_some() && start + ahead < end);
                carry = self.step(block, &line, (start, (end - start).min(step) as u32), carry);
                start += step;
            }
            if let Some(total) = carry.filter(|_| self.only_totals && line.layer == 0) {
                self.totals.skip(u64::from(part) * count + line.index).write(total);
            }
        }
    }
}
