//! The back end that runs kernels on a GPU.

mod cache;
mod context;
mod driver;
mod loader;
mod module;
mod pool;
#[cfg(all(test, feature = "cuda"))]
mod ptx_tests;
mod streams;

#[cfg(feature = "cudarc")]
pub use context::preserving_current;

use super::{
    Allocator, Backend, Event, Executable, Function, Info, KeepAlive, Launch, PAGE_BYTES,
    RawStream, Wanted,
};
use crate::Result;
use crate::error::require;
use cache::Cache;
use context::{Context, OLDEST_ARCHITECTURE};
use cust::sys::{CUcontext, CUpointer_attribute, CUstream};
use driver::{LaunchAttribute, LaunchConfig, call};
use loader::Loader;
use parking_lot::Mutex;
use pool::Pool;
use std::ptr;
use std::sync::Arc;

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`.
const EARLY_LAUNCH: u64 = 6;

pub struct Cuda {
    info: Info,
    loader: Loader,
    pool: Pool,
    cache: Cache,
    cached_pages: Mutex<Vec<u64>>,
    context: Arc<Context>,
}

fn raw(stream: RawStream) -> CUstream {
    ptr::with_exposed_provenance_mut(stream.0)
}

impl Cuda {
    /// `architecture` makes kernels use only the instructions of an older card.
    pub fn open(ordinal: u32, architecture: Option<u32>) -> Result<Self> {
        let (context, mut info) = Context::open(ordinal)?;
        if let Some(older) = architecture {
            let range = OLDEST_ARCHITECTURE..=info.architecture;
            require!(range.contains(&older), "architecture", "{older} is not within {range:?}");
            info.architecture = older;
        }
        let pool = context.enter_aside(|| Pool::new(&context))?;
        let loader = Loader::new(&info);
        let (cache, cached_pages) = Default::default();
        Ok(Self { info, loader, pool, cache, cached_pages, context: Arc::new(context) })
    }

    /// Gives allocations back to the pool.
    ///
    /// # Safety
    /// Nothing uses them.
    unsafe fn release(&self, addresses: Vec<u64>) -> Result<()> {
        // SAFETY: the caller's promise.
        let free = |address| self.context.enter_aside(|| unsafe { self.pool.free(address) });
        addresses.into_iter().try_for_each(free)
    }

    /// Checks that a stream from another library is in this device's primary context.
    pub fn check_stream(&self, stream: RawStream) -> Result<()> {
        let mut context = ptr::null_mut();
        // SAFETY: a plain query.
        self.context.enter(|| unsafe { call!(cuStreamGetCtx(raw(stream), &mut context)) })?;
        require!(context == self.context.raw, "stream", "it belongs to another device or context");
        Ok(())
    }
}

impl Backend for Cuda {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, bytes: usize, zeroed: bool) -> Result<u64> {
        if !zeroed && let Some(address) = self.cache.take(bytes) {
            return Ok(address);
        }
        self.context.enter_aside(|| self.pool.allocate(bytes, zeroed))
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        // SAFETY: the caller's promise. It can only fail once the context is lost, and its memory too.
        let _ = unsafe { self.release(self.cache.keep(address, bytes)) };
    }

    fn trim(&self) -> Result<()> {
        // SAFETY: nothing uses a cached allocation.
        unsafe { self.release(self.cache.take_all()) }?;
        self.context.enter_aside(|| self.pool.release(0))
    }

    fn allocate_host(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: only allocates.
        let allocated =
            self.context.enter_aside(|| unsafe { call!(cuMemAllocHost_v2(&mut address, bytes)) });
        allocated.map(|()| address).map_err(pool::sized(bytes))
    }

    unsafe fn free_host(&self, address: u64) {
        // SAFETY: the caller's promise.
        let _ = self.context.enter_aside(|| unsafe { call!(cuMemFreeHost(address)) });
    }

    fn take_page(&self) -> Result<u64> {
        let cached = self.cached_pages.lock().pop();
        let page = cached.map_or_else(|| self.allocate_host(PAGE_BYTES), Ok)?;
        // SAFETY: the page is that large.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(page as usize).write_bytes(0, PAGE_BYTES) };
        Ok(page)
    }

    /// Freeing it would wait for the whole device.
    fn return_page(&self, address: u64) {
        self.cached_pages.lock().push(address);
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize, stream: RawStream) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context.enter(|| unsafe { call!(cuMemcpyAsync(to, from, bytes, raw(stream))) })
    }

    unsafe fn copy_now(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        let stream = raw(self.pool.stream);
        // SAFETY: the caller's promise, for as long as the wait.
        self.context.enter_aside(|| unsafe {
            call!(cuMemcpyAsync(to, from, bytes, stream))?;
            call!(cuStreamSynchronize(stream))
        })
    }

    unsafe fn fill(&self, address: u64, word: u32, bytes: usize, stream: RawStream) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context
            .enter(|| unsafe { call!(cuMemsetD32Async(address, word, bytes / 4, raw(stream))) })
    }

    fn load(&self, kernel: &Wanted) -> Result<Function> {
        self.loader.function(&self.context, kernel)
    }

    unsafe fn launch(&self, launch: &Launch, stream: RawStream) -> Result<()> {
        let function = ptr::with_exposed_provenance_mut(launch.function.raw);
        let may_be_early = self.context.has_early_graphs || !launch.report.call().is_captured();
        let early = LaunchAttribute { id: EARLY_LAUNCH, value: [1; 16] };
        let config = LaunchConfig {
            grid: launch.grid.blocks,
            block: launch.grid.threads,
            shared_bytes: launch.grid.shared_bytes,
            stream: raw(stream),
            attributes: &early,
            attribute_count: (self.loader.launches_early() && may_be_early).into(),
        };
        // SAFETY: the caller's promise; the kernel has one parameter, with the layout of these bytes.
        self.context.enter(|| unsafe {
            let arguments = launch.arguments.as_ptr().cast();
            driver::check(
                "cuLaunchKernelEx",
                (self.context.launch_kernel)(&config, function, &arguments, ptr::null()),
            )
        })
    }

    fn check_foreign(&self, address: u64, _: usize) -> Result<Allocator, &'static str> {
        let (mut context, mut device): (CUcontext, i32) = (ptr::null_mut(), -1);
        let attributes = [
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT as u32,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL as u32,
        ];
        let values = [(&raw mut context).cast(), (&raw mut device).cast()];
        // SAFETY: each value has its attribute's type.
        let known = unsafe {
            call!(cuPointerGetAttributes(2, attributes.as_ptr(), values.as_ptr(), address))
        };
        match known {
            // Memory from a pool has a device but no context.
            Ok(()) if device == self.context.device && context.is_null() => Ok(Allocator::Pool),
            Ok(()) if context == self.context.raw => Ok(Allocator::Synchronous),
            Ok(()) if device >= 0 => Err("belongs to another device or context"),
            _ => Err("is not CUDA memory"),
        }
    }

    fn is_page_locked(&self, address: u64, bytes: usize) -> bool {
        let (mut kind, mut start, mut size) = (0_u32, 0_u64, 0_usize);
        let attributes = [
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE as u32,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_START_ADDR as u32,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_SIZE as u32,
        ];
        let values = [(&raw mut kind).cast(), (&raw mut start).cast(), (&raw mut size).cast()];
        // SAFETY: each value has its attribute's type. Those of memory that CUDA does not know are 0.
        let known = unsafe {
            call!(cuPointerGetAttributes(3, attributes.as_ptr(), values.as_ptr(), address))
        };
        known.is_ok()
            && kind == cust::sys::CUmemorytype::CU_MEMORYTYPE_HOST as u32
            && (start..=start + size as u64).contains(&(address + bytes as u64))
    }

    fn create_stream(&self) -> Result<RawStream> {
        self.context.enter(streams::create)
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        // SAFETY: the caller's promise; the driver lets its work finish first.
        let _ = self.context.enter(|| unsafe { call!(cuStreamDestroy_v2(raw(stream))) });
    }

    fn record(&self, stream: RawStream) -> Result<Box<dyn Event>> {
        self.context.enter(|| streams::record(&self.context, stream))
    }

    fn synchronize(&self, stream: RawStream) -> Result<()> {
        // SAFETY: only waits.
        self.context.enter_aside(|| unsafe { call!(cuStreamSynchronize(raw(stream))) })
    }

    fn begin_capture(&self, stream: RawStream) -> Result<()> {
        self.context.enter(|| streams::begin_capture(stream))
    }

    fn end_capture(&self, stream: RawStream) -> Result<Box<dyn Executable>> {
        self.context.enter_aside(|| streams::end_capture(&self.context, stream))
    }

    fn capture_id(&self, stream: RawStream) -> Result<Option<u64>> {
        Ok(self.context.enter(|| streams::capture(stream))?.map(|(id, _)| id))
    }

    fn keep_with_capture(&self, stream: RawStream, keep_alive: KeepAlive) -> Result<()> {
        self.context.enter(|| streams::keep_with_capture(stream, keep_alive))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let _ = self.trim();
        // SAFETY: every buffer and stream is gone, and their last work has ended.
        let _ = self.context.enter_aside(|| unsafe {
            self.loader.unload();
            self.pool.destroy();
            for &page in self.cached_pages.lock().iter() {
                driver::cuMemFreeHost(page);
            }
            Ok(())
        });
    }
}
