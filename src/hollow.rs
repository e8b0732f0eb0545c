//! What stands in for the runtime when this crate is compiled for the GPU, with the files that `build.rs` names.
//!
//! None of it runs. The operations are the real ones, so each call in those files leads the compiler to the
//! launches that it may make, and a launch here only has its kernel compiled.

#![allow(
    missing_docs,
    clippy::missing_safety_doc,
    clippy::unused_self,
    reason = "the runtime has them"
)]

use crate::entry::Entry;
use crate::kernel::Kernel;
use crate::plan::Card;
use crate::{Grid, Plain, Result};
use std::marker::PhantomData;
use std::ops::Range;
use warpfold_kernels::error::ErrorReporter;
use warpfold_kernels::launch::mark_called;

/// A value that the compiler cannot tell is never made. A kernel that gets here does not build, and the error has
/// this function's name.
#[inline(never)]
fn hollow<T>() -> T {
    unsafe extern "Rust" {
        safe fn a_method_of_the_host() -> !;
    }
    a_method_of_the_host()
}

/// Gives each method the body `hollow()`.
macro_rules! hollow {
    ($($name:ty { $($visibility:vis fn $method:ident($($argument:ty),*) -> $result:ty;)+ })+) => {$(
        impl $name {$(
            $visibility fn $method(&self $(, _: $argument)*) -> $result {
                hollow()
            }
        )+}
    )+};
}

#[derive(Clone, Debug)]
pub struct Device(());

#[derive(Clone, Debug)]
pub struct Stream(());

#[derive(Debug)]
pub struct Graph(());

pub struct Buffer<T> {
    pub(crate) allocation: Allocation,
    pub(crate) device: Device,
    pub(crate) len: usize,
    item: PhantomData<T>,
}

pub struct Allocation {
    pub address: u64,
    pub bytes: usize,
}

pub struct Call<'s, 'a>(PhantomData<&'s mut &'a ()>);

#[derive(Clone, Copy)]
#[allow(dead_code)]
pub enum Origin<'a> {
    Nothing,
    Buffer(&'a Allocation),
    Raw { address: u64, bytes: usize },
}

pub enum Access {
    Read,
    Write,
}

pub enum Region {
    Uninit,
    Zeroed,
    Tagged,
}

pub type Guard<'a> = PhantomData<&'a ()>;

pub const STAGING_BYTES: usize = 1;

pub struct StagingSlot {
    pub stream: Stream,
    pub on_device: Allocation,
}

impl StagingSlot {
    pub unsafe fn page_locked<T>(&self, _: &[T]) -> u64 {
        hollow()
    }
}

hollow! {
    Device {
        pub fn name() -> &str;
        pub fn architecture() -> u32;
        pub fn multiprocessors() -> u32;
        pub fn stream() -> Result<Stream>;
        pub fn trim() -> Result<()>;
    }
    Stream {
        pub fn wait() -> Result<()>;
        pub fn as_raw() -> *mut std::ffi::c_void;
    }
    Graph {
        pub fn launch() -> Result<()>;
    }
    Allocation {
        pub fn expose() -> ();
    }
    Origin<'_> {
        pub fn allocation() -> Option<&Allocation>;
    }
    Call<'_, '_> {
        pub(crate) fn card() -> Card;
        pub(crate) fn max_shared_bytes() -> u32;
        pub(crate) fn uses(Origin, (Access, Range<u64>), &'static str) -> Result<()>;
        pub(crate) fn hold(Option<Guard>) -> ();
        pub(crate) fn scratch(Region, u64) -> Result<u64>;
        pub(crate) fn zeroed_scratch(u64) -> Result<u64>;
        pub(crate) fn reporter() -> ErrorReporter;
        pub(crate) fn fallback_flag() -> Result<ErrorReporter>;
        pub(crate) fn host_slot() -> u64;
    }
}

impl Call<'_, '_> {
    pub(crate) fn resident_blocks<K: Kernel>(&self, _: Entry) -> Result<u32> {
        mark_called::<K>();
        hollow()
    }

    pub(crate) unsafe fn launch<K: Kernel>(&self, _: Entry, _: K, _: Grid) -> Result<()> {
        mark_called::<K>();
        hollow()
    }

    pub(crate) unsafe fn zero(&self, _: u64, _: u64) -> Result<()> {
        hollow()
    }

    pub(crate) unsafe fn copy(&self, _: u64, _: u64, _: usize) -> Result<()> {
        hollow()
    }
}

/// Each method that takes a closure calls it.
impl Device {
    pub fn new(_: u32) -> Result<Self> {
        hollow()
    }

    pub fn with_architecture(_: u32, _: u32) -> Result<Self> {
        hollow()
    }

    pub fn simulated() -> Self {
        hollow()
    }

    pub(crate) fn on_default_stream<R>(
        &self,
        call: impl FnOnce(&Stream) -> Result<R>,
    ) -> Result<R> {
        call(hollow())
    }

    pub(crate) fn wait_for(&self, queue: impl FnOnce(&Stream) -> Result<()>) -> Result<()> {
        queue(hollow())
    }

    pub(crate) fn transfer(
        &self,
        _: Origin,
        queue: impl FnOnce(&Stream) -> Result<()>,
    ) -> Result<()> {
        queue(hollow())
    }

    pub(crate) unsafe fn produce<T>(
        &self,
        _: usize,
        fill: impl FnOnce(&Stream, &mut Buffer<T>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        fill(hollow(), hollow()).and(hollow())
    }

    pub(crate) fn stage_chunks<A>(
        &self,
        _: usize,
        work: impl Fn(&mut StagingSlot, usize) -> Result<A>,
        mut collect: impl FnMut(usize, A),
    ) -> Result<()> {
        work(hollow(), 0).map(|result| collect(0, result))
    }
}

impl Stream {
    pub fn capture(&self, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        work(self).and(hollow())
    }

    pub(crate) fn call<'a, R>(
        &self,
        operation: impl FnOnce(&mut Call<'_, 'a>) -> Result<R>,
    ) -> Result<R> {
        operation(&mut hollow())
    }

    pub(crate) unsafe fn receive<'a, T>(
        &self,
        operation: impl FnOnce(&mut Call<'_, 'a>) -> Result<()>,
    ) -> Result<T> {
        self.call(operation).and(hollow())
    }
}

impl<T: Plain> Buffer<T> {
    pub(crate) unsafe fn allocate(_: &Device, _: usize, _: bool) -> Result<Self> {
        hollow()
    }

    pub(crate) unsafe fn allocate_on_host(_: &Device, _: usize) -> Result<Self> {
        hollow()
    }

    pub fn len(&self) -> usize {
        hollow()
    }

    pub fn is_empty(&self) -> bool {
        hollow()
    }

    pub fn address(&self) -> u64 {
        hollow()
    }
}

impl<T> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result {
        hollow()
    }
}
