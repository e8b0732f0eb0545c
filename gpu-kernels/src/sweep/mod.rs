//! Scans, runs and selection: kernels that pass over their input once, in order.
//!
//! One engine, [`Sweep`], does the passing. A [`Stage`] says what is scanned and what is written.

mod by_key;
mod chain;
mod compaction;
mod desk;
mod engine;
mod extent;
mod find;
mod programs;
mod runs;
mod scan;
mod select;
mod stage;
mod strip;
mod tray;

pub use by_key::ByKeyStage;
pub use compaction::Compaction;
pub use engine::{SWEEP_THREADS, Sweep};
pub use extent::Extent;
pub use find::{FIND_THREADS, FindFirst};
pub use programs::{ByKey, Encode, Find, Scan, Select, SelectFlagged, Unique};
pub use runs::{EncodeStage, Keys};
pub use scan::ScanStage;
pub use select::{Chooser, Flagged, Passing, SelectStage};
pub use stage::Stage;
