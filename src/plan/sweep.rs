//! The plans for scans, runs, selection and search.

use crate::ops::Predicate;
use crate::queue::{Call, Region};
use crate::{Grid, Result};
use warpfold_kernels::instance::Image;
use warpfold_kernels::sweep::{Extent, FIND_THREADS, FindFirst, SWEEP_THREADS, Stage, Sweep};
use warpfold_kernels::thread::Source;

/// The blocks that search at once on a multiprocessor. More read further past a match.
const FINDING_BLOCKS: u64 = 4;

/// # Safety
/// The stage's memory has been declared, and suits `extent`.
pub unsafe fn sweep<G: Stage>(
    call: &mut Call,
    image: Image,
    stage: G,
    extent: Extent,
) -> Result<()> {
    let tiles = extent.len.div_ceil(Sweep::<G>::TILE).max(1) as u32;
    let scratch = call.scratch(Region::Tagged, Sweep::<G>::scratch_bytes(tiles))?;
    // SAFETY: the caller's promise, and the scratch above.
    unsafe {
        let kernel = Sweep::new(stage, extent, scratch, call.report());
        let grid = Grid::new(tiles, SWEEP_THREADS).shared_bytes(Sweep::<G>::SHARED_BYTES);
        call.launch(image, kernel, grid)
    }
}

/// # Safety
/// The items lie in `source`, and `output` has room for an `Option<u64>`.
pub unsafe fn find<S: Source, P: Predicate<S::Item>>(
    call: &mut Call,
    image: Image,
    source: S,
    extent: Extent,
    predicate: P,
    output: u64,
) -> Result<()> {
    let most = u64::from(call.info().multiprocessors) * FINDING_BLOCKS;
    let blocks = extent.len.div_ceil(FindFirst::<S, P>::TILE).clamp(1, most) as u32;
    let scratch = call.scratch(Region::Zeroed, FindFirst::<S, P>::SCRATCH_BYTES)?;
    // SAFETY: the caller's promise, and the scratch above.
    unsafe {
        let kernel = FindFirst::new(source, extent, predicate, scratch, output, call.report());
        call.launch(image, kernel, Grid::new(blocks, FIND_THREADS))
    }
}
