//! Reductions that summarise real data: statistics, norms and exact sums.
//!
//! They are written with nothing but what [`ops`](crate::ops) offers to everyone.

mod exact;
mod expansion;
mod moments;
mod norms;
mod pixel;
mod statistics;

pub use exact::{ExactFloat, ExactSum, FixedPoint};
pub use expansion::{Expansion, QuickExactSum};
pub use moments::{Moments, Spread};
pub use norms::{Abs, AtLeastZero, L1_NORM, L1Norm, L2Norm, MAX_ABS, Magnitude, MaxAbs};
pub use pixel::Pixel;
pub use statistics::{Gather, STATS, STATS_SKIP_NAN, Statistics, Stats, StatsSkipNan};
