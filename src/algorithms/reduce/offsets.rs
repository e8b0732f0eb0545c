//! Arg forms that write only their offsets.

use super::{Item, Request};
use crate::ops::{ItemOffsetPair, Number, Offset, Reduction};
use crate::{Buffer, Device, ItemsMut, Plain, Result, Shape, Stream};

/// Offsets alone.
impl Device {
    /// The offset in each result of [`ArgMax`](crate::ops::ArgMax) or a reduction like it, as `u32` or `u64`. It
    /// runs that reduction's kernels, which then write less.
    ///
    /// A result with no item is the type's highest value. An offset that is not below that is an overflow error.
    ///
    /// ```
    /// # use warpfold::{prelude::*, ops::ArgMax};
    /// # let gpu = Device::simulated();
    /// let logits = gpu.upload(&[0.5_f32, 2.0, 1.0, 7.0, 3.0, 7.0])?;
    /// let tokens: Buffer<u32> = gpu.arg_offsets(logits.rows(3)?, ArgMax)?;
    /// assert_eq!(tokens.to_vec()?, [1, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn arg_offsets<'a, O: Offset, X: Shape<'a>, K: Plain, T: Number>(
        &self,
        input: X,
        reduction: impl Reduction<Item<'a, X>, K, Output = ItemOffsetPair<T>>,
    ) -> Result<Buffer<O>> {
        // SAFETY: it writes every result.
        unsafe {
            self.produce(input.results(), |stream, output| {
                stream.offsets_into(input, reduction, output)
            })
        }
    }
}

/// Offsets alone.
impl Stream {
    /// Queues [`Device::arg_offsets`].
    pub fn arg_offsets<'a, O: Offset, X: Shape<'a>, K: Plain, T: Number>(
        &self,
        input: X,
        reduction: impl Reduction<Item<'a, X>, K, Output = ItemOffsetPair<T>>,
        output: impl ItemsMut<'a, O>,
    ) -> Result<()> {
        self.offsets_into(input, reduction, output)
    }

    /// The input may outlive the output.
    fn offsets_into<'a: 'call, 'call, O: Offset, X: Shape<'a>, K: Plain, T: Number>(
        &self,
        input: X,
        reduction: impl Reduction<Item<'a, X>, K, Output = ItemOffsetPair<T>>,
        output: impl ItemsMut<'call, O>,
    ) -> Result<()> {
        let offset_bytes = size_of::<O>() as u32;
        let request = |output| Request { offset_bytes, ..Request::new(reduction, None, output) };
        // SAFETY: the results are pairs with a number, and the output is for their offsets.
        unsafe { self.submit(input, output, request) }
    }
}
