//! Where segments begin and end, as the caller's arrays say.

use crate::arch;
use crate::report::Fault;
use crate::thread::Array;

/// An array of 32- or 64-bit indices.
///
/// Signed ones are read as unsigned, which puts the negative ones above any limit.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Indices {
    pub address: u64,
    /// The size of an index is 2 to this power.
    pub size_bits: u32,
}

impl Indices {
    /// # Safety
    /// If `wanted`, `index` lies in the array.
    #[inline]
    pub(super) unsafe fn get(self, wanted: bool, index: u64) -> u64 {
        let address = self.address.wrapping_add(index << self.size_bits);
        let wide = self.size_bits == 3;
        // SAFETY: the caller's promise; only what was read is used.
        unsafe {
            let long = arch::read_if::<u64>(wanted & wide, address);
            let short = arch::read_if::<u32>(wanted & !wide, address);
            match (wanted, wide) {
                (true, true) => long.assume_init(),
                (true, false) => short.assume_init().into(),
                (false, _) => 0,
            }
        }
    }

    /// The array's bytes, for reading ahead.
    #[inline]
    pub(super) fn bytes(self) -> Array<u8> {
        Array::new(self.address, 0)
    }
}

/// The begins and ends of `count` segments. For an offsets array, `ends` is `begins` less its first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bounds {
    pub begins: Indices,
    pub ends: Indices,
    pub count: u64,
    /// The largest valid index.
    pub limit: u64,
    /// What a segment costs apart from its items, counted in items. At least 1.
    pub overhead: u64,
}

/// What the arrays say of one segment.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub begin: u64,
    pub end: u64,
}

impl Bounds {
    /// The segment at `index`, or an empty one if that is not below `stop`, which is at most `count`.
    #[inline]
    pub(super) fn segment(&self, index: u64, stop: u64) -> Segment {
        // SAFETY: both arrays have `count` indices, as the host's plan promises.
        unsafe {
            Segment {
                begin: self.begins.get(index < stop, index),
                end: self.ends.get(index < stop, index),
            }
        }
    }

    #[inline]
    pub(super) fn is_valid(&self, segment: Segment) -> bool {
        (segment.begin <= segment.end) & (segment.end <= self.limit)
    }

    /// Why a segment is not valid.
    #[inline]
    pub(super) fn fault(&self, segment: Segment) -> Fault {
        if segment.begin.max(segment.end) > self.limit {
            Fault::OutOfRange
        } else {
            Fault::Backwards
        }
    }

    /// A segment's items, taking a bad one as empty.
    #[inline]
    pub(super) fn len(&self, segment: Segment) -> u64 {
        if self.is_valid(segment) { segment.end - segment.begin } else { 0 }
    }

    /// The work in the segment at `index`: its items and its overhead, or none past the last.
    #[inline]
    pub(super) fn work(&self, index: u64) -> u64 {
        self.len(self.segment(index, self.count))
            + if index < self.count { self.overhead } else { 0 }
    }
}
