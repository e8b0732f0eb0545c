//! The lists and the counts of a sort.

use super::divide_by;
use crate::Result;
use crate::memory::GlobalPtr;
use crate::plan::SortPlan;
use crate::runtime::{Call, Region};
use warpfold_kernels::device::sort::{List, PartCounts, WorkLists};

/// The scratch for lines that are not shorter than a tile.
#[derive(Clone, Copy)]
pub struct Scratch {
    pub plan: SortPlan,
    pub lists: WorkLists,
    pub counts: PartCounts,
    /// What each run needs as 0: the lists' counters, then the number of batches, then the sums of groups.
    pub zeroed_bytes: u64,
}

impl Scratch {
    pub fn new(call: &mut Call, plan: SortPlan, tile: u32) -> Result<Self> {
        let (counter_bytes, pass_bytes) =
            (WorkLists::counter_bytes(plan.passes), PartCounts::group_bytes(plan.parts));
        let zeroed_bytes = counter_bytes + 8 + u64::from(plan.passes) * pass_bytes;
        let counters = GlobalPtr::new(call.scratch(Region::Uninit, zeroed_bytes)?);
        let sides = u64::from(plan.passes.min(2));
        let lists = WorkLists {
            parts: (call.array(sides * plan.parts)?, plan.parts),
            buckets: (call.array(sides * plan.buckets)?, plan.buckets),
            batches: List {
                entries: call.array(plan.batches)?,
                len: counters.field(counter_bytes),
            },
            counters,
            part_items: divide_by(plan.part_items.into()),
            tile: divide_by(tile.into()),
        };
        let counts = PartCounts {
            parts: call.array(plan.parts)?,
            groups: counters.field(counter_bytes + 8),
            bits: call.array(plan.parts)?,
            pass_bytes,
        };
        Ok(Self { plan, lists, counts, zeroed_bytes })
    }
}
