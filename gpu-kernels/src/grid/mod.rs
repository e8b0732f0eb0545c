//! What passes between the blocks of a grid, and how they divide its work.
//!
//! | Protocol | Serves | Who waits |
//! |---|---|---|
//! | [`LastBlock`] | up to a few thousand partials of one result | the last block to start, for running ones |
//! | [`ArrivalTree`] | any number of partials, or many results in a block | nobody |
//! | [`LookBack`] | a prefix for every tile | each tile, for earlier ones |
//! | [`Phase`] | a work queue with a barrier after it | each block, for those that have taken a job |

mod arrival_tree;
mod bounds;
mod even_share;
mod fix_up;
mod last_block;
mod look_back;
mod merge_path;
mod phase;
mod search;
pub mod tagged_slot;

pub use arrival_tree::ArrivalTree;
pub use bounds::Bounds;
pub use even_share::{EvenShare, RaggedShare};
pub use last_block::LastBlock;
pub use look_back::LookBack;
pub use merge_path::MergePath;
pub use phase::Phase;

pub(crate) use arrival_tree::Node;
pub(crate) use bounds::Segment;
pub(crate) use even_share::BlockRange;
pub(crate) use fix_up::SplitSegment;
pub(crate) use last_block::Ticket;
pub(crate) use look_back::TempStorage;
pub(crate) use merge_path::{Chunk, Coordinate};
pub(crate) use search::{PROBES, reached, search};
pub(crate) use tagged_slot::TaggedSlot;
