#!/usr/bin/env bash
# Builds and runs a copy of examples/custom-functor outside the checkout, as a user would: against a git
# URL, and against the packaged crates, read-only and offline.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
away=$(mktemp -d)
trap 'chmod -R u+w "$away"; rm -rf "$away"' EXIT
export CUDA_LIBRARY_PATH=$root/.cargo/cuda CARGO_TARGET_DIR=$away/target

# Makes a copy in which the first argument replaces each dependency's path, and enters it.
copy() {
  rm -rf "$away/user"
  mkdir "$away/user"
  cp -R "$root"/examples/custom-functor/{Cargo.toml,build.rs,src} "$away/user"
  cd "$away/user"
  sed -i -E "s|path = \"[^\"]*\"|$1|" Cargo.toml
}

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
mkdir "$away/.cargo"
echo '[patch.crates-io]' >"$away/.cargo/config.toml"
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
  tar --extract --file "$package" --directory "$away/packages"
  folder=$(basename "$package" .crate)
  echo "${folder%-*} = { path = \"$away/packages/$folder\" }" >>"$away/.cargo/config.toml"
done
chmod -R a-w "$away/packages"
touch "$away/unpacked"
cargo fetch --quiet

export CARGO_NET_OFFLINE=true CARGO_TARGET_DIR=$away/clean
TIMEFORMAT='a clean build for the GPU took %0R s'
time cargo build --quiet
sed -i 's/a \* b/b * a/' src/functors.rs
TIMEFORMAT='a build after editing a functor took %0R s'
time cargo build --quiet
if cargo build --verbose 2>&1 | grep -E 'Compiling|Running'; then
  echo "a build with no change ran a compiler" >&2
  exit 1
fi
"$root/.ci/errors.sh"
run_in_simulator
if find "$away/packages" -newer "$away/unpacked" | grep .; then
  echo "the build wrote into the packages" >&2
  exit 1
fi
