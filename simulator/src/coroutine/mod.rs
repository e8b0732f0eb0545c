//! Simulated threads, of which one runs at a time, until it gives way.

#[cfg(not(miri))]
mod stacks;
#[cfg(miri)]
mod threads;

#[cfg(not(miri))]
pub use stacks::{Coroutine, give_way};
#[cfg(miri)]
pub use threads::{Coroutine, give_way};

use crate::Fault;
use crate::fault::Site;

/// Why a thread gave way.
pub enum Yield {
    /// Another thread will make it ready again.
    Blocked,
    Paused,
    /// It is waiting for memory to change.
    Spinning(Site),
    Fault(Fault),
}
