//! Compiles the kernel.

fn main() {
    warpfold_build::compile("src/kernel.rs");
}
