//! Reductions with functors of your own.

mod functors;

use functors::{Farthest, MatrixProduct, Multiply};
use warpfold::ops::{BinaryOp, Max, Min, Sum};
use warpfold::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = cfg_select! {
        feature = "cuda" => Device::new(0).map_err(|why| why.to_string())?,
        _ => Device::simulated(),
    };
    println!("running on {}", gpu.name());

    let x = gpu.upload(&[4.0, -1.0, 9.0, 6.0])?;
    let farthest = Farthest { centre: 5.0 };
    println!("on the host:  {}", farthest.apply(4.0, 9.0));
    println!("farthest:     {:?}", gpu.reduce(&x, farthest)?);
    println!("by row:       {:?}", gpu.reduce(x.rows(2)?, farthest)?.to_vec()?);
    println!("in one pass:  {:?}", gpu.reduce(&x, (Min, Max, farthest))?);
    println!("dot product:  {:?}", gpu.transform_reduce(x.zip(&x)?, Multiply, Sum)?);

    let steps = gpu.upload(&[[1, 1, 1, 0]; 90])?;
    println!("Fibonacci 90: {:?}", gpu.reduce(&steps, MatrixProduct)?.map(|matrix| matrix[1]));
    Ok(())
}
