//! Reductions that wait for their result.

use super::Item;
use crate::ops::{
    All, Any, ArgMax, ArgMin, Compare, CountIf, Countable, ItemOffsetPair, Map, Max, Min, Number,
    Predicate, Reduction, Total,
};
use crate::plan::Order;
use crate::{Buffer, Builtin, Compiled, Device, Element, Matrix, Plain, Result, Shape, Stream};
use std::convert::identity;

/// Reductions.
///
/// Each takes any [`Shape`]. A flat input or a [`Matrix`] gives one value on the host. Rows, columns
/// and segments give a [`Buffer`] with a result for each, in which an empty one has the reduction's
/// identity, or a pair that reads as `None`.
impl Device {
    /// Runs any [`Reduction`] or [`BinaryOp`](crate::ops::BinaryOp). An empty flat input gives `None`.
    ///
    /// ```
    /// # use warpfold::prelude::*;
    /// use warpfold::ops::{BitOr, Sum};
    ///
    /// # let gpu = Device::simulated();
    /// let x = gpu.upload(&[200_u8, 100])?;
    /// assert_eq!(gpu.reduce(&x, Sum)?, Some(44)); // wraps, unlike `sum`
    /// assert_eq!(gpu.reduce(&x, BitOr)?, Some(236));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce<'a, X, R, K, Site>(
        &self,
        input: X,
        reduction: R,
    ) -> Result<X::Answer<Option<R::Output>, R::Output>>
    where
        X: Shape<'a, Input: Compiled<R, Site>>,
        R: Reduction<Item<'a, X>, K>,
        K: Plain,
    {
        self.run(input, reduction, None, identity)
    }

    /// [`reduce`](Self::reduce), with `initial` before the items of every result.
    ///
    /// ```
    /// # use warpfold::{prelude::*, ops::Max};
    /// # let gpu = Device::simulated();
    /// assert_eq!(gpu.fold(&gpu.upload(&[-3, -5])?, 0, Max)?, 0);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn fold<'a, X, R, K, Site>(
        &self,
        input: X,
        initial: R::Acc,
        reduction: R,
    ) -> Result<X::Answer<R::Output, R::Output>>
    where
        X: Shape<'a, Input: Compiled<R, Site>>,
        R: Reduction<Item<'a, X>, K>,
        K: Plain,
    {
        self.run(input, reduction, Some(initial), |result| {
            result.unwrap_or_else(|| reduction.finish(initial))
        })
    }

    /// [`reduce`](Self::reduce) of what a [`Transform`](crate::ops::Transform) makes of each item.
    ///
    /// Its entry in [`kernels!`](crate::kernels) is `Map<F, R>: Item`.
    pub fn transform_reduce<'a, X, F, R, K, Out, Site>(
        &self,
        input: X,
        transform: F,
        reduction: R,
    ) -> Result<X::Answer<Option<Out>, Out>>
    where
        X: Shape<'a, Input: Compiled<Map<F, R>, Site>>,
        Map<F, R>: Reduction<Item<'a, X>, K, Output = Out>,
        K: Plain,
    {
        self.reduce(input, Map(transform, reduction))
    }

    /// The sum: exact in 64 bits for integers and `bool`, or else an overflow error; in `f32` for the
    /// 16-bit floats. No items give 0.
    pub fn sum<'a, T: Element, X: Shape<'a, Input = T>>(
        &self,
        input: X,
    ) -> Result<X::Answer<T::Total, T::Total>> {
        self.run::<_, _, _, Builtin, _>(input, Total, None, |sum| sum.unwrap_or(Number::ZERO))
    }

    /// The smallest item, or NaN if there is one.
    pub fn min<'a, T: Element, X: Shape<'a, Input = T>>(
        &self,
        input: X,
    ) -> Result<X::Answer<Option<T>, T>> {
        self.reduce::<_, _, _, Builtin>(input, Min)
    }

    /// The largest item, or NaN if there is one.
    pub fn max<'a, T: Element, X: Shape<'a, Input = T>>(
        &self,
        input: X,
    ) -> Result<X::Answer<Option<T>, T>> {
        self.reduce::<_, _, _, Builtin>(input, Max)
    }

    /// The first smallest item and its offset, or the first NaN if there is one.
    pub fn arg_min<'a, T: Element, X: Shape<'a, Input = T>>(
        &self,
        input: X,
    ) -> Result<Located<'a, X, T>> {
        self.reduce::<_, _, _, Builtin>(input, ArgMin)
    }

    /// The first largest item and its offset, or the first NaN if there is one.
    pub fn arg_max<'a, T: Element, X: Shape<'a, Input = T>>(
        &self,
        input: X,
    ) -> Result<Located<'a, X, T>> {
        self.reduce::<_, _, _, Builtin>(input, ArgMax)
    }

    /// How many items equal `value`. A vector item must match in every lane, and NaN equals nothing.
    pub fn count<'a, T, X, Site>(&self, input: X, value: T) -> Result<X::Answer<u64, u64>>
    where
        T: Countable + Compiled<CountIf<T::Equal>, Site>,
        X: Shape<'a, Input = T>,
    {
        self.count_if(input, value.equal())
    }

    /// How many items pass a [`Predicate`], such as a [`Compare`].
    ///
    /// The entry in [`kernels!`](crate::kernels) for one of your own is `CountIf<P>: Item`.
    pub fn count_if<'a, X, P, Site>(&self, input: X, predicate: P) -> Result<X::Answer<u64, u64>>
    where
        X: Shape<'a, Input: Compiled<CountIf<P>, Site>>,
        P: Predicate<Item<'a, X>>,
    {
        self.run(input, CountIf(predicate), None, |count| count.unwrap_or(0))
    }

    /// How many items are not zero. NaN counts, and `-0.0` does not.
    pub fn count_nonzero<'a, T: Element, X: Shape<'a, Input = T>>(
        &self,
        input: X,
    ) -> Result<X::Answer<u64, u64>> {
        self.count_if::<_, _, Builtin>(input, Compare::<T>::nonzero())
    }

    /// Whether some item is true, or not zero. No items give false.
    pub fn any<'a, T: Element, X: Shape<'a, Input = T>>(
        &self,
        input: X,
    ) -> Result<X::Answer<bool, bool>> {
        self.run::<_, _, _, Builtin, _>(input, Any(Compare::<T>::nonzero()), None, |any| {
            any.unwrap_or(false)
        })
    }

    /// Whether every item is true, or not zero. No items give true.
    pub fn all<'a, T: Element, X: Shape<'a, Input = T>>(
        &self,
        input: X,
    ) -> Result<X::Answer<bool, bool>> {
        self.run::<_, _, _, Builtin, _>(input, All(Compare::<T>::nonzero()), None, |all| {
            all.unwrap_or(true)
        })
    }

    /// `present` makes the answer from a single result, which is `None` for no items.
    pub(crate) fn run<'a, X, R, K, Site, One>(
        &self,
        input: X,
        reduction: R,
        initial: Option<R::Acc>,
        present: impl FnOnce(Option<R::Output>) -> One,
    ) -> Result<X::Answer<One, R::Output>>
    where
        X: Shape<'a, Input: Compiled<R, Site>>,
        R: Reduction<Item<'a, X>, K>,
        K: Plain,
    {
        let order = |output, to_host| Order { reduction, initial, output, to_host };
        let one = |matrix: Matrix<'a, X::Input>| {
            if initial.is_none() && (matrix.rows == 0 || matrix.width == 0) {
                return Ok(present(None));
            }
            // SAFETY: the mailbox has room for any result, and the kernel posts it last.
            let result = unsafe {
                self.block_on(
                    |call| matrix.queue(call, order(call.mailbox(), true)),
                    |stream| stream.receive(),
                )
            };
            result.map(Some).map(present)
        };
        // SAFETY: the buffer has room, and is only returned once every result is written.
        let many = |input: X| unsafe {
            let results = Buffer::allocate(self, input.results(), false)?;
            self.block_on(|call| input.queue(call, order(results.address(), false)), Stream::wait)
                .map(|()| results)
        };
        input.answer(one, many)
    }
}

/// The answer of an arg form.
type Located<'a, X, T> = <X as Shape<'a>>::Answer<Option<ItemOffsetPair<T>>, ItemOffsetPair<T>>;
