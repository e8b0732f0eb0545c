//! Reductions, in their blocking and queued forms.

mod blocking;
mod queued;

use crate::Shape;
use warpfold_kernels::thread::Input;

/// The items of a shape, as a functor sees them.
type Item<'a, X> = <<X as Shape<'a>>::Input as Input>::Item;
