//! Counting the items in each bin.

use crate::entry::entry;
use crate::error::require;
use crate::io::Input;
use crate::listing::Histogram;
use crate::ops::Number;
use crate::runtime::Call;
use crate::{Bins, Buffer, Device, ItemsMut, Matrix, Result, Sequence, Stream, Zip, plan};
use warpfold_kernels::device::DeviceLen;
pub use warpfold_kernels::device::histogram::Sample;
use warpfold_kernels::device::histogram::{Binning, DeviceHistogram, GUIDE_WORDS};

/// More than the shared memory that a kernel takes for itself if it can panic.
const PANIC_BYTES: u32 = 256;

/// A source, its rows, and the items in each.
type Declared<I> = (<I as Input>::Source, u64, DeviceLen);

type Kernel<'a, X> = DeviceHistogram<<<X as Samples<'a>>::Input as Input>::Source>;

/// The input of a histogram: a [`Sequence`] or a [`Matrix`] of [`Sample`]s.
pub trait Samples<'a> {
    /// The item type, or a lazy input.
    type Input: Input<Item: Sample>;

    #[doc(hidden)]
    fn declare_rows<'call>(self, call: &mut Call<'_, 'call>) -> Result<Declared<Self::Input>>
    where
        'a: 'call;
}

impl<'a, X: Sequence<'a, Input: Input<Item: Sample>>> Samples<'a> for X {
    type Input = X::Input;

    fn declare_rows<'call>(self, call: &mut Call<'_, 'call>) -> Result<Declared<X::Input>>
    where
        'a: 'call,
    {
        self.sequence().declare(call, "input").map(|(source, len)| (source, 1, len))
    }
}

impl<'a, I: Input<Item: Sample>> Samples<'a> for Matrix<'a, I> {
    type Input = I;

    fn declare_rows<'call>(self, call: &mut Call<'_, 'call>) -> Result<Declared<I>>
    where
        'a: 'call,
    {
        let (rows, width) =
            if self.is_dense() { (1, self.rows * self.width) } else { (self.rows, self.width) };
        Ok((self.declare(call, 1)?, rows as u64, DeviceLen::known(width)))
    }
}

type Item<'a, X> = <<X as Samples<'a>>::Input as Input>::Item;

/// Histograms.
///
/// NaN, and an item outside the [`Bins`], is in none. Pixels give the counts of their first channel, then those of
/// the second, and so on.
impl Device {
    /// How many items are in each bin.
    ///
    /// ```
    /// # use warpfold::{Bins, prelude::*};
    /// # let gpu = Device::simulated();
    /// let x = gpu.upload(&[0_i32, 3, 4, 6, 7, 9, 11])?;
    /// assert_eq!(gpu.histogram(&x, Bins::even(3, 0.0..=10.0)?)?.to_vec()?, [2, 2, 2]);
    /// assert_eq!(gpu.histogram(&x, Bins::edges(&gpu.upload(&[0.0, 4.0, 11.0])?)?)?.to_vec()?, [2, 5]);
    /// assert_eq!(gpu.histogram(&x, Bins::integers(5)?)?.to_vec()?, [1, 0, 0, 1, 1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn histogram<'a, X: Samples<'a>>(&self, input: X, bins: Bins<'a>) -> Result<Buffer<u64>> {
        // SAFETY: it writes every count.
        unsafe {
            self.produce(Item::<X>::CHANNELS * bins.count(), |stream, counts| {
                stream.histogram(input, bins, counts)
            })
        }
    }

    /// [`histogram`](Self::histogram) of the pixels where a mask, if there is one, is not zero.
    pub fn image_histogram<'a, I>(
        &self,
        image: Matrix<'a, I>,
        mask: Option<Matrix<'a, u8>>,
        bins: Bins<'a>,
    ) -> Result<Buffer<u64>>
    where
        I: Input<Item: Sample>,
        Zip<I, u8>: Input<Item: Sample>,
    {
        match mask {
            None => self.histogram(image, bins),
            Some(mask) => self.histogram(image.zip_as(mask, "mask")?, bins),
        }
    }
}

/// Histograms. `output` has a count for each bin of each channel, and what it held is replaced.
impl Stream {
    /// Queues [`Device::histogram`].
    pub fn histogram<'a: 'call, 'call, X: Samples<'a>>(
        &self,
        input: X,
        bins: Bins<'a>,
        output: impl ItemsMut<'call, u64>,
    ) -> Result<()> {
        let (output, len) = (output.view_mut(), Item::<X>::CHANNELS * bins.count());
        output.require_len(len)?;
        self.call(|call| {
            let ((source, rows, width), binning) = (input.declare_rows(call)?, bins.declare(call)?);
            let are_floats = <Item<X> as Sample>::Channel::IS_FLOAT;
            require!(
                !(are_floats && matches!(binning, Binning::Integers)),
                "bins",
                "they are for integers, and the items are floats"
            );
            let (counts, report) = (output.declare(call, "output")?, call.reporter());
            let (entry, bins) = (entry::<Histogram, X::Input>(), bins.count() as u32);
            let guide_words = if matches!(binning, Binning::Edges(_)) { GUIDE_WORDS } else { 0 };
            let (keys, words) = (
                Kernel::<X>::keys(bins),
                (call.max_shared_bytes() - PANIC_BYTES) / 4 - guide_words,
            );
            let (counting, ranges) = plan::counting(call.card(), keys, rows * width.len, words);
            let resident = call.resident_blocks::<Kernel<X>>(entry)?;
            let grid = plan::histogram(
                call.card(),
                resident,
                (rows, width.len),
                Kernel::<X>::PIECE,
                ranges,
            );
            let grid = grid.shared_bytes(4 * (counting.words() + guide_words));
            let kernel =
                DeviceHistogram { source, rows, width, binning, bins, counts, counting, report };
            // SAFETY: all is declared above, and the output has every count.
            unsafe {
                call.zero(counts.address(), (len * size_of::<u64>()) as u64)?;
                call.launch(entry, kernel, grid)
            }
        })
    }

    /// Queues [`Device::image_histogram`].
    pub fn image_histogram<'a, I>(
        &self,
        image: Matrix<'a, I>,
        mask: Option<Matrix<'a, u8>>,
        bins: Bins<'a>,
        output: impl ItemsMut<'a, u64>,
    ) -> Result<()>
    where
        I: Input<Item: Sample>,
        Zip<I, u8>: Input<Item: Sample>,
    {
        match mask {
            None => self.histogram(image, bins, output),
            Some(mask) => self.histogram(image.zip_as(mask, "mask")?, bins, output),
        }
    }
}
