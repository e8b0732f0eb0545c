//! This file is compiled twice: as a module of this program, and for the GPU.

use warpfold::ops::{BinaryOp, Map, Max, Min, Sum, Transform};
use warpfold::{Zip, kernels};

/// The value that lies farthest from a centre. The field travels to the kernel.
#[derive(Clone, Copy)]
pub struct Farthest {
    pub centre: f32,
}

impl BinaryOp<f32> for Farthest {
    fn apply(&self, a: f32, b: f32) -> f32 {
        if (b - self.centre).abs() > (a - self.centre).abs() { b } else { a }
    }
}

/// The product of 2 by 2 matrices, which does not commute.
#[derive(Clone, Copy)]
pub struct MatrixProduct;

impl BinaryOp<[u64; 4]> for MatrixProduct {
    fn apply(&self, [a, b, c, d]: [u64; 4], [e, f, g, h]: [u64; 4]) -> [u64; 4] {
        [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h]
    }
}

#[derive(Clone, Copy)]
pub struct Multiply;

impl Transform<(f32, f32)> for Multiply {
    type Output = f32;

    fn transform(&self, (a, b): (f32, f32), _offset: u64) -> f32 {
        a * b
    }
}

kernels! {
    Farthest: f32;
    (Min, Max, Farthest): f32;
    MatrixProduct: [u64; 4];
    Map<Multiply, Sum>: Zip<f32, f32>;
}
