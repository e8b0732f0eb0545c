#!/usr/bin/env bash
# compiler.sh TESTED
# Builds the kernels with the Rust on the path, and assembles them. TESTED is the `rustc --version` with
# which `./dev test` has already built the built-in ones.
set -euo pipefail
cd "$(dirname "$0")/.."

rustc --version
test=(cargo test --quiet --tests)
if [ "$(rustc --version)" != "$1" ]; then
  folder=$PWD/target/rust-$(rustc --version | cut -d' ' -f2)
  test=(env WARPFOLD_BUILD_DIR="$folder/ptx" cargo test --quiet --target-dir "$folder" --lib
    --package warpfold --package warpfold-build)
  "${test[@]}"
fi
# Spills and messages differ between compilers, so their records are for the one that does not change.
if grep --quiet --line-regexp "rust-version = \"$(rustc --version | grep -Po '^rustc \K\d+\.\d+')\"" Cargo.toml; then
  "${test[@]}" -- --ignored gains_spills
  cargo test --quiet --manifest-path tests/messages/Cargo.toml --target-dir target/closures
else
  "${test[@]}" -- --ignored a_sample_assembles
  .ci/settings.sh
fi
