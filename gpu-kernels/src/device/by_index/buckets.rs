//! Where the buckets lie among a chunk's sorted items, and how they are cut into pieces.

use super::check::BAD_GROUP;
use crate::device::InputChunk;
use crate::kernel::{Kernel, grid_stride};
use crate::memory::GlobalPtr;
use crate::thread::partition_point;
use crate::tuning::GROUP_THREADS;
use core::ops::Range;

/// The buckets of one chunk.
///
/// The pieces of bucket `b` are numbered from `start / piece + b`. That leaves numbers out, but needs no scan.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Buckets {
    pub chunk: InputChunk,
    pub groups: u32,
    /// A bucket has 2 to this power groups.
    pub table_bits: u32,
    /// A piece has up to 2 to this power items.
    pub piece_bits: u32,
    /// With several buckets, the group and the position in the chunk of each of the sorted items.
    pub sorted: (GlobalPtr<u32>, GlobalPtr<u32>),
    /// With several buckets, the first item of each, and the end of the last.
    pub starts: GlobalPtr<u32>,
}

impl Buckets {
    /// How many there are: at least one.
    #[inline]
    pub fn count(&self) -> u32 {
        (self.groups.saturating_sub(1) >> self.table_bits) + 1
    }

    /// More than the number of any piece.
    pub fn pieces(&self) -> u32 {
        (self.chunk.capacity >> self.piece_bits) + self.count()
    }

    /// The groups in a table.
    #[inline]
    pub fn table_len(&self) -> u32 {
        self.groups.min(1 << self.table_bits)
    }

    /// The places of a bucket's items among those of a chunk of `len`.
    ///
    /// # Safety
    /// It exists, and the starts have been written.
    #[inline]
    pub(super) unsafe fn items(&self, bucket: u32, len: u32) -> Range<u32> {
        // SAFETY: the caller's promise.
        let start = |bucket: u32| unsafe { self.starts.skip(bucket.into()).read().assume_init() };
        if self.count() == 1 { 0..len } else { start(bucket)..start(bucket + 1) }
    }

    /// The numbers of the pieces of a bucket with those items.
    #[inline]
    pub(super) fn pieces_of(&self, bucket: u32, items: &Range<u32>) -> Range<u32> {
        let first = (items.start >> self.piece_bits) + bucket;
        first..first + ((items.end - items.start + (1 << self.piece_bits) - 1) >> self.piece_bits)
    }

    /// The bucket and the items of the piece with this number, if there is one.
    ///
    /// # Safety
    /// As for [`items`](Self::items).
    #[inline]
    pub(super) unsafe fn piece(&self, number: u32, len: u32) -> Option<(u32, Range<u32>)> {
        // SAFETY: the caller's promise.
        let items = |bucket| unsafe { self.items(bucket, len) };
        let bucket = partition_point(self.count() - 1, |below| {
            self.pieces_of(below + 1, &items(below + 1)).start <= number
        });
        let (items, pieces) = (items(bucket), self.pieces_of(bucket, &items(bucket)));
        pieces.contains(&number).then(|| {
            let start = items.start + ((number - pieces.start) << self.piece_bits);
            (bucket, start..items.end.min(start + (1 << self.piece_bits)))
        })
    }
}

/// Writes the starts, each by a binary search of the groups.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct BucketStarts(pub Buckets);

impl Kernel for BucketStarts {
    const MAX_THREADS: u32 = GROUP_THREADS;

    #[inline]
    fn run(&self) {
        let Buckets { chunk, table_bits, sorted: (groups, _), starts, .. } = self.0;
        // SAFETY: the plan has the scratch, and any bytes are a group.
        unsafe {
            let (len, bucket_at) = (chunk.len(), |at: u32| {
                (groups.skip(at.into()).read().assume_init() % BAD_GROUP) >> table_bits
            });
            for bucket in grid_stride(u64::from(self.0.count()) + 1) {
                starts.skip(bucket).write(partition_point(len, |at| bucket_at(at) < bucket as u32));
            }
        }
    }
}
