//! Reductions, in their blocking and queued forms.

mod blocking;
mod by_index;
mod dispatch;
mod dot;
mod exact_sum;
mod host;
mod image;
mod named;
mod offsets;
mod partial;
mod queued;
mod request;
mod shape;

pub use image::{MinMaxLoc, Place};
pub use shape::Shape;

use crate::ops::Reduction;
use crate::{Error, Plain, Result};
use request::Request;
use warpfold_kernels::io::Input;

/// The items of a shape, as a functor sees them.
type Item<'a, X> = <<X as Shape<'a>>::Input as Input>::Item;

/// Finishes a single result on the host.
fn finish<T: Plain, R: Reduction<T, K>, K>(reduction: &R, acc: R::Acc) -> Result<R::Output> {
    if reduction.overflows(&acc) {
        Err(Error::Overflow { index: 0 })
    } else {
        Ok(reduction.finish(acc))
    }
}
