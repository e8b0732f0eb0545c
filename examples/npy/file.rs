//! Reading a .npy file into row-major order.

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use npyz::{DType, Deserialize, NpyFile, Order, TypeChar, TypeStr};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// A file whose header has been read.
pub struct NpyArray {
    path: PathBuf,
    file: NpyFile<BufReader<File>>,
    item: TypeStr,
}

impl NpyArray {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut reader = BufReader::new(File::open(path)?);
            let start = reader.fill_buf()?;
            ensure!(!start.is_empty(), "the file is empty");
            ensure!(
                !start.starts_with(b"PK"),
                "it is a .npz archive; unzip it, and name one of its .npy files"
            );
            let file = NpyFile::new(reader).context("it has no valid .npy header")?;
            let DType::Plain(item) = file.dtype() else {
                bail!("its items are records, not numbers")
            };
            Ok(Self { path: path.into(), file, item })
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn kind(&self) -> (TypeChar, u64) {
        (self.item.type_char(), self.item.size_field())
    }

    pub fn unsupported(&self, wanted: &str) -> Error {
        anyhow!("{} has items of type {}, but must have {wanted}", self.path.display(), self.item)
    }

    /// The items in row-major order, and the dimensions.
    pub fn read<T: Deserialize + Copy>(self) -> Result<(Vec<T>, Vec<usize>)> {
        let Self { path, file, .. } = self;
        let shape: Vec<usize> = file.shape().iter().map(|&len| len as usize).collect();
        let layout = IxDyn(&shape).set_f(file.order() == Order::Fortran);
        let read = || -> Result<Vec<T>> {
            // Growing as items arrive, a header that overstates its size costs no memory.
            let mut items = Vec::new();
            for item in file.data::<T>()? {
                items.push(item.with_context(|| {
                    format!(
                        "it is cut short or damaged after {} items of the shape {shape:?}",
                        items.len()
                    )
                })?);
            }
            let array = ArrayD::from_shape_vec(layout, items)
                .with_context(|| format!("its shape, {shape:?}, is impossible"))?;
            Ok(if array.is_standard_layout() {
                array.into_raw_vec_and_offset().0
            } else {
                array.iter().copied().collect()
            })
        };
        Ok((read().with_context(|| format!("cannot read {}", path.display()))?, shape))
    }

    /// The integers of a one-dimensional file. Those that no input could reach become negative.
    pub fn read_offsets(self) -> Result<Vec<i64>> {
        fn widened<T: Deserialize + Copy + TryInto<i64>>(array: NpyArray) -> Result<Vec<i64>> {
            Ok(array
                .read::<T>()?
                .0
                .into_iter()
                .map(|offset| offset.try_into().unwrap_or(-1))
                .collect())
        }
        let (path, shape) = (self.path.display(), self.file.shape());
        ensure!(shape.len() == 1, "{path} must have one dimension, but has the shape {shape:?}");
        match self.kind() {
            (TypeChar::Uint, 1) => widened::<u8>(self),
            (TypeChar::Uint, 2) => widened::<u16>(self),
            (TypeChar::Uint, 4) => widened::<u32>(self),
            (TypeChar::Uint, 8) => widened::<u64>(self),
            (TypeChar::Int, 1) => widened::<i8>(self),
            (TypeChar::Int, 2) => widened::<i16>(self),
            (TypeChar::Int, 4) => widened::<i32>(self),
            (TypeChar::Int, 8) => widened::<i64>(self),
            _ => Err(self.unsupported("integers")),
        }
    }
}
