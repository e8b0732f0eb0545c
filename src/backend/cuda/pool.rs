//! Device memory from a stream-ordered pool, which makes a small allocation a matter of microseconds
//! and lets a buffer be dropped under running kernels without waiting for them.

use super::driver::{self, call};
use super::{raw, streams};
use crate::backend::RawStream;
use crate::{Error, Result};
use cust::sys::{self, CUmemPool_attribute as Attribute};
use std::ptr;

/// Freed memory up to this is kept for reuse. More goes back to the driver at the next wait.
const KEPT_BYTES: u64 = 512 << 20;

/// Every method needs the context to be current.
pub struct Pool {
    pool: sys::CUmemoryPool,
    /// Never waits for other work, so synchronising with it is quick.
    allocating: RawStream,
    freeing: RawStream,
}

// SAFETY: any thread may use a pool.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

/// Gives running out of memory its own error.
pub fn sized(bytes: usize) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Driver { code: driver::OUT_OF_MEMORY, .. } => Error::OutOfMemory { bytes },
        other => other,
    }
}

impl Pool {
    pub fn new(device: i32) -> Result<Self> {
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: device,
            },
            win32SecurityAttributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let mut pool = ptr::null_mut();
        // SAFETY: the first attribute is a `u64`, and the second an `int`, which a `u64` of 0 covers.
        unsafe {
            call!(cuMemPoolCreate(&mut pool, &properties))?;
            call!(cuMemPoolSetAttribute(
                pool,
                Attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD as u32,
                &KEPT_BYTES
            ))?;
            let waits_for_frees = Attribute::CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
            call!(cuMemPoolSetAttribute(pool, waits_for_frees as u32, &0))?;
        }
        Ok(Self { pool, allocating: streams::create()?, freeing: streams::create()? })
    }

    pub fn allocate(&self, bytes: usize, zeroed: bool) -> Result<u64> {
        let (mut address, stream) = (0, raw(self.allocating));
        // SAFETY: only the new allocation is touched.
        unsafe {
            call!(cuMemAllocFromPoolAsync(&mut address, bytes, self.pool, stream))
                .map_err(sized(bytes))?;
            if zeroed {
                call!(cuMemsetD8Async(address, 0, bytes, stream))?;
            }
            call!(cuStreamSynchronize(stream))?;
        }
        Ok(address)
    }

    /// # Safety
    /// Only the work now queued on those streams uses the allocation.
    pub unsafe fn free(&self, address: u64, after: &[RawStream]) -> Result<()> {
        for &stream in after {
            streams::order(stream, self.freeing)?;
        }
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFreeAsync(address, raw(self.freeing))) }
    }

    /// Waits for the work that used freed memory. Every launch uses some allocation.
    pub fn drain(&self) -> Result<()> {
        // SAFETY: only waits.
        unsafe { call!(cuStreamSynchronize(raw(self.freeing))) }
    }

    /// # Safety
    /// No work is pending, and the pool is not used again.
    pub unsafe fn destroy(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            driver::cuMemPoolDestroy(self.pool);
            driver::cuStreamDestroy_v2(raw(self.allocating));
            driver::cuStreamDestroy_v2(raw(self.freeing));
        }
    }
}
