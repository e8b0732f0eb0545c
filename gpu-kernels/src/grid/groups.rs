//! Reducing many rows or segments, each with as many lanes as its length deserves.
//!
//! Warps work alone. Each makes a series of passes, in which its lanes split into groups and every
//! group reduces one range. A [`Plan`] says which.

use super::range::Range;
use super::{Task, Tree};
use crate::Plain;
use crate::arch::{self, WARP_LANES};
use crate::kernel::Kernel;
use crate::ops::Reduction;
use crate::report::Report;
use crate::thread::Source;
use crate::warp::Warp;

/// The threads in a block of [`Groups`]. Few, since a block holds its place until its last warp ends.
pub const GROUP_THREADS: u32 = 64;

/// A node of the tree over a long segment's parts has a child for each lane.
const FAN_BITS: u32 = WARP_LANES.ilog2();

/// How many lanes share a range of `len` items.
///
/// Each gets at most one batch. If the order is free, lanes of a large group may take two, which fits
/// more ranges into a pass.
#[inline]
pub fn lanes_for<S: Source>(len: u64, commutative: bool) -> u32 {
    let batches = (len.min(1 << 30) as u32).div_ceil(S::BATCH_ITEMS as u32);
    let lanes = if commutative && batches > 8 { batches.div_ceil(2).max(8) } else { batches };
    if lanes > WARP_LANES / 2 { WARP_LANES } else { lanes.max(1) }
}

/// One lane's orders for one pass.
pub struct Pass<S> {
    pub range: Range<S>,
    /// The lanes in the widest group.
    pub widest: u32,
    /// The index of the result, and whether this lane delivers it.
    pub index: u64,
    pub delivers: bool,
    /// Set if the range, which the whole warp shares, is only part of its segment.
    pub part: Option<Part>,
}

/// One of the parts of a segment that several warps share.
#[derive(Clone, Copy)]
pub struct Part {
    pub tree: Tree,
    /// The warp with the segment's first part.
    pub first_warp: u32,
    pub index: u32,
    pub parts: u32,
}

/// A way to divide an input among warps and passes.
pub trait Plan: Plain {
    /// Calls `pass` with this lane's orders for each pass of warp `index`.
    ///
    /// # Safety
    /// The plan was made for `source` and this grid.
    unsafe fn for_each_pass<S: Source>(&self, crew: Crew<S>, pass: impl FnMut(Pass<S>));
}

/// What a plan needs to know about the warp it is directing.
#[derive(Clone, Copy)]
pub struct Crew<S> {
    pub warp: Warp,
    /// The warp's position in the grid.
    pub index: u32,
    pub source: S,
    pub commutative: bool,
    pub report: Report,
}

/// The kernel.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Groups<S: Source, R: Reduction<S::Item, K>, K, P> {
    pub task: Task<S, R, K>,
    pub plan: P,
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain, P: Plan> Kernel for Groups<S, R, K, P> {
    const MAX_THREADS: u32 = GROUP_THREADS;
    const LAYOUT: u64 = Task::<S, R, K>::LAYOUT;

    #[inline]
    fn run(&self) {
        // SAFETY: blocks are whole warps, and every branch around a collective is taken by all lanes.
        let warp = unsafe { Warp::new() };
        let Task { source, report, job, .. } = &self.task;
        let in_block = warp.shuffle(arch::thread_index()[0] / WARP_LANES, 0);
        let index = arch::block_index()[0] * (GROUP_THREADS / WARP_LANES) + in_block;
        let crew =
            Crew { warp, index, source: *source, commutative: R::COMMUTATIVE, report: *report };
        let run_pass = |pass: Pass<S>| {
            let mut total = None;
            // SAFETY: a plan's passes lie in the input, with groups as `lanes_for` asks.
            unsafe { job.reduce_range(warp, &mut total, pass.range, pass.widest) };
            if pass.part.is_none_or(|part| self.join(warp, part, &mut total)) && pass.delivers {
                self.task.deliver(pass.index, total);
            }
        };
        // SAFETY: the promise made to `Task::new`.
        unsafe { self.plan.for_each_pass(crew, run_pass) }
    }
}

impl<S: Source, R: Reduction<S::Item, K>, K: Plain, P> Groups<S, R, K, P> {
    /// Hands in lane 0's `total` of one part. If that completes the segment, it becomes the segment's.
    #[inline]
    fn join(&self, warp: Warp, part: Part, total: &mut Option<R::Acc>) -> bool {
        // A warp may hold the end of one segment and the start of another, so it has two places.
        let place = |leaf: u32| 2 * u64::from(part.first_warp + leaf) + u64::from(leaf == 0);
        let mut node = super::tree::Node::leaf(part.index);
        while let Some(parent) = node.parent(part.parts, FAN_BITS) {
            // SAFETY: the places of a segment's leaves are its own, and the last arrival has seen all
            // children, which the warp's barrier passes on to the other lanes.
            unsafe {
                let last = total.is_some_and(|total| {
                    part.tree.put(place(node.first), total);
                    part.tree.arrive(place(parent.first), parent)
                });
                if warp.ballot(last) == 0 {
                    return false;
                }
                warp.sync();
                let lane = warp.lane();
                let child = part
                    .tree
                    .get(lane < parent.children, place(parent.first + lane * parent.stride));
                let joined = warp.lanes().reduce_first(child, parent.children, &self.task.job);
                *total = (lane == 0).then(|| joined.assume_init());
            }
            node = parent;
        }
        true
    }
}
