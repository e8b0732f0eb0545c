//! The only place that knows what executes a kernel.
//!
//! `gpu` holds the PTX and the intrinsics. `host` is its twin: arithmetic in plain Rust, and
//! everything else forwarded to the simulator.

#[cfg(target_arch = "nvptx64")]
mod gpu;
#[cfg(not(target_arch = "nvptx64"))]
mod host;

#[cfg(target_arch = "nvptx64")]
pub use gpu::*;
#[cfg(not(target_arch = "nvptx64"))]
pub use host::*;

/// The lanes of a hardware warp.
pub const WARP_LANES: u32 = 32;

/// The mask that names every lane of a hardware warp.
pub const ALL_LANES: u32 = u32::MAX;

/// An address space.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Global,
    Shared,
}

/// Which lane a shuffle reads.
#[derive(Clone, Copy)]
pub enum Shuffle {
    /// This lane of the hardware warp.
    From(u32),
    /// The lane `by` above, or the caller itself if that is past `last`.
    Down { by: u32, last: u32 },
    /// The lane `by` below, or the caller itself if that is before `first`.
    Up { by: u32, first: u32 },
    /// The lane whose number differs in these bits.
    Xor(u32),
}

/// What one `redux.sync` can compute.
#[derive(Clone, Copy)]
pub enum ReduxOp {
    Add,
    MinUnsigned,
    MaxUnsigned,
    MinSigned,
    MaxSigned,
    And,
    Or,
    Xor,
}

/// What one atomic instruction can do to a `u64`.
#[derive(Clone, Copy)]
pub enum AtomicOp {
    Add,
    Max,
}

/// The unit of the widest load.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Vector(pub [crate::plain::Word; 4]);
