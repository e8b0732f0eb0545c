//! A resident block: its warps, its barrier and its shared memory.

use crate::fault::{Mistake, Site};
use crate::lane::Access;
use crate::shared::{Region, Use};
use crate::warp::{Warp, same_site};
use crate::{Fault, FaultKind};

/// The shared address of the collectives' scratch. The launch's own memory starts at 0.
pub const SCRATCH_ADDRESS: u64 = 1 << 24;

/// The shared address of the collectives' two banks.
const BANKS_ADDRESS: u64 = 2 << 24;

pub struct Block {
    pub index: [u32; 3],
    pub threads: u32,
    pub warps: Vec<Warp>,
    pub scratch: Region,
    banks: Region,
    /// Which bank each thread used last.
    turns: Vec<bool>,
    dynamic: Region,
    /// The threads that wait at the barrier, and where.
    at_barrier: Vec<(u32, Site)>,
    epoch: u32,
}

impl Block {
    pub fn new(index: [u32; 3], threads: u32, shared_bytes: u32) -> Self {
        let mut dynamic = Region::default();
        dynamic.reserve(shared_bytes as usize);
        let warps = (0..threads.div_ceil(32)).map(|_| Warp::new()).collect();
        let (scratch, banks) = Default::default();
        let (turns, at_barrier) = (vec![false; threads as usize], Vec::new());
        Self { index, threads, warps, scratch, banks, turns, dynamic, at_barrier, epoch: 0 }
    }

    pub fn next_bank(&mut self, thread: u32, bytes: usize) -> u64 {
        self.banks.reserve(2 * bytes);
        self.turns[thread as usize] ^= true;
        BANKS_ADDRESS + u64::from(self.turns[thread as usize]) * bytes as u64
    }

    /// Adds a thread to the barrier. If it is the last, gives true.
    pub fn arrive(&mut self, thread: u32, site: Site) -> Result<bool, Mistake> {
        if let Some(&(other, elsewhere)) =
            self.at_barrier.first().filter(|first| !same_site(first.1, site))
        {
            let message = format!("thread {other} is at a different barrier, at {elsewhere}");
            return Err((FaultKind::Divergence, message));
        }
        self.at_barrier.push((thread, site));
        let complete = self.at_barrier.len() == self.threads as usize;
        if complete {
            self.at_barrier.clear();
            self.epoch += 1;
        }
        Ok(complete)
    }

    pub fn access(
        &mut self,
        thread: u32,
        address: u64,
        size: usize,
        access: Access,
        site: Site,
    ) -> Result<*mut u8, Mistake> {
        let (warp, lane) = (thread / 32, thread as usize % 32);
        let known = &self.warps[warp as usize].clocks[lane];
        let now = Use { thread, epoch: self.epoch, clock: known[lane], site };
        let is_ordered = |earlier: &Use| {
            earlier.epoch < now.epoch
                || earlier.thread == thread
                || (earlier.thread / 32 == warp
                    && earlier.clock < known[earlier.thread as usize % 32])
        };
        let (region, start) = match address {
            ..SCRATCH_ADDRESS => (&mut self.dynamic, 0),
            SCRATCH_ADDRESS..BANKS_ADDRESS => (&mut self.scratch, SCRATCH_ADDRESS),
            BANKS_ADDRESS.. => (&mut self.banks, BANKS_ADDRESS),
        };
        region.access((address - start) as usize, size, access, now, is_ordered)
    }

    /// Names a waiting thread and one that it waits for, when no thread of the block can run.
    pub fn stall(&self) -> Option<Fault> {
        let in_warp = self.warps.iter().zip(0..).find_map(|(warp, index)| {
            let (waiting, lane) = warp
                .waiting
                .iter()
                .zip(0..)
                .find_map(|(waiting, lane)| Some(((*waiting)?, lane)))?;
            let missing = warp.missing(waiting.mask).trailing_zeros();
            Some((
                32 * index + lane,
                waiting.site,
                format!("lane {missing} never reaches this warp collective"),
            ))
        });
        let (thread, site, message) = in_warp.or_else(|| {
            let &(thread, site) = self.at_barrier.first()?;
            let missing = (0..self.threads)
                .find(|&other| self.at_barrier.iter().all(|waiting| waiting.0 != other))?;
            Some((thread, site, format!("thread {missing} never reaches this barrier")))
        })?;
        Some(Fault {
            kind: FaultKind::Divergence,
            message,
            block: self.index,
            thread,
            location: Some(site),
        })
    }
}
