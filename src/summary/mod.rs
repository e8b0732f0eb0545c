//! Summaries of real data: statistics, norms, exact sums and images.
//!
//! Each is a public reduction, which also works with [`reduce`](crate::Device::reduce), on any shape
//! and on a stream.

mod image;
mod numbers;

pub use image::{MinMaxLoc, Place};
pub use warpfold_kernels::summary::*;
