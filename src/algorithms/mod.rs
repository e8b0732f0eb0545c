//! The public operations. Each checks its arguments, declares them to the runtime, and launches a plan.

mod binary_search;
mod call;
mod compaction;
mod copy;
mod fill;
mod find;
mod histogram;
mod host_buffer;
mod launch;
mod partition;
mod rank_select;
mod reduce;
mod runs;
mod scan;
mod scatter;
mod select;
mod single_pass;
mod sort;
mod transfer;

pub use histogram::{Sample, Samples};
pub use host_buffer::HostBuffer;
pub use launch::Binder;
pub use reduce::{MinMaxLoc, Place, Shape};
pub use scan::{Prefix, Scannable};

use crate::{Items, Sequence};
use single_pass::single_pass;
use warpfold_kernels::io::Input;

/// The items of a sequence, as a functor sees them.
type Item<'a, X> = <<X as Sequence<'a>>::Input as Input>::Item;

/// The same of a second input, which takes its count from the first.
type Value<'a, X> = <<X as Items<'a>>::Input as Input>::Item;
