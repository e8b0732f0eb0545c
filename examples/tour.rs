//! A few reductions.

mod common;

use warpfold::ops::{Compare, MaxSkipNan};
use warpfold::prelude::*;

fn main() -> warpfold::Result<()> {
    let gpu = common::device()?;

    let samples: Vec<f32> = (0..1_000_000).map(|at| (at % 1000) as f32 - 500.0).collect();
    let x = gpu.upload(&samples)?;
    println!("a million samples, on {}", gpu.name());
    println!("  sum                 {}", gpu.sum(&x)?);
    println!("  arg_max             {:?}", gpu.arg_max(&x)?);
    println!("  count of 7          {}", gpu.count(&x, 7.0)?);
    println!("  count above 400     {}", gpu.count_if(&x, Compare::greater(400.0))?);

    let small = gpu.upload(&[1.0, f32::NAN, 3.0, 9.0, 5.0, 2.0])?;
    let offsets = gpu.upload(&[2_u32, 3, 3, 6])?;
    println!("[1, NaN, 3, 9, 5, 2]");
    println!("  max                 {:?}", gpu.max(&small)?);
    println!("  max, skipping NaN   {:?}", gpu.reduce(&small, MaxSkipNan)?);
    println!("  sums of rows of 2   {:?}", gpu.sum(small.rows(2)?)?.to_vec()?);
    println!("  sums of segments    {:?}", gpu.sum(small.segments(&offsets))?.to_vec()?);
    Ok(())
}
