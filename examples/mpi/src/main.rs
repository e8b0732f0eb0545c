//! One reduction over several MPI ranks. Run it with `mpirun -n 3`.
//!
//! Each rank reduces its share to an accumulator, which is plain data. Rank 0 gathers those, and joins
//! them with the same functor. The output is the same for any number of ranks.

use mpi::traits::{Communicator, Root};
use warpfold::bytemuck::{self, Pod, Zeroable};
use warpfold::ops::{ArgMax, Reduction};
use warpfold::prelude::*;
use warpfold::summary::{ExactSum, FixedPoint};

const LEN: u64 = 100_003;

/// Large values that cancel in pairs far apart, with small ones between, and a maximum that repeats.
fn item(offset: u64) -> f64 {
    let (near, sign) = if offset < LEN / 2 { (offset, 1.0) } else { (LEN - 1 - offset, -1.0) };
    if near % 2 == 0 { sign * 1e30 * (near % 1000) as f64 } else { 0.1 }
}

/// Every rank's value, in order of rank, on rank 0.
fn gather<T: Pod>(world: &impl Communicator, own: T) -> Option<Vec<T>> {
    let root = world.process_at_rank(0);
    if world.rank() != 0 {
        root.gather_into(bytemuck::bytes_of(&own));
        return None;
    }
    let mut all = vec![own; world.size() as usize];
    root.gather_into_root(bytemuck::bytes_of(&own), bytemuck::cast_slice_mut::<T, u8>(&mut all));
    Some(all)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let universe = mpi::initialize().ok_or("MPI was already initialised")?;
    let world = universe.world();
    let gpu = cfg_select! {
        feature = "cuda" => Device::new(0)?,
        _ => Device::simulated(),
    };

    let [start, end] =
        [world.rank(), world.rank() + 1].map(|rank| LEN * rank as u64 / world.size() as u64);
    let share = gpu.upload(&(start..end).map(item).collect::<Vec<_>>())?;
    let sum = gpu.partial(&share, ExactSum, start)?.unwrap_or(FixedPoint::zeroed());
    let peak = gpu.partial(&share, ArgMax, start)?.ok_or("there are more ranks than items")?;

    if let (Some(sums), Some(peaks)) =
        (gather(&world, sum), gather(&world, [peak.value.to_bits(), peak.offset]))
    {
        let sum = sums.into_iter().fold(FixedPoint::zeroed(), |a, b| ExactSum.combine(a, b));
        let peaks = peaks
            .into_iter()
            .map(|[bits, offset]| ItemOffsetPair { value: f64::from_bits(bits), offset });
        let peak = peaks.fold(peak, |a, b| Reduction::<f64>::combine(&ArgMax, a, b));
        println!("exact sum {:?}", ExactSum.finish(sum));
        println!("arg max {} {:?}", peak.offset, peak.value);
    }
    Ok(())
}
