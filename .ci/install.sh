#!/usr/bin/env bash
# Builds and runs a copy of examples/custom-functor outside the checkout, as a user would: against a git
# URL, and against the packaged crates, read-only, vendored and offline.
set -euo pipefail
# shellcheck source=.ci/user.sh
source "$(dirname "$0")/user.sh"
export CUDA_LIBRARY_PATH=$root/.cargo/cuda CARGO_TARGET_DIR=$away/target

run_in_simulator() {
  cargo run --quiet --no-default-features --features sim | diff - "$root/examples/custom-functor/expected.txt"
}

copy "git = \"file://$root\""
run_in_simulator
cargo clippy --quiet --no-default-features --features sim -- -D warnings

cd "$root"
cargo package --quiet --no-verify --allow-dirty \
  --package warpfold --package warpfold-kernels --package warpfold-build --package warpfold-sim
mkdir "$away/packages"
copy 'version = "0"'
# Stands in for the registry, for the user's build and for the GPU build inside it.
echo '[patch.crates-io]' >.cargo/config.toml
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
  tar --extract --file "$package" --directory "$away/packages"
  folder=$(basename "$package" .crate)
  echo "${folder%-*} = { path = \"$away/packages/$folder\" }" >>.cargo/config.toml
done
# For time, one entry stands in for the built-in kernels. They are all built on each compiler elsewhere.
builtins=$(echo "$away"/packages/warpfold-[0-9]*/src/builtins)
echo 'super::kernels! { warpfold_kernels::ops::Sum: u32; }' >"$builtins/one.rs"
sed -i 's/"list.rs"/"one.rs"/' "$builtins/gpu.rs"
chmod -R a-w "$away/packages"
touch "$away/unpacked"
go_offline

export CARGO_TARGET_DIR=$away/clean
cargo build --quiet
sed -i 's/a \* b/b * a/' src/functors.rs
cargo build --quiet
if cargo build --verbose 2>&1 | grep -E 'Compiling|Running'; then
  fail "a build with no change ran a compiler"
fi
"$root/.ci/errors.sh"
run_in_simulator
if find "$away/packages" -newer "$away/unpacked" | grep .; then
  fail "the build wrote into the packages"
fi

# Stands in for a compiler that rejects warpfold's own device code.
device_crate=$(echo "$away"/packages/warpfold-kernels-*/src/lib.rs)
chmod u+w "$device_crate"
echo '#[cfg(target_arch = "nvptx64")] compile_error!("");' >>"$device_crate"
printed=$(cargo check --quiet --no-default-features --features sim,warpfold-build/ptx 2>&1 || true)
[[ $printed == *"warpfold's own device code"*"the newest compiler tested"* && $printed != *"this file does not"* ]] ||
  fail "expected warpfold to take the blame, but got: $printed"
