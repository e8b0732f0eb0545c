//! An item together with where it was found.

use super::Number;
use bytemuck::Zeroable;

/// The type of an [`ItemOffsetPair`]'s offset: `u32` or `u64`.
pub trait Offset: Number + Ord {}

impl Offset for u32 {}
impl Offset for u64 {}

/// An item and its offset.
///
/// Where there was no item to find, as in an empty segment, the offset is the largest of its type
/// and [`get`](Self::get) gives `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ItemOffsetPair<T, O = u64> {
    /// The item.
    pub value: T,
    /// Its position in the array, row, column or segment.
    pub offset: O,
}

impl<T, O: Offset> ItemOffsetPair<T, O> {
    /// The pair, unless it stands for no item.
    #[inline]
    pub fn get(self) -> Option<Self> {
        (self.offset != O::HIGHEST).then_some(self)
    }
}

// SAFETY: zeros are valid in both fields.
unsafe impl<T: Zeroable, O: Zeroable> Zeroable for ItemOffsetPair<T, O> {}
