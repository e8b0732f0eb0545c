//! Compiles warpfold functors, closures and kernels to PTX. Call it from `build.rs`:
//!
//! ```no_run
//! warpfold_build::compile("src/kernels.rs");
//! ```
//!
//! The file is an ordinary module of your crate, or its root, and is compiled a second time for the GPU. That
//! gives the kernels that its functions call, and those that `kernels!` lists. There it can use `warpfold`, the
//! parts of `std` that `core` and `alloc` have, `bytemuck`, `half`, `num_traits`, its own submodules, and
//! whatever you add with [`Builder::file`] and [`Builder::dependency`].
//!
//! Nothing is compiled on docs.rs, or without this crate's `ptx` feature. warpfold's `cuda` feature turns
//! that on. So does `cargo check --features warpfold-build/ptx`, which checks the file without CUDA.

mod cargo;
mod error;
mod index;
mod link;
mod manifest;
mod module;
mod mount;
mod negation;
mod outer;
mod panics;
mod ptx;
mod recursion;
mod remainder;
mod sysroot;
mod toolchain;
mod workspace;

use cargo::{Built, Cargo};
use error::Error;
use mount::Root;
use outer::Outer;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};
use toolchain::{FIND_CALLS, ONLY_WHAT_IS_USED, Toolchain};
use workspace::Workspace;

/// Compiles `source`, a path from the crate's root, with the default settings.
pub fn compile(source: impl AsRef<Path>) {
    Builder::new(source).build();
}

/// The settings for compiling a package's files. A package has at most one.
#[derive(Clone, Debug)]
pub struct Builder {
    files: Vec<PathBuf>,
    dependencies: Vec<String>,
    shards: usize,
    quick: bool,
    enabled: bool,
    builtin: bool,
}

impl Builder {
    /// The settings for `source`, a path from the crate's root.
    pub fn new(source: impl AsRef<Path>) -> Self {
        Self {
            files: vec![source.as_ref().into()],
            dependencies: Vec::new(),
            shards: 1,
            quick: false,
            enabled: cfg!(feature = "ptx"),
            builtin: false,
        }
    }

    /// Compiles another file too.
    #[must_use]
    pub fn file(mut self, source: impl AsRef<Path>) -> Self {
        self.files.push(source.as_ref().into());
        self
    }

    /// Lets the files use a crate that needs no more of `std` than they have. `line` is as in `Cargo.toml`, such as `libm = "0.2"`.
    ///
    /// List the crate in your own `Cargo.toml` too. A `path` must be absolute.
    #[must_use]
    pub fn dependency(mut self, line: &str) -> Self {
        self.dependencies.push(line.into());
        self
    }

    /// Divides the entries of `kernels!` among `count` compilers that run at once. It pays from a few dozen entries.
    #[must_use]
    pub fn shards(mut self, count: usize) -> Self {
        self.shards = count.max(1);
        self
    }

    /// Optimises less, which takes about a third off the build.
    ///
    /// The kernels are as fast as before unless they call through function pointers or have loops that
    /// are hard to unroll, so time them both ways.
    #[must_use]
    pub fn quick(mut self) -> Self {
        self.quick = true;
        self
    }

    /// Says that the file is warpfold's list of built-in kernels, and whether this build has a use for it.
    #[doc(hidden)]
    #[must_use]
    pub fn builtin(mut self, needed: bool) -> Self {
        self.builtin = true;
        self.enabled &= needed;
        self
    }

    /// Compiles the files. On failure, the crate's build fails with the cause.
    pub fn build(self) {
        match self.try_build() {
            Ok(()) => {}
            Err(Error::Source(diagnostics)) if !self.builtin => {
                fail(&error::source_message(&diagnostics))
            }
            Err(Error::Source(diagnostics) | Error::Internal(diagnostics)) => {
                let rustc = toolchain::print("--version").unwrap_or_default();
                fail(&error::internal_message(&rustc, &diagnostics))
            }
            Err(Error::Setup(cause)) => fail(&cause),
        }
    }

    fn try_build(&self) -> Result<(), Error> {
        println!("cargo::rerun-if-env-changed=DOCS_RS");
        let out =
            PathBuf::from(env::var_os("OUT_DIR").expect("warpfold-build runs from a build script"));
        let open = |file: &PathBuf| {
            fs::canonicalize(file)
                .map_err(|error| Error::Setup(format!("cannot open {}: {error}", file.display())))
        };
        let files = self.files.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        // A library's build script also runs within the GPU build of an application that uses it.
        let is_wanted = self.enabled
            && env::var_os("DOCS_RS").is_none()
            && !env::var("TARGET").is_ok_and(|target| target == toolchain::TARGET);
        let warpfold = env::var_os(if self.builtin {
            "DEP_WARPFOLD_KERNELS_SOURCE"
        } else {
            "DEP_WARPFOLD_SOURCE"
        });
        let Tables { index, files } = match warpfold.filter(|_| is_wanted) {
            Some(warpfold) => self.tables((&files, warpfold.as_ref()), &out)?,
            None => Tables {
                index: if self.builtin { "&[]" } else { "None" }.into(),
                files: String::new(),
            },
        };
        let path = out.join("warpfold-index.rs");
        fs::write(&path, index)?;
        println!("cargo::rustc-env=WARPFOLD_INDEX={}", path.display());
        println!("cargo::rustc-env=WARPFOLD_FILES={files}");
        Ok(())
    }

