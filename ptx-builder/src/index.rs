//! Storing the kernels, and writing the tables through which the host finds them, as Rust expressions.

use crate::module::{self, Kernel};
use crate::{Error, negation, remainder};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, thread};

/// The bits of a layout that the built-in kernels are not grouped by. It is as in the device crate's `layout`.
const NICHE_BITS: u32 = 16;

/// Higher levels gain little on PTX, and build scripts run unoptimised.
const COMPRESSION_LEVEL: u8 = 1;

/// A kernel with more lines of PTX than this gets a warning: it takes about four seconds to assemble. Bytes would
/// also count tables, which take none.
const LARGE_LINES: usize = 25_000;

/// A kernel whose PTX is in a file, compressed.
pub struct Stored {
    /// Its `ptx` is empty.
    kernel: Kernel,
    path: PathBuf,
}

impl Stored {
    fn image(&self) -> String {
        format!("include_bytes!({:?})", self.path)
    }

    fn named(&self, name: &str) -> String {
        format!("({name:?}, {}, {}),\n", self.kernel.layout, self.image())
    }
}

/// Writes each kernel of the modules into `folder`.
///
/// Each is a file of its own so that a program need not link the others.
pub fn store(modules: &[String], folder: &Path) -> Result<Vec<Stored>, Error> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;
    thread::scope(|scope| {
        let workers: Vec<_> = modules
            .iter()
            .enumerate()
            .map(|(shard, ptx)| scope.spawn(move || store_shard(ptx, shard, folder)))
            .collect();
        let stored =
            workers.into_iter().map(|worker| worker.join().expect("a worker has panicked"));
        Ok(stored.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    })
}

fn store_shard(module: &str, shard: usize, folder: &Path) -> Result<Vec<Stored>, Error> {
    let store_one = |(nth, mut kernel): (usize, Kernel)| {
        let (ptx, path) =
            (std::mem::take(&mut kernel.ptx), folder.join(format!("{shard}-{nth}.deflate")));
        if let Some(warning) = size_warning(&kernel.name, &ptx) {
            println!("cargo::warning={warning}");
        }
        fs::write(&path, miniz_oxide::deflate::compress_to_vec(ptx.as_bytes(), COMPRESSION_LEVEL))?;
        Ok(Stored { kernel, path })
    };
    let module = negation::correct(&remainder::correct(module).map_err(Error::Source)?);
    module::split(&module).map_err(Error::Source)?.into_iter().enumerate().map(store_one).collect()
}

/// The index that `kernels!` searches by id.
pub fn listed(kernels: &[Stored]) -> Result<String, Error> {
    let mut lines = BTreeMap::new();
    for stored in kernels {
        let image = stored.image();
        for id in &stored.kernel.ids {
            if lines.insert(id, format!("({id}, {}, {image}),\n", stored.kernel.layout)).is_some() {
                let cause = "two `kernels!` have the same entry on the same line of files with the same name; move one";
                return Err(Error::Source(cause.into()));
            }
        }
    }
    Ok(format!("Some(&[\n{}])", lines.into_values().collect::<String>()))
}

/// All kernels by name, in groups by the sizes in their layouts.
pub fn grouped(kernels: &[Stored]) -> String {
    let mut groups: BTreeMap<u64, BTreeMap<&str, String>> = BTreeMap::new();
    for stored @ Stored { kernel, .. } in kernels {
        groups
            .entry(kernel.layout >> NICHE_BITS)
            .or_default()
            .insert(&kernel.name, stored.named(&kernel.name));
    }
    let group = |(sizes, lines): (u64, BTreeMap<_, String>)| {
        format!("({sizes}, &[\n{}]),\n", lines.into_values().collect::<String>())
    };
    format!("&[\n{}]", groups.into_iter().map(group).collect::<String>())
}

/// The kernels that calls need, under each name that the host may have for them, if there are any.
pub fn called(
    kernels: &[Stored],
    names: impl Fn(&str) -> Vec<String>,
) -> Result<Option<String>, Error> {
    let mut by_name = BTreeMap::new();
    for stored in kernels.iter().filter(|stored| stored.kernel.is_called) {
        let Kernel { name, identity, .. } = &stored.kernel;
        if by_name.insert(name, stored).is_some_and(|other| other.kernel.identity != *identity) {
            return Err(Error::Source(format!(
                "two different kernels are both called {name}. Rename one of two types that have the same name in \
                 one function, or of two closures that one macro makes, let the text differ"
            )));
        }
    }
    let lines = by_name
        .iter()
        .flat_map(|(name, stored)| names(name).into_iter().map(|name| stored.named(&name)));
    Ok((!by_name.is_empty()).then(|| format!("&[\n{}]", lines.collect::<String>())))
}

fn size_warning(name: &str, ptx: &str) -> Option<String> {
    let lines = ptx.lines().count();
    (lines > LARGE_LINES).then(|| {
        format!(
            "a kernel has {lines} lines of PTX, so its first call will wait seconds for the driver's compiler. Mark \
             the functor's large methods `#[inline(never)]`, or use a smaller accumulator. The kernel is {name}"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::size_warning;

    #[test]
    fn much_code_gets_a_warning_and_a_large_table_does_not() {
        let warning = size_warning("Product", &"add.f32 %f1, %f1, %f2;\n".repeat(30_000)).unwrap();
        assert!(warning.contains("30000 lines") && warning.ends_with("Product"), "{warning}");
        let table = format!(".global .b8 table[1000001] = {{{}0}};\n", "7, ".repeat(1_000_000));
        assert_eq!(size_warning("Lookup", &table), None);
    }
}
