//! Quantiles, medians, and the item of one rank.

use super::jobs::{Work, launch, sort_rows};
use crate::algorithms::sort::{Key, sort_key};
use crate::entry::entry;
use crate::error::require;
use crate::io::Input;
use crate::listing::Quantiles;
use crate::ops::{Ascending, CastTo, Order};
use crate::plan::{self, Selection};
use crate::view::Lines;
use crate::{Buffer, Device, ItemsMut, Plain, Result, Shape, Sortable, Stream};
use warpfold_kernels::device::LineSet;
use warpfold_kernels::device::rank_select::{
    MAX_QUANTILES, RadixSelect, Ranks, Selectors, ShortRanks, Wanted, Warps,
};

/// What a blocking call returns for an input: one value on the host, or a buffer with one for each row or segment.
type Answer<'a, X, One, Each> = <X as Shape<'a>>::Answer<One, Each>;

/// Stamps out both forms of each method, for NaN that propagates and for NaN that is skipped.
macro_rules! quantiles {
    ($($(#[$doc:meta])* $quantiles:ident, $(#[$median_doc:meta])* $median:ident: $skips_nan:literal;)+) => {
        /// Quantiles. They are exact, and the input is not sorted, copied or changed.
        impl Device {$(
            $(#[$doc])*
            pub fn $quantiles<'a, X>(&self, input: X, fractions: &[f64]) -> Result<Buffer<f64>>
            where
                X: Sortable<'a, Input: Input<Item: CastTo<f64>>>,
            {
                let lines = input.lines();
                let results = lines.count().saturating_mul(fractions.len());
                // SAFETY: it writes every result.
                unsafe { self.produce(results, |stream, output| stream.$quantiles(lines, fractions, output)) }
            }

            $(#[$median_doc])*
            pub fn $median<'a, X, I: Input<Item: CastTo<f64>>>(&self, input: X) -> Result<Answer<'a, X, Option<f64>, f64>>
            where
                X: Sortable<'a, Input = I> + Shape<'a, Input = I>,
            {
                input.answer(
                    |all| Ok(self.$quantiles(all.rows(), &[0.5])?.to_vec()?.pop().filter(|_| all.width > 0)),
                    |lines| self.$quantiles(lines, &[0.5]),
                )
            }
        )+}

        impl Stream {$(
            #[doc = concat!("Queues [`Device::", stringify!($quantiles), "`].")]
            pub fn $quantiles<'a, X>(&self, input: X, fractions: &[f64], output: impl ItemsMut<'a, f64>) -> Result<()>
            where
                X: Sortable<'a, Input: Input<Item: CastTo<f64>>>,
            {
                self.select_ranks(input.lines(), &rounds(fractions, $skips_nan)?, Ascending, output)
            }

            #[doc = concat!("Queues [`Device::", stringify!($median), "`]. With no items, the result is NaN.")]
            pub fn $median<'a, X>(&self, input: X, output: impl ItemsMut<'a, f64>) -> Result<()>
            where
                X: Sortable<'a, Input: Input<Item: CastTo<f64>>>,
            {
                self.$quantiles(input, &[0.5], output)
            }
        )+}
    };
}

quantiles! {
    /// The quantile at each of some fractions from 0 to 1: all those of the first row or segment, then those of the
    /// second, and so on. It interpolates linearly between two items, as NumPy does by default.
    ///
    /// It is NaN if an item is, or if there are none. Each four fractions take a read of the input for each byte of an
    /// item, so for dozens of them a sort is faster.
    ///
    /// ```
    /// # use warpfold::prelude::*;
    /// # let gpu = Device::simulated();
    /// let x = gpu.upload(&[7_i32, 1, 4, 2])?;
    /// assert_eq!(gpu.quantiles(&x, &[0.0, 0.25, 1.0])?.to_vec()?, [1.0, 1.75, 7.0]);
    /// assert_eq!(gpu.median(&x)?, Some(3.0));
    /// assert_eq!(gpu.median(x.rows(2)?)?.to_vec()?, [4.0, 3.0]);
    /// assert_eq!(gpu.nth(&x, 1, Descending)?, Some(4));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    quantiles,
    /// The quantile at 0.5. A flat input with no items gives `None`.
    median: false;
    /// [`quantiles`](Self::quantiles) of the items that are not NaN.
    quantiles_skip_nan,
    /// [`median`](Self::median) of the items that are not NaN.
    median_skip_nan: true;
}

impl Device {
    /// The item that [`sort`](Self::sort) would put at the offset `rank`, or `None` if there are too few.
    #[allow(clippy::type_complexity, reason = "it is one item, or a buffer of them")]
    pub fn nth<'a, X, I: Input<Item: CastTo<f64>>>(
        &self,
        input: X,
        rank: u64,
        order: Order,
    ) -> Result<Answer<'a, X, Option<I::Item>, Option<I::Item>>>
    where
        X: Sortable<'a, Input = I> + Shape<'a, Input = I>,
    {
        // SAFETY: it writes every result.
        let each = |lines: Lines<'a, I>| unsafe {
            self.produce(lines.count(), |stream, output| stream.nth(lines, rank, order, output))
        };
        input.answer(|all| Ok(each(all.rows().lines())?.to_vec()?[0]), |lines| each(lines.lines()))
    }
}

