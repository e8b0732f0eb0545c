//! The source that runs down the rows of another.

use super::Source;
use super::array::Loaded;
use super::raw::Raw;
use crate::unroll::unroll;
use core::mem::MaybeUninit;

/// The items below one position of `S`, as if they were consecutive.
#[derive(Clone, Copy)]
pub struct Column<S>(pub S);

impl<S: Source> Source for Column<S> {
    type Item = S::Item;
    type Packet<const N: usize> = Loaded<S::Item, N>;

    const ITEM_BYTES: usize = S::ITEM_BYTES;
    /// Each item is a load of its own, so even a byte takes a register.
    const PACKET_ITEMS: usize = match size_of::<S::Item>() {
        0..=4 => 4,
        5..=8 => 2,
        _ => 1,
    };
    const ALIGNABLE: bool = true;

    #[inline]
    fn skip(self, items: u64) -> Self {
        Self(self.0.skip_rows(items))
    }

    #[inline]
    fn skip_rows(self, rows: u64) -> Self {
        Self(self.0.skip(rows))
    }

    fn with_pitch(self, items: u64) -> Self {
        Self(self.0.with_pitch(items))
    }

    #[inline]
    fn is_aligned<const N: usize>(self) -> bool {
        true
    }

    #[inline]
    unsafe fn read(self, wanted: bool) -> MaybeUninit<S::Item> {
        // SAFETY: the caller's promise.
        unsafe { self.0.read(wanted) }
    }

    #[inline]
    unsafe fn load<const N: usize, const ALIGNED: bool>(
        self,
        wanted: bool,
        offset: u64,
    ) -> Self::Packet<N> {
        let mut raw = Raw::uninit();
        // SAFETY: the caller's promise; the item lies within `raw`.
        unroll!(index < N => unsafe {
            raw.set(index * size_of::<S::Item>(), self.skip(index as u64).read(wanted))
        });
        Loaded { raw, offset }
    }
}
