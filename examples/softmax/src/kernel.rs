//! The device side: one block for each row, which it reads once and writes once.

use warpfold::block::Block;
use warpfold::kernel::{self, Kernel};
use warpfold::memory::{Global, GlobalMut};
use warpfold::ops::{Max, Sum, fast_exp};
use warpfold::{kernels, thread};

pub const THREADS: u32 = 256;

/// How many items of its row a thread keeps in registers.
pub const ITEMS: usize = 16;

#[derive(Clone, Copy)]
pub struct Softmax {
    pub logits: Global<f32>,
    pub shares: GlobalMut<f32>,
    pub width: u32,
}

impl Kernel for Softmax {
    const MAX_THREADS: u32 = THREADS;

    fn run(&self) {
        // SAFETY: blocks have this many threads, and all of them reach both reductions.
        let block = unsafe { Block::<THREADS>::new() };
        let start = kernel::block_index()[0] as usize * self.width as usize;
        let row = start..start + self.width as usize;
        let (logits, shares) = (self.logits.slice(row.clone()), self.shares.slice(row));
        // Neighbouring threads take neighbouring columns, so that their accesses coalesce.
        let column = |nth: usize| nth * THREADS as usize + block.thread() as usize;

        let items: [f32; ITEMS] =
            core::array::from_fn(|nth| logits.get(column(nth)).unwrap_or(f32::NEG_INFINITY));
        let largest = block.all_reduce(thread::reduce(items, Max), Max);
        let weights = items.map(|item| fast_exp(item - largest));
        let scale = 1.0 / block.all_reduce(thread::reduce(weights, Sum), Sum);

        for (nth, weight) in weights.iter().enumerate() {
            if column(nth) < shares.len() {
                shares.write(column(nth), weight * scale);
            }
        }
    }
}

kernels! { Softmax }
