//! Where items come from: one array, two side by side, or a column of either.

use super::raw::{Raw, widest_load};
use crate::ops::{BATCH_PACKETS, Packet};
use crate::{Plain, arch};
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The most bytes in a packet of several items.
const PACKET_BYTES: usize = 64;

/// The most bytes that a thread loads before it uses any. More hide latency, and cost registers.
const BATCH_BYTES: usize = 96;

/// Names two zipped inputs in [`kernels!`](crate::kernels). Their items are `(A, B)`.
pub struct Zip<A, B>(PhantomData<(A, B)>);

/// What stands after the colon in [`kernels!`](crate::kernels): an item type, or a [`Zip`].
pub trait Input: 'static {
    /// What the functor sees.
    type Item: Plain;
    /// How a kernel reads it.
    #[doc(hidden)]
    type Source: Source<Item = Self::Item>;
}

impl<T: Plain> Input for T {
    type Item = T;
    type Source = Array<T>;
}

impl<A: Input, B: Input> Input for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Source = (A::Source, B::Source);
}

/// A position in device memory from which items can be read.
pub trait Source: Plain {
    /// What is read.
    type Item: Plain;
    /// A packet of `N` items.
    type Packet<const N: usize>: Packet<Self::Item>;

    /// The memory behind one item.
    const ITEM_BYTES: usize;
    /// The items in a packet: a power of two.
    const PACKET_ITEMS: usize;
    /// Whether skipping fewer items than a packet always reaches an aligned one.
    const ALIGNABLE: bool = false;
    /// The packets in a full batch.
    const BATCH_PACKETS: usize = match BATCH_BYTES / (Self::PACKET_ITEMS * Self::ITEM_BYTES) {
        0 => 1,
        packets if packets > BATCH_PACKETS => BATCH_PACKETS,
        packets => packets,
    };
    /// The items in a full batch.
    const BATCH_ITEMS: usize = Self::BATCH_PACKETS * Self::PACKET_ITEMS;

    /// The position `items` further along the row.
    fn skip(self, items: u64) -> Self;

    /// The position `rows` further down.
    fn skip_rows(self, rows: u64) -> Self;

    /// The same position, in rows that are `items` apart.
    fn with_pitch(self, items: u64) -> Self;

    /// How many items to skip for alignment, if the source is `ALIGNABLE`.
    #[inline]
    fn items_to_alignment(self) -> u32 {
        0
    }

    /// Whether packets from here can use their widest loads.
    fn is_aligned<const N: usize>(self) -> bool;

    /// Reads the item here, if `wanted`.
    ///
    /// # Safety
    /// If `wanted`, it lies in the input.
    unsafe fn read(self, wanted: bool) -> MaybeUninit<Self::Item>;

    /// Reads the packet here, if `wanted`.
    ///
    /// # Safety
    /// If `ALIGNED`, [`is_aligned`](Self::is_aligned) holds. If `wanted`, the packet lies in the
    /// input; if not, its items are never looked at.
    unsafe fn load<const N: usize, const ALIGNED: bool>(
        self,
        wanted: bool,
        offset: u64,
    ) -> Self::Packet<N>;

    /// Asks for the item here, and its neighbours, to be cached if `wanted`.
    ///
    /// # Safety
    /// If `wanted`, it lies in the input.
    #[inline]
    unsafe fn prefetch(self, wanted: bool) {
        let _ = wanted;
    }
}

/// Consecutive items, in rows `pitch` bytes apart.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Array<T> {
    address: u64,
    pitch: u64,
    item: PhantomData<T>,
}

impl<T> Array<T> {
    /// The items at `address`.
    #[inline]
    pub fn new(address: u64, pitch: u64) -> Self {
        Self { address, pitch, item: PhantomData }
    }

    /// The address of the first item.
    #[inline]
    pub fn address(self) -> u64 {
        self.address
    }

    /// The same memory as items of another type.
    pub fn cast<U>(self) -> Array<U> {
        Array::new(self.address, self.pitch)
    }
}

/// Items of one array in registers.
#[derive(Clone, Copy)]
pub struct Loaded<T: Plain, const N: usize> {
    raw: Raw<T, N>,
    offset: u64,
}

impl<T: Plain, const N: usize> Packet<T> for Loaded<T, N> {
    const LEN: usize = N;

    #[inline]
    fn item(&self, index: usize) -> T {
        assert!(index < Self::LEN);
        // SAFETY: that many items were loaded.
        unsafe { self.raw.get(index * size_of::<T>()) }
    }

    #[inline]
    fn offset(&self) -> u64 {
        self.offset
    }

    #[inline]
    fn word(&self, index: usize) -> u32 {
        assert!(index < Self::WORDS);
        // SAFETY: that many words were loaded, and the trait offers this only without padding.
        unsafe { self.raw.get(4 * index) }
    }
}

impl<T: Plain> Source for Array<T> {
    type Item = T;
    type Packet<const N: usize> = Loaded<T, N>;

