//! Global memory: host allocations whose addresses serve as device addresses.

use crate::FaultKind;
use crate::fault::Mistake;
use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ptr;

/// What CUDA guarantees of every allocation.
const ALIGNMENT: usize = 256;

/// Unowned bytes after each allocation, so that a small overrun cannot land in the next one.
const GUARD_BYTES: usize = 256;

/// What new memory holds. Not zero, so that a kernel that relies on zeros goes wrong.
const POISON: u8 = 0xa5;

/// The allocations of one simulated device.
#[derive(Default)]
pub struct Memory {
    lengths: BTreeMap<u64, usize>,
}

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_add(GUARD_BYTES)?, ALIGNMENT).ok()
}

impl Memory {
    /// The address of `bytes` new bytes, or `None` if the host has no room.
    pub fn allocate(&mut self, bytes: usize) -> Option<u64> {
        // SAFETY: the guard keeps the layout from being empty.
        let start = ptr::NonNull::new(unsafe { alloc::alloc(layout(bytes)?) })?;
        // SAFETY: just allocated.
        unsafe { start.write_bytes(POISON, bytes) };
        let address = start.as_ptr().expose_provenance() as u64;
        self.lengths.insert(address, bytes);
        Some(address)
    }

    /// Frees the allocation that starts at `address`, if there is one.
    pub fn free(&mut self, address: u64) {
        if let Some(layout) = self.lengths.remove(&address).and_then(layout) {
            // SAFETY: `allocate` made it with this layout.
            unsafe { alloc::dealloc(ptr::with_exposed_provenance_mut(address as usize), layout) }
        }
    }

    /// A pointer to the `bytes` bytes at `address`, if they lie in one allocation.
    pub fn find(&self, address: u64, bytes: usize) -> Option<*mut u8> {
        self.check(address, bytes).ok()
    }

    pub(crate) fn check(&self, address: u64, bytes: usize) -> Result<*mut u8, Mistake> {
        let below = self.lengths.range(..=address).next_back();
        let problem = match below.map(|(start, &len)| ((address - start) as usize, len)) {
            Some((at, len)) if at.saturating_add(bytes) <= len => {
                return Ok(ptr::with_exposed_provenance_mut(address as usize));
            }
            Some((at, len)) if at < len + GUARD_BYTES => {
                format!("at byte {at} of a buffer of {len}")
            }
            _ => format!("at {address:#x}, which is in no buffer"),
        };
        Err((FaultKind::OutOfBounds, format!("access to {bytes} bytes {problem}")))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        while let Some((&address, _)) = self.lengths.first_key_value() {
            self.free(address);
        }
    }
}
