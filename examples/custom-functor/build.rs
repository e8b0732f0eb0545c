fn main() {
    warpfold_build::compile("src/functors.rs");
}
