//! Compiles the suite's own functors and kernels.

fn main() {
    warpfold_build::Builder::new("src/kernels/mod.rs").shards(2).build();
}
