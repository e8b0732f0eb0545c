//! Launch plans: how each shape's work is divided, and the constants that tune it.
//!
//! A plan depends on the shape and the card, never on an address, so results repeat bit for bit.

mod columns;
mod rows;
mod segments;
mod whole;

pub use columns::columns;
pub use rows::{rows, rows_want_blocks};
pub use segments::segments;
pub use whole::whole;

use crate::Plain;
use crate::ops::Reduction;
use crate::queue::Call;
use warpfold_kernels::grid::Task;
use warpfold_kernels::thread::Source;

/// The lanes of a warp.
const LANES: usize = 32;

/// What the caller asked for.
pub struct Order<R, Acc> {
    pub reduction: R,
    pub initial: Option<Acc>,
    /// The address of the results.
    pub output: u64,
    /// Whether that is the host's mailbox.
    pub to_host: bool,
}

impl<R, Acc> Order<R, Acc> {
    /// # Safety
    /// As for [`Task::new`].
    unsafe fn task<S: Source, K: Plain>(self, call: &Call, source: S) -> Task<S, R, K>
    where
        R: Reduction<S::Item, K, Acc = Acc>,
    {
        // SAFETY: the caller's promise.
        unsafe { Task::new(source, self.reduction, self.initial, self.output, call.report()) }
    }
}

pub fn tune(name: &str, default: usize) -> usize {
    static ON: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::env::var("TUNE").is_ok());
    if *ON {
        std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
    } else {
        default
    }
}
