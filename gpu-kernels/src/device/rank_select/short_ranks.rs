//! Ranks of lines that fit a warp's shared memory.

use super::candidates::{Candidates, entry, key_of};
use super::ranks::Population;
use super::{Jobs, Ranks, Selectors, Warps};
use crate::arch::WARP_LANES;
use crate::io::Source;
use crate::kernel::Kernel;
use crate::ops::{CastTo, Sum};
use crate::tile::Group;

/// The items that a lane loads at once.
const ITEMS: usize = 2;

/// Warps take the lines in a grid-stride loop, and sort their keys.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ShortRanks<S> {
    pub source: S,
    pub ranks: Ranks,
    pub jobs: Jobs,
}

impl<S: Source<Item: CastTo<f64>>> Kernel for ShortRanks<S> {
    const MAX_THREADS: u32 = Warps::THREADS;
    const MIN_BLOCKS: u32 = 1024 / Warps::THREADS;
    const SHARED_BYTES: u32 = Candidates::<Warps, S::Item>::SHARED_BYTES;
    const LAYOUT: u64 = S::LAYOUT;

    #[inline]
    fn run(&self) {
        // SAFETY: the plan has this shape and only lines that fit, and all lanes take the same branches.
        unsafe {
            let (candidates, ranks) = (Candidates::<Warps, S::Item>::new(), &self.ranks);
            let (warp, lane) = (candidates.group, candidates.group.lane());
            let (mut index, count) = (candidates.number, self.jobs.count(warp));
            while index < count {
                if let Some(part) = self.jobs.get(warp, index, self.source) {
                    let (mut start, mut nans) = (0, 0);
                    while start < part.len {
                        let keys = part.keys::<ITEMS>(&ranks.key(), start + lane, WARP_LANES);
                        for nth in 0..ITEMS {
                            let at = start + nth as u32 * WARP_LANES + lane;
                            if at < part.len {
                                candidates.entries.skip(at).write(entry::<S::Item>(keys[nth], at));
                            }
                            nans += u32::from((at < part.len) & ranks.is_nan::<S::Item>(keys[nth]));
                        }
                        start += ITEMS as u32 * WARP_LANES;
                    }
                    candidates.sort(part.len);
                    let population =
                        Population { len: part.line_len, nans: warp.all_reduce(nans, Sum).into() };
                    if lane < ranks.wanted.results() {
                        let key = |nth| {
                            key_of::<S::Item>(candidates.get(ranks.rank(nth, population) as u32))
                        };
                        ranks.deliver::<S::Item>(part.job.line, lane, population, key);
                    }
                    warp.barrier();
                }
                index += candidates.groups;
            }
        }
    }
}
