//! Running cargo for rustc's own GPU target.

use crate::Error;
use crate::workspace::Workspace;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// Where cargo looks for the standard library's source, if not in the sysroot.
const SOURCE_OVERRIDE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

const FLAGS: &[&str] = &[
    // The oldest supported card. The loader switches on what newer ones add.
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx80",
    // Jump threading may copy a barrier or a shuffle into both arms of a branch.
    "-Zmir-enable-passes=-JumpThreading",
    // Aliasing notes multiply with inlining, and no value stays in memory to use them.
    "-Cllvm-args=-enable-noalias-to-md-conversion=false",
    // A loop over an array must unroll, or the array goes from registers to memory.
    "-Cllvm-args=-unroll-threshold=10000",
    "-Cllvm-args=-unroll-full-max-count=128",
    // The driver's compiler unrolls and peels loops of unknown length better, and only where it pays.
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-allow-peeling=false",
    // LLVM cannot see that an address in assembly may have a constant added for free, and would give
    // each its own register and loop counter.
    "-Cllvm-args=-disable-lsr",
    // Keeps the types in a kernel's name, for profilers to show.
    "-Csymbol-mangling-version=v0",
];

/// What the outer build sets for its own target, and must not reach this one.
const OUTER_SETTINGS: &[&str] = &[
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_INCREMENTAL",
    // Another crate's build script may hold the outer build's jobs while it waits for this one.
    "CARGO_MAKEFLAGS",
    "CARGO_PROFILE_",
    "CARGO_TARGET_",
    "CLIPPY_",
    "RUSTFLAGS",
];

/// Builds the workspace, and gives the PTX of each crate.
pub fn build(workspace: &Workspace) -> Result<Vec<String>, Error> {
    require_rust_src()?;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    for (name, _) in env::vars_os() {
        if OUTER_SETTINGS
            .iter()
            .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
        {
            cargo.env_remove(name);
        }
    }
    let output = cargo
        .current_dir(&workspace.root)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTC_WRAPPER", "")
        .env("RUSTC_WORKSPACE_WRAPPER", "")
        .env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"))
        .args([
            "build",
            "--quiet",
            "--release",
            "--color=never",
            "-Zbuild-std=core",
            "--target",
            TARGET,
        ])
        .args(env::var("NUM_JOBS").map(|jobs| format!("--jobs={jobs}")))
        .arg("--target-dir")
        .arg(&workspace.target)
        .output()?;
    if !output.status.success() {
        return Err(Error::Source(String::from_utf8_lossy(&output.stderr).into_owned()));
    }

    let sources =
        workspace.target.join(TARGET).join(format!("release/lib{}.d", workspace.crates[0]));
    for source in dependencies(&fs::read_to_string(sources)?) {
        // The generated files change only through this script, which would make it run again.
        if !PathBuf::from(&source).starts_with(&workspace.root) {
            println!("cargo::rerun-if-changed={source}");
        }
    }
    workspace.crates.iter().map(|name| Ok(fs::read_to_string(workspace.ptx_of(name))?)).collect()
}

fn require_rust_src() -> Result<(), Error> {
    println!("cargo::rerun-if-env-changed={SOURCE_OVERRIDE}");
    let rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .arg("--print=sysroot")
        .output()?;
    let sysroot = PathBuf::from(String::from_utf8_lossy(&rustc.stdout).trim_end());
    let library = env::var_os(SOURCE_OVERRIDE)
        .map_or(sysroot.join("lib/rustlib/src/rust/library"), PathBuf::from);
    if library.join("core").is_dir() {
        return Ok(());
    }
    Err(Error::Setup(format!(
        "compiling for the GPU needs the standard library's source, which is not in {}\n\
         to install it, run: rustup component add rust-src",
        library.display()
    )))
}

/// The files named by a dep-info rule, in which a space within a path is escaped.
fn dependencies(rule: &str) -> Vec<String> {
    let files = rule.trim_end().split_once(": ").map_or("", |(_, files)| files);
    files.replace("\\ ", "\0").split_terminator(' ').map(|file| file.replace('\0', " ")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_keep_their_spaces() {
        let files = super::dependencies("/out/my\\ lib.a: /a/b.rs /my\\ crate/c.rs\n");
        assert_eq!(files, ["/a/b.rs", "/my crate/c.rs"]);
    }
}
