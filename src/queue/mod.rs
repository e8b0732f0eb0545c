//! Queuing work in order, and keeping its memory alive and unshared until it has run.

mod allocation;
mod call;
mod faults;
mod graph;
mod scratch;
mod stream;
mod timeline;

pub use graph::Graph;
pub use stream::Stream;

#[cfg(feature = "cuda")]
pub(crate) use allocation::drop_later;
pub(crate) use allocation::{Access, Allocation};
pub use call::Call;
pub(crate) use scratch::Region;
pub(crate) use timeline::Timeline;
