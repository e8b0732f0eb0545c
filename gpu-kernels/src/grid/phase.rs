//! A work queue that ends in a grid-wide barrier, so that one launch can run several phases.
//!
//! Blocks take jobs by ticket, and then wait until all are done. A block only waits for blocks that hold a ticket, and
//! so are running. Unlike a cooperative launch, it needs no room for the whole grid.

use crate::arch::{self, AtomicOp, Space};
use crate::block::Block;
use crate::error::ErrorReporter;
use crate::memory::GlobalPtr;
use crate::warp::Warp;

/// How many jobs have been taken, and how many are done. Both start as 0.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Phase(pub GlobalPtr<[u64; 2]>);

impl Phase {
    /// Calls `work` with some of the indices below `jobs`, and returns once all blocks' writes are visible.
    ///
    /// After a panic it gives false instead, and the work may be unfinished.
    ///
    /// # Safety
    /// All threads of each block call it, once, with the same number of jobs. Blocks have whole warps.
    #[inline]
    pub(crate) unsafe fn run<const THREADS: u32>(
        self,
        block: Block<THREADS>,
        (jobs, report): (u32, ErrorReporter),
        mut work: impl FnMut(u32),
    ) -> bool {
        let [taken, done] = [0, 8].map(|byte| self.0.address() + byte);
        let (is_first, mut own) = (block.thread() == 0, 0);
        // SAFETY: the caller's promise. Only atomics touch the counters.
        unsafe {
            let add =
                |counter, count| arch::atomic::<u64>(Space::Global, AtomicOp::Add, counter, count);
            let warp = Warp::new();
            let from_first = |value: u32| warp.uniform(block.broadcast(value, 0));
            loop {
                let index = from_first(if is_first { add(taken, 1) as u32 } else { 0 });
                if index >= jobs {
                    break;
                }
                work(index);
                own += 1;
            }
            // The barrier of the last broadcast has put all threads' writes before this fence. A whole warp waits,
            // since ptxas would otherwise plan the rest of the kernel for lanes that diverge.
            let mut has_panicked = false;
            if warp.in_block() == 0 {
                arch::fence();
                if is_first && own > 0 {
                    add(done, own);
                }
                while warp.uniform(
                    (arch::load_relaxed(done)[0].assume_init() < jobs) & !report.has_panicked(),
                ) {
                    arch::spin();
                }
                arch::fence();
                has_panicked = report.has_panicked();
            }
            from_first(has_panicked.into()) == 0
        }
    }
}