    const ITEM_BYTES: usize = size_of::<T>();
    /// As many as fill whole 16-byte loads, or fewer if that would take too many registers.
    const PACKET_ITEMS: usize = {
        let mut items = 16 / widest_load(size_of::<T>());
        while items > 1 && items * size_of::<T>() > PACKET_BYTES {
            items /= 2;
        }
        items
    };
    const ALIGNABLE: bool = size_of::<T>() == align_of::<T>();

    #[inline]
    fn skip(self, items: u64) -> Self {
        Self::new(self.address.wrapping_add(items.wrapping_mul(size_of::<T>() as u64)), self.pitch)
    }

    #[inline]
    fn skip_rows(self, rows: u64) -> Self {
        Self::new(self.address.wrapping_add(rows.wrapping_mul(self.pitch)), self.pitch)
    }

    fn with_pitch(self, items: u64) -> Self {
        Self::new(self.address, items.wrapping_mul(size_of::<T>() as u64))
    }

    #[inline]
    fn items_to_alignment(self) -> u32 {
        (self.address as u32).wrapping_neg() % 16 / size_of::<T>() as u32
    }

    #[inline]
    fn is_aligned<const N: usize>(self) -> bool {
        (self.address as u32).is_multiple_of(Raw::<T, N>::ALIGN as u32)
    }

    #[inline]
    unsafe fn read(self, wanted: bool) -> MaybeUninit<T> {
        // SAFETY: the caller's promise.
        unsafe { arch::read_if(wanted, self.address) }
    }

    #[inline]
    unsafe fn load<const N: usize, const ALIGNED: bool>(
        self,
        wanted: bool,
        offset: u64,
    ) -> Loaded<T, N> {
        // SAFETY: the caller's promise, and an allocation starts on a word.
        let raw = unsafe {
            match ALIGNED {
                true => Raw::load_aligned(wanted, self.address),
                false => Raw::load_unaligned(wanted, self.address),
            }
        };
        Loaded { raw, offset }
    }

    #[inline]
    unsafe fn prefetch(self, wanted: bool) {
        // SAFETY: the caller's promise.
        unsafe { arch::prefetch(wanted, self.address) }
    }
}

impl<A, B, P: Packet<A>, Q: Packet<B>> Packet<(A, B)> for (P, Q) {
    const LEN: usize = P::LEN;

    #[inline]
    fn item(&self, index: usize) -> (A, B) {
        (self.0.item(index), self.1.item(index))
    }

    #[inline]
    fn offset(&self) -> u64 {
        self.0.offset()
    }
}

impl<A: Source, B: Source> Source for (A, B) {
    type Item = (A::Item, B::Item);
    type Packet<const N: usize> = (A::Packet<N>, B::Packet<N>);

    const ITEM_BYTES: usize = A::ITEM_BYTES + B::ITEM_BYTES;
    const PACKET_ITEMS: usize =
        if A::PACKET_ITEMS < B::PACKET_ITEMS { A::PACKET_ITEMS } else { B::PACKET_ITEMS };

    #[inline]
    fn skip(self, items: u64) -> Self {
        (self.0.skip(items), self.1.skip(items))
    }

    #[inline]
    fn skip_rows(self, rows: u64) -> Self {
        (self.0.skip_rows(rows), self.1.skip_rows(rows))
    }

    fn with_pitch(self, items: u64) -> Self {
        (self.0.with_pitch(items), self.1.with_pitch(items))
    }

    #[inline]
    fn is_aligned<const N: usize>(self) -> bool {
        self.0.is_aligned::<N>() & self.1.is_aligned::<N>()
    }

    #[inline]
    unsafe fn read(self, wanted: bool) -> MaybeUninit<Self::Item> {
        let mut pair = MaybeUninit::<Self::Item>::uninit();
        let to = pair.as_mut_ptr();
        // SAFETY: the caller's promise; the writes go to the fields of `pair`.
        unsafe {
            (&raw mut (*to).0).cast::<MaybeUninit<A::Item>>().write(self.0.read(wanted));
            (&raw mut (*to).1).cast::<MaybeUninit<B::Item>>().write(self.1.read(wanted));
        }
        pair
    }

    #[inline]
    unsafe fn load<const N: usize, const ALIGNED: bool>(
        self,
        wanted: bool,
        offset: u64,
    ) -> Self::Packet<N> {
        // SAFETY: the caller's promise.
        unsafe {
            (self.0.load::<N, ALIGNED>(wanted, offset), self.1.load::<N, ALIGNED>(wanted, offset))
        }
    }

    #[inline]
    unsafe fn prefetch(self, wanted: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.prefetch(wanted);
            self.1.prefetch(wanted);
        }
    }
}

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
        for index in 0..N {
            // SAFETY: the caller's promise; the item lies within `raw`.
            unsafe { raw.set(index * size_of::<S::Item>(), self.skip(index as u64).read(wanted)) };
        }
        Loaded { raw, offset }
    }
}
