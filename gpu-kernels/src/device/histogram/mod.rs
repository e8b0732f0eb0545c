//! Counting the items in each bin.

mod binning;
mod counters;
mod edges;
mod kernel;

pub use binning::{Binning, EvenBins, Sample};
pub use counters::Counting;
pub use edges::GUIDE_WORDS;
pub use kernel::DeviceHistogram;