    /// Compiles the files against warpfold's source, and links the kernels that their calls need.
    fn tables(
        &self,
        sources @ (files, warpfold): (&[PathBuf], &Path),
        out: &Path,
    ) -> Result<Tables, Error> {
        let roots = if self.builtin { Vec::new() } else { Root::all_with(files)? };
        let (modules, mounts) = mount::mount(files, &roots);
        let (Built { modules, sources }, first_shard) = self.compile(sources, &modules, out)?;
        sources.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
        let kernels = index::store(&modules, &out.join("warpfold-ptx"))?;
        if self.builtin {
            return Ok(Tables { index: index::grouped(&kernels), files: String::new() });
        }

        let names = |name: &str| {
            let names = roots.iter().map(|root| root.translate(name, &first_shard, &mounts));
            // A name with none of the package's types is the same in every crate.
            let names: BTreeSet<_> =
                names.chain([name.into()]).filter(|name| !name.contains(&first_shard)).collect();
            names.into_iter().collect()
        };
        if let Some(called) = index::called(&kernels, names)? {
            let crates: BTreeSet<_> = roots.iter().map(|root| &root.name[..]).collect();
            link::link(out, &Vec::from_iter(crates), &called)?;
        }
        let is_ours = |source: &&String| {
            ["src", "gpu-kernels"]
                .iter()
                .any(|ours| Path::new(source).starts_with(warpfold.join(ours)))
        };
        let names: BTreeSet<_> = sources
            .iter()
            .filter(|source| !is_ours(source))
            .filter_map(|source| source.rsplit('/').next())
            .collect();
        Ok(Tables { index: index::listed(&kernels)?, files: Vec::from_iter(names).join("/") })
    }

    /// Builds the generated crates, whose roots have the `modules`. It also gives the name of the first.
    fn compile(
        &self,
        sources: (&[PathBuf], &Path),
        modules: &str,
        out: &Path,
    ) -> Result<(Built, String), Error> {
        println!("cargo::rerun-if-env-changed=WARPFOLD_BUILD_DIR");
        let (outer, toolchain) = (Outer::find(out), Toolchain::probe()?);
        let home = env::var_os("WARPFOLD_BUILD_DIR")
            .map_or_else(|| scratch::path("warpfold"), |home| outer.folder.join(home));
        // The other crates are warpfold's dependencies too, so a new version of one already reruns this script.
        if let Some(root) = outer.workspace.as_ref().filter(|_| !self.dependencies.is_empty()) {
            println!("cargo::rerun-if-changed={}", root.join("Cargo.lock").display());
        }

        let sysroot = sysroot::ensure(&home, &toolchain)?;
        let workspace = Workspace::create(&home, sources, self, &outer)?;
        let wrapper_settings = [
            ("WARPFOLD_DEPENDENCY_FLAGS", ONLY_WHAT_IS_USED.into()),
            ("WARPFOLD_KERNEL_FLAGS", toolchain.kernel_flags(self.quick).join(" ")),
            ("WARPFOLD_FIRST_SHARD_FLAGS", if self.builtin { "" } else { FIND_CALLS }.into()),
            ("WARPFOLD_LINK_FLAGS", toolchain.link_flags(self.quick).join(" ")),
        ];
        let cargo = Cargo {
            outer: &outer,
            workspace: &workspace,
            sysroot: &sysroot,
            flags: &toolchain.flags,
            wrapper_settings: &wrapper_settings,
            has_extra_dependencies: !self.dependencies.is_empty(),
        };
        workspace.write_roots(modules, (cargo.resolve()?, &toolchain, &wrapper_settings))?;
        Ok((cargo.build()?, workspace.crates[0].clone()))
    }
}

/// What the crate's macros read.
struct Tables {
    /// For `kernels!`, or for warpfold's own table of the built-in kernels.
    index: String,
    /// For `op!`: the names of the files that were compiled, or none if it is not to check.
    files: String,
}

/// Cargo fails the build for these lines. If the script failed too, it would print them all again.
fn fail(cause: &str) {
    cause.lines().for_each(|line| println!("cargo::error={line}"));
}
