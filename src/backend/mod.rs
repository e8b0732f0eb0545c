//! The few things that differ between a GPU and the simulator. Everything above this is shared.

#[cfg(feature = "driver")]
pub mod cuda;
mod keep_alive;
#[cfg(feature = "driver")]
mod registry;
#[cfg(feature = "sim")]
mod simulated;

pub use keep_alive::{KeepAlive, drop_postponed};
#[cfg(feature = "driver")]
pub use registry::Wanted;
#[cfg(feature = "sim")]
pub use simulated::{Simulated, Simulation};

use crate::{Error, Grid, Result};
use std::any::Any;
use std::mem::MaybeUninit;
use warpfold_kernels::error::ErrorReporter;

/// The size of what [`Backend::take_page`] gives.
pub const PAGE_BYTES: usize = 4096;

/// A stream's handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RawStream(pub usize);

impl RawStream {
    /// CUDA's legacy default stream, which is in order with every blocking stream.
    pub const DEFAULT: Self = Self(0);
}

/// A device's memory, of which a buffer can only be used with its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    #[cfg(feature = "driver")]
    Gpu(u32),
    #[cfg(feature = "sim")]
    Simulator(u64),
}

/// What plans and users need to know about a device.
#[derive(Clone, Debug)]
pub struct Info {
    pub identity: Identity,
    pub name: String,
    pub architecture: u32,
    pub multiprocessors: u32,
    /// The most threads on a multiprocessor.
    pub resident_threads: u32,
    /// The most shared memory that a block can ask for.
    pub shared_bytes: u32,
}

/// Without CUDA no kernel is compiled apart from the host's code, so there is nothing to look for.
#[cfg(not(feature = "driver"))]
pub struct Wanted;

#[cfg(not(feature = "driver"))]
impl Wanted {
    #[expect(clippy::extra_unused_type_parameters, reason = "the other one needs it")]
    pub fn new<K>(_: crate::entry::Entry) -> Self {
        Self
    }
}

/// A kernel that is ready to launch.
#[derive(Clone, Copy)]
pub struct Function {
    /// The `CUfunction`, on a GPU.
    #[cfg(feature = "driver")]
    pub raw: usize,
    /// How many of its largest blocks fit on a multiprocessor. It may change with the driver.
    pub resident_blocks: u32,
    /// The most shared memory that a launch can ask for.
    pub dynamic_shared_bytes: u32,
}

/// One launch, with the kernel in the form that each back end runs.
pub struct Launch<'a> {
    #[cfg(feature = "driver")]
    pub function: Function,
    /// Runs one thread, given a pointer to a copy of `arguments`.
    #[cfg(feature = "sim")]
    pub entry: unsafe fn(*const u8),
    pub arguments: &'a [MaybeUninit<u8>],
    pub report: ErrorReporter,
    pub grid: Grid,
}

/// Where another library's memory came from.
#[derive(Clone, Copy, PartialEq)]
pub enum Allocator {
    /// `cuMemAlloc` or the like. Freeing it with `cuMemFree` waits for the device.
    Synchronous,
    /// A memory pool. Freeing it waits for nothing.
    #[cfg(feature = "driver")]
    Pool,
}

/// The point that a stream's queue had reached when it was [recorded](Backend::record).
pub trait Event: Send + Sync {
    /// Whether all work before it has ended.
    fn is_complete(&self) -> Result<bool>;

    fn synchronize(&self) -> Result<()>;

    /// Makes later work on `stream` wait for it.
    fn precede(&self, stream: RawStream) -> Result<()>;
}

/// A captured graph, ready to launch.
pub trait Executable: Send + Sync {
    fn launch(&self, stream: RawStream) -> Result<()>;
}

/// A device. No method changes the calling thread's CUDA context, and only `synchronize` waits for
/// queued work.
pub trait Backend: Any + Send + Sync {
    fn info(&self) -> &Info;

    /// Memory that is ready for use on any stream. `bytes` is not 0.
    fn allocate(&self, bytes: usize, zeroed: bool) -> Result<u64>;

    /// Frees an allocation. The back end may keep a bounded amount for reuse.
    ///
    /// # Safety
    /// No work uses it any more.
    unsafe fn free(&self, address: u64, bytes: usize);

    /// Gives all that `free` has kept back to the driver.
    fn trim(&self) -> Result<()>;

    /// Host memory that kernels can reach at the same address.
    fn allocate_host(&self, bytes: usize) -> Result<u64>;

    /// # Safety
    /// Nothing uses it any more.
    unsafe fn free_host(&self, address: u64);

    /// A zeroed page of such memory. It stays mapped after it is returned, for as long as the device.
    fn take_page(&self) -> Result<u64>;

    fn return_page(&self, address: u64);

    /// Queues a copy within or between host and device memory.
    ///
    /// # Safety
    /// Both ranges stay valid, and otherwise unused, until the stream has done it.
    unsafe fn copy(&self, to: u64, from: u64, bytes: usize, stream: RawStream) -> Result<()>;

    /// Copies at once, whatever is queued on any stream.
    ///
    /// # Safety
    /// Both ranges are valid.
    unsafe fn copy_now(&self, to: u64, from: u64, bytes: usize) -> Result<()>;

    /// Queues writing `word` over `bytes` bytes. Both those and the address are multiples of 4.
    ///
    /// # Safety
    /// As for `copy`.
    unsafe fn fill(&self, address: u64, word: u32, bytes: usize, stream: RawStream) -> Result<()>;

    /// # Safety
    /// The kernel's own conditions hold for these arguments and this grid.
    unsafe fn launch(&self, launch: &Launch, stream: RawStream) -> Result<()>;

    /// The first panic that was reported to the error record at this address since the last time of
    /// asking, if the back end knows more of it than the record says.
    fn take_panic(&self, _record: u64) -> Option<Error> {
        None
    }

    /// Finds a kernel, and loads it unless that has been done.
    fn load(&self, kernel: &Wanted) -> Result<Function>;

    /// Checks that memory from another library is this device's, or says why not.
    fn check_foreign(&self, address: u64, bytes: usize) -> Result<Allocator, &'static str>;

    /// Whether some host memory is all in one page-locked allocation.
    fn is_page_locked(&self, address: u64, bytes: usize) -> bool;

    /// A stream that is in order with no other.
    fn create_stream(&self) -> Result<RawStream>;

    /// # Safety
    /// It came from `create_stream`, and is not used again.
    unsafe fn destroy_stream(&self, stream: RawStream);

    fn record(&self, stream: RawStream) -> Result<Box<dyn Event>>;

    /// Makes later work on `then` wait for the work now queued on `first`.
    fn order(&self, first: RawStream, then: RawStream) -> Result<()> {
        if first == then { Ok(()) } else { self.record(first)?.precede(then) }
    }

    fn synchronize(&self, stream: RawStream) -> Result<()>;

    /// Marks one turn of a loop that waits for the stream's work to write host memory.
    fn spin(&self, _: RawStream) {
        std::hint::spin_loop();
    }

    fn begin_capture(&self, stream: RawStream) -> Result<()>;

    fn end_capture(&self, stream: RawStream) -> Result<Box<dyn Executable>>;

    /// The id of the capture that the stream is in, whoever began it.
    fn capture_id(&self, stream: RawStream) -> Result<Option<u64>>;

    /// Keeps a value alive for as long as the graph that the stream is capturing, or any copy of it.
    fn keep_with_capture(&self, stream: RawStream, keep_alive: KeepAlive) -> Result<()>;
}
