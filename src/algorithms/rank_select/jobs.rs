//! Giving a selection's lines to warps and to blocks.

use crate::algorithms::sort::divide_by;
use crate::entry::Entry;
use crate::io::Source;
use crate::kernel::Kernel;
use crate::memory::GlobalPtr;
use crate::ops::Number;
use crate::plan::{self, SelectPlan, Selection};
use crate::runtime::Call;
use crate::view::DeclaredLines;
use crate::{Grid, Result};
use warpfold_kernels::device::LineSet;
use warpfold_kernels::device::rank_select::{Jobs, ListJobs, RowResults, SortedRows};
use warpfold_kernels::device::sort::List;

/// The jobs of each kind of launch, if that may have any.
pub struct Work {
    pub plan: SelectPlan,
    pub warps: Option<Jobs>,
    pub blocks: Option<Jobs>,
}

impl Work {
    /// For segments, it queues the listing of the blocks' jobs.
    ///
    /// # Safety
    /// The lines have been declared.
    pub unsafe fn new<S>(
        call: &mut Call,
        entry: Entry,
        selection: Selection,
        &DeclaredLines { set, len, listed, .. }: &DeclaredLines<S>,
    ) -> Result<Self> {
        let plan = plan::select(call.card(), selection, &set, (len as u64, listed));
        let (part_items, report) = (divide_by(plan.part_items), call.reporter());
        let all = Jobs {
            set,
            shortest: 0,
            longest: u64::MAX,
            part_items,
            parts: divide_by(1),
            list: None,
            report,
        };
        let (are_segments, has_long) =
            (matches!(set, LineSet::Segments(_)), set.longest() >= plan.block_len);
        let warps = (set.count() > 0 && (are_segments || !has_long))
            .then(|| Jobs { longest: plan.block_len - 1, ..all });
        let mut blocks = (set.count() > 0 && has_long).then(|| Jobs {
            shortest: plan.block_len,
            parts: divide_by(plan.parts),
            ..all
        });

        if let Some(jobs) = blocks.as_mut().filter(|_| are_segments) {
            let asked = GlobalPtr::new(call.zeroed_scratch(16)?);
            jobs.list = Some(List { entries: call.array(plan.jobs)?, len: asked.field(8) });
            // SAFETY: the caller's promise, and the scratch above.
            unsafe {
                call.launch(
                    entry,
                    ListJobs { jobs: *jobs, asked, slots: plan.slots },
                    plan::grid_stride(call.card(), set.count()),
                )
            }?;
        }
        Ok(Self { plan, warps, blocks })
    }
}

/// Launches a kernel whose `groups` in each block take up to `jobs` in a grid-stride loop.
///
/// # Safety
/// As for [`Call::launch`].
pub unsafe fn launch<K: Kernel>(
    call: &mut Call,
    entry: Entry,
    kernel: K,
    jobs: u64,
    groups: u32,
) -> Result<()> {
    let blocks = plan::stride_blocks(call.card(), jobs.div_ceil(groups.into()));
    // SAFETY: the caller's promise.
    unsafe { call.launch(entry, kernel, Grid::new(blocks, K::MAX_THREADS)) }
}

/// Selects from rows by sorting them.
///
/// # Safety
/// The rows and the results have been declared, and are those of [`plan::rows_to_sort`].
pub unsafe fn sort_rows<S: Source<Item: Number>>(
    call: &mut Call,
    entry: Entry,
    (source, size): (S, (u64, u32)),
    results: impl RowResults<S::Item>,
) -> Result<()> {
    let kernel = SortedRows::new(source, size, results);
    // SAFETY: the caller's promise.
    unsafe { call.launch_wave(entry, kernel, kernel.tiles()) }
}