/// The fractions, as many at a time as one launch takes.
fn rounds(fractions: &[f64], skips_nan: bool) -> Result<Vec<Wanted>> {
    for fraction in fractions {
        require!((0.0..=1.0).contains(fraction), "fractions", "{fraction} is not from 0 to 1");
    }
    let round = |some: &[f64]| {
        let fractions = std::array::from_fn(|nth| some[nth % some.len()]);
        Wanted::Quantiles { fractions, count: some.len() as u32, skips_nan }
    };
    Ok(fractions.chunks(MAX_QUANTILES).map(round).collect())
}

impl Stream {
    /// Queues [`Device::nth`].
    pub fn nth<'a, X>(
        &self,
        input: X,
        rank: u64,
        order: Order,
        output: impl ItemsMut<'a, Option<Key<'a, X>>>,
    ) -> Result<()>
    where
        X: Sortable<'a, Input: Input<Item: CastTo<f64>>>,
    {
        let width = 8 * size_of::<Key<X>>() as u32;
        require!(order.bit_range::<Key<X>>() == (0..width), "order", "`nth` compares all bits");
        self.select_ranks(input.lines(), &[Wanted::Item(rank)], order, output)
    }

    /// `Out` is what the rounds write.
    fn select_ranks<'a, I: Input<Item: CastTo<f64>>, Out: Plain>(
        &self,
        lines: Lines<'a, I>,
        rounds: &[Wanted],
        order: Order,
        output: impl ItemsMut<'a, Out>,
    ) -> Result<()> {
        let (output, key, entry) =
            (output.view_mut(), sort_key::<I::Item, _>(order)?, entry::<Quantiles, I>());
        let stride = rounds.iter().map(|round| round.results() as usize).sum();
        output.require_len(lines.count().saturating_mul(stride))?;
        self.call(|call| {
            let (lines, mut output) = (lines.declare(call)?, output.declare(call, "output")?);
            // SAFETY: all is declared above, the output is long enough, and the scratch is for the plan.
            unsafe {
                let (source, Work { plan, warps, blocks }) =
                    (lines.source, Work::new(call, entry, Selection::Ranks, &lines)?);
                let line_slots =
                    if matches!(lines.set, LineSet::Segments(_)) { 2 } else { plan.parts };
                let len = plan.slots / line_slots
                    * RadixSelect::<I::Source>::line_counts(stride.min(MAX_QUANTILES) as u32);
                let counts = call.array(len)?;
                for &wanted in rounds {
                    let ranks =
                        Ranks { wanted, key, output: output.address(), stride: stride as u64 };
                    output = output.skip(wanted.results().into());
                    if let Some(size) =
                        plan::rows_to_sort(call.card(), Selection::Ranks, &lines.set)
                    {
                        sort_rows(call, entry, (source, size), ranks)?;
                        continue;
                    }
                    if let Some(jobs) = warps {
                        launch(
                            call,
                            entry,
                            ShortRanks { source, ranks, jobs },
                            lines.set.count(),
                            Warps::GROUPS,
                        )?;
                    }
                    let Some(jobs) = blocks else { continue };
                    call.zero(counts.address(), 8 * len)?;
                    for pass in 0..=if len > 0 { RadixSelect::<I::Source>::PASSES } else { 0 } {
                        let kernel = RadixSelect {
                            source,
                            ranks,
                            jobs,
                            counts,
                            line_slots: line_slots as u32,
                            pass,
                        };
                        launch(call, entry, kernel, plan.jobs, 1)?;
                    }
                }
            }
            Ok(())
        })
    }
}
