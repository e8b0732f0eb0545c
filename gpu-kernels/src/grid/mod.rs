//! The kernels behind the host API. Their fields are the launch plans that the host makes.
//!
//! Any reduction runs on any shape through three kernels:
//!
//! | Kernel | Shapes | One result is the work of |
//! |---|---|---|
//! | [`Whole`] | flat arrays, images, long rows | one block or many |
//! | [`Groups`] | short rows, segments | one lane, some lanes, or many warps |
//! | [`Columns`] | columns, any axis | one thread, some threads, or some in many blocks |

mod bounds;
mod columns;
mod cut;
mod groups;
pub mod mailbox;
mod measure;
mod range;
mod readahead;
mod rows;
mod segments;
mod task;
mod tree;
mod whole;

pub use bounds::{Bounds, Indices};
pub use columns::{COLUMN_THREADS, Columns};
pub use groups::{GROUP_THREADS, Groups, lanes_for};
pub use measure::{MEASURE_THREADS, Measure, Positions, SEGMENTS_PER_MARK};
pub use rows::RowPlan;
pub use segments::SegmentPlan;
pub use task::Task;
pub use tree::Tree;
pub use whole::{WHOLE_THREADS, Whole};
