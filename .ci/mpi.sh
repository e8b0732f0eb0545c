#!/usr/bin/env bash
# The MPI example gives the known answers with 1, 2 and 3 ranks, in the simulator.
set -euo pipefail
cd "$(dirname "$0")/.."

crate=(--quiet --manifest-path examples/mpi/Cargo.toml --target-dir target/examples --no-default-features --features sim)
cargo clippy "${crate[@]}" -- -D warnings
cargo build "${crate[@]}"
for ranks in 1 2 3; do
  mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n "$ranks" target/examples/debug/warpfold-mpi |
    diff - examples/mpi/expected.txt
done
