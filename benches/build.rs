//! Compiles the benchmarks' own functors and kernels.

fn main() {
    warpfold_build::compile("src/kernels.rs");
}
