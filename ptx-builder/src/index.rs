//! Storing the kernels, and the index through which `kernels!` finds them.

use crate::Error;
use crate::module::Kernel;
use std::fs;
use std::path::Path;

/// Higher levels gain little on PTX, and build scripts run unoptimised.
const COMPRESSION_LEVEL: u8 = 1;

/// Writes each kernel into `folder`, compressed, and gives the index as a Rust expression.
///
/// Each is a file of its own so that a program links only the kernels that it calls.
pub fn write(mut kernels: Vec<Kernel>, folder: &Path) -> Result<String, Error> {
    kernels.sort_by_key(|kernel| kernel.id);
    if kernels.windows(2).any(|pair| pair[0].id == pair[1].id) {
        let cause = "two `kernels!` have the same entry on the same line of files with the same name; move one";
        return Err(Error::Source(cause.into()));
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;

    let mut index = String::from("Some(&[\n");
    for Kernel { id, layout, ptx } in kernels {
        let path = folder.join(format!("{id}.deflate"));
        fs::write(&path, miniz_oxide::deflate::compress_to_vec(ptx.as_bytes(), COMPRESSION_LEVEL))?;
        index += &format!("({id}, {layout}, include_bytes!({path:?})),\n");
    }
    Ok(index + "])")
}
