//! Where segments begin and end, as the caller's arrays say.

use crate::arch;
use crate::report::Fault;

/// The begins and ends of `count` segments. For an offsets array, `ends` is `begins` less its first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bounds {
    pub begins: u64,
    pub ends: u64,
    /// Whether an index has 64 bits, not 32. Signed ones are read as unsigned, which puts the negative
    /// ones above the limit.
    pub wide: bool,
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
    /// The segments from `first` on, which is at most `count`.
    #[inline]
    pub(super) fn from(self, first: u64) -> Self {
        let bytes = first * if self.wide { 8 } else { 4 };
        Self {
            begins: self.begins + bytes,
            ends: self.ends + bytes,
            count: self.count.saturating_sub(first),
            ..self
        }
    }

    /// Every `stride`th segment from `index` on. Those that are not `wanted` come out empty.
    ///
    /// # Safety
    /// The wanted ones exist.
    #[inline]
    pub(super) unsafe fn load<const N: usize>(
        self,
        index: u32,
        stride: u32,
        wanted: impl Fn(usize) -> bool,
    ) -> [Segment; N] {
        // SAFETY: the caller's promise.
        unsafe {
            match self.wide {
                true => self.load_as::<u64, N>(index, stride, wanted),
                false => self.load_as::<u32, N>(index, stride, wanted),
            }
        }
    }

    #[inline]
    unsafe fn load_as<T: Into<u64>, const N: usize>(
        self,
        index: u32,
        stride: u32,
        wanted: impl Fn(usize) -> bool,
    ) -> [Segment; N] {
        let [begins, ends] =
            [self.begins, self.ends].map(|array| array + u64::from(index) * size_of::<T>() as u64);
        core::array::from_fn(|nth| {
            let at = nth as u64 * u64::from(stride) * size_of::<T>() as u64;
            // SAFETY: the caller's promise; what is not read comes out as 0.
            let read = |array: u64| unsafe {
                arch::read_if::<T>(wanted(nth), array + at).assume_init().into()
            };
            Segment { begin: read(begins), end: read(ends) }
        })
    }

    /// Asks for the bounds around segment `index` to be cached, if `wanted`.
    ///
    /// # Safety
    /// If `wanted`, it exists.
    #[inline]
    pub(super) unsafe fn prefetch(self, wanted: bool, index: u32) {
        let Self { begins, ends, .. } = self.from(index.into());
        // SAFETY: the caller's promise.
        unsafe {
            arch::prefetch(wanted, begins);
            arch::prefetch(wanted & (self.ends.wrapping_sub(self.begins) > 8), ends);
        }
    }

    /// The segment at `index`, or an empty one past the last.
    #[inline]
    pub(super) fn segment(self, index: u64) -> Segment {
        // SAFETY: both arrays have `count` indices, as the host's plan promises.
        unsafe { self.from(index.min(self.count)).load::<1>(0, 0, |_| index < self.count)[0] }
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
        self.len(self.segment(index)) + if index < self.count { self.overhead } else { 0 }
    }
}
