//! The generated cargo workspace that wraps the user's file in `no_std` crates.

use crate::Builder;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, io};
use toml_writer::ToTomlValue;

/// Flags for the crates that hold the kernels.
///
/// A call that survives would send its arguments through memory, and inlining everything before
/// optimising also halves the compile time. The GPU has no use for the vectorisers.
const KERNEL_FLAGS: &str =
    "'-Cllvm-args=-force-attribute=alwaysinline', '-Cno-vectorize-loops', '-Cno-vectorize-slp'";

/// The cheapest level, and the few passes of the next that simple device code gains from.
const QUICK_FLAGS: &str = "'-Copt-level=1', '-Zshare-generics=no', \
     '-Cpasses=function(sroa,correlated-propagation,gvn,simplifycfg)'";

/// A workspace with one crate for each shard, which no other build uses while this value lives.
pub struct Workspace {
    pub root: PathBuf,
    /// Shared by all workspaces of a build, so that `core` is compiled once.
    pub target: PathBuf,
    pub crates: Vec<String>,
    _lock: File,
}

impl Workspace {
    /// `source` is the builder's, as an absolute path.
    pub fn create(source: &Path, builder: &Builder) -> io::Result<Self> {
        let &Builder { ref dependencies, shards, quick, .. } = builder;
        println!("cargo::rerun-if-env-changed=WARPFOLD_BUILD_DIR");
        let home = env::var_os("WARPFOLD_BUILD_DIR")
            .map_or_else(|| scratch::path("warpfold"), PathBuf::from);
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let mut hasher = DefaultHasher::new();
        (source, dependencies, shards).hash(&mut hasher);
        let name = format!("kernels_{:08x}", hasher.finish() as u32);
        let root = home.join(&name);
        fs::create_dir_all(&root)?;
        let lock = File::create(root.join("lock"))?;
        lock.lock()?;

        let crates = (0..shards).map(|shard| format!("{name}_{shard}")).collect();
        let workspace = Self { root, target: home.join("target"), crates, _lock: lock };
        write_if_changed(&workspace.root.join("Cargo.toml"), &workspace.manifest(quick))?;
        // A file that names no feature is the same under all, and need not be compiled again for each.
        let features = if mentions_features(source) { features.as_str() } else { "" };
        for (shard, name) in workspace.crates.iter().enumerate() {
            let folder = workspace.root.join(name);
            fs::create_dir_all(&folder)?;
            write_if_changed(
                &folder.join("Cargo.toml"),
                &crate_manifest(name, dependencies, features),
            )?;
            write_if_changed(&folder.join("lib.rs"), &crate_root(source, shard, shards))?;
        }
        Ok(workspace)
    }

    /// Where a crate's PTX goes.
    pub fn ptx_of(&self, name: &str) -> PathBuf {
        self.target.join(name).with_extension("ptx")
    }

    fn manifest(&self, quick: bool) -> String {
        let level = if quick { QUICK_FLAGS } else { "'-Copt-level=2'" };
        let members = self.crates.to_toml_value();
        let emits = self.crates.iter().map(|name| {
            let flag = quoted(&format!("--emit=asm={}", self.ptx_of(name).display()));
            format!(
                "[profile.release.package.{name}]\nrustflags = [{flag}, {KERNEL_FLAGS}, {level}]\n"
            )
        });
        format!(
            "cargo-features = ['profile-rustflags']\n\
             [workspace]\nresolver = '3'\nmembers = {members}\n\
             [profile.release]\nlto = 'fat'\ncodegen-units = 1\npanic = 'abort'\n{}",
            emits.collect::<String>()
        )
    }
}

fn quoted(text: &str) -> String {
    text.to_toml_value()
}

/// Whether the file might test a feature, itself or in a module that lies in another file.
fn mentions_features(source: &Path) -> bool {
    fs::read_to_string(source)
        .map_or(true, |text| ["feature", "mod ", "include!"].iter().any(|word| text.contains(word)))
}

fn crate_manifest(name: &str, dependencies: &[String], features: &str) -> String {
    let features: Vec<_> =
        features.split(',').filter(|name| !["", "default"].contains(name)).collect();
    let declared: String =
        features.iter().map(|feature| format!("{} = []\n", quoted(feature))).collect();
    format!(
        "[package]\nname = '{name}'\nedition = '2024'\n\
         [lib]\npath = 'lib.rs'\ncrate-type = ['staticlib']\n\
         [features]\ndefault = {}\n{declared}\
         [dependencies]\nwarpfold = {{ package = 'warpfold-kernels', path = {} }}\n\
         bytemuck = '1'\n\
         half = {{ version = '2', default-features = false }}\n\
         num-traits = {{ version = '0.2', default-features = false }}\n{}\n",
        features.to_toml_value(),
        quoted(warpfold_kernels::SOURCE_DIR),
        dependencies.join("\n"),
    )
}

fn crate_root(source: &Path, shard: usize, shards: usize) -> String {
    // Mounting the file by its own name, from its own folder, lets its submodules be found where the
    // user's crate finds them.
    let module =
        if source.ends_with("mod.rs") { source.parent().unwrap_or(source) } else { source };
    let name = module.file_stem().and_then(|name| name.to_str()).filter(|name| is_identifier(name));
    let mount = match name.zip(module.parent()) {
        Some((name, folder)) if !["lib", "main"].contains(&name) => {
            format!("#[path = {folder:?}]\nmod folder {{ pub mod r#{name}; }}\nuse folder::*;")
        }
        _ => format!("#[path = {source:?}]\nmod root;\nuse root::*;"),
    };
    format!(
        "#![no_std]\n#![allow(warnings)]\nextern crate warpfold;\n\
         const SHARD: u64 = {shard};\nconst SHARDS: u64 = {shards};\n{mount}\n"
    )
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Keeps the file's time if it can, since that is what cargo goes by.
fn write_if_changed(path: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        Ok(())
    } else {
        fs::write(path, text)
    }
}
