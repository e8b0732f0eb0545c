//! Loading a few consecutive items into registers, whatever their address.

use crate::Plain;
use crate::arch::{self, Vector};
use crate::plain::Word;
use core::mem::MaybeUninit;

/// The `N` items of one packet, which may also be read and written as words.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub struct Raw<T: Plain, const N: usize>(MaybeUninit<[T; N]>);

/// The widest load that divides `bytes`.
pub const fn widest_load(bytes: usize) -> usize {
    1 << (bytes | 16).trailing_zeros()
}

impl<T: Plain, const N: usize> Raw<T, N> {
    const BYTES: usize = size_of::<[T; N]>();

    /// The alignment at which the items take the fewest loads.
    pub const ALIGN: usize = widest_load(Self::BYTES);

    #[inline]
    pub fn uninit() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// # Safety
    /// A `U` at this byte lies within `self`, and is initialised.
    #[inline]
    pub unsafe fn get<U>(&self, byte: usize) -> U {
        // SAFETY: the caller's promise.
        unsafe { (&raw const *self).byte_add(byte).cast::<U>().read_unaligned() }
    }

    /// # Safety
    /// A `U` at this byte lies within `self`.
    #[inline]
    pub unsafe fn set<U>(&mut self, byte: usize, value: MaybeUninit<U>) {
        // SAFETY: the caller's promise.
        unsafe { (&raw mut *self).byte_add(byte).cast::<MaybeUninit<U>>().write_unaligned(value) }
    }

    /// Loads the items, if `wanted`.
    ///
    /// # Safety
    /// If `wanted`, they are readable and aligned to [`ALIGN`](Self::ALIGN).
    #[inline]
    pub unsafe fn load_aligned(wanted: bool, address: u64) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::load_by::<Vector>(wanted, address) }
    }

    /// Loads the items, if `wanted`, from an address that is only aligned for `T`.
    ///
    /// # Safety
    /// If `wanted`, they are readable, as is the rest of their first word.
    #[inline]
    pub unsafe fn load_unaligned(wanted: bool, address: u64) -> Self {
        let bytes = Self::BYTES;
        if const { align_of::<T>() >= 4 || !Self::BYTES.is_multiple_of(4) } {
            // SAFETY: the caller's promise.
            return unsafe { Self::load_by::<T>(wanted, address) };
        }
        // Load the aligned words that hold the items, and shift them into place. Only the bytes that
        // are needed come from the word after, since the buffer may end inside it.
        let skew = address as u32 % 4;
        let start = address.wrapping_sub(skew.into());
        let end = start.wrapping_add(bytes as u64);
        let mut spill = [MaybeUninit::<u16>::uninit(); 2];
        // SAFETY: the caller's promise covers every byte read.
        unsafe {
            let words = Self::load_by::<u32>(wanted, start);
            spill[0] = arch::read_if(wanted & (skew >= 2), end);
            if align_of::<T>() == 1 {
                let odd = arch::read_if::<u8>(wanted & (skew % 2 == 1), end + u64::from(skew & 2));
                let odd = core::mem::transmute::<[MaybeUninit<u8>; 2], MaybeUninit<u16>>([odd; 2]);
                spill = [if skew == 1 { odd } else { spill[0] }, odd];
            }
            let spill = core::mem::transmute::<[MaybeUninit<u16>; 2], Word>(spill);
            let mut raw = Self::uninit();
            for index in 0..bytes / 4 {
                let at = 4 * index;
                let next = if at + 4 < bytes { words.get(at + 4) } else { spill };
                raw.set(at, arch::funnel(words.get(at), next, skew));
            }
            raw
        }
    }

    /// Loads the items in the widest accesses that the alignment of `A` and their size allow.
    #[inline]
    unsafe fn load_by<A>(wanted: bool, address: u64) -> Self {
        // SAFETY: the callers' promises.
        unsafe {
            match const { widest_load(Self::BYTES | align_of::<A>()) } {
                1 => Self::load_as::<u8>(wanted, address),
                2 => Self::load_as::<u16>(wanted, address),
                4 => Self::load_as::<u32>(wanted, address),
                8 => Self::load_as::<u64>(wanted, address),
                _ => Self::load_as::<Vector>(wanted, address),
            }
        }
    }

    #[inline]
    unsafe fn load_as<Unit>(wanted: bool, address: u64) -> Self {
        let mut raw = Self::uninit();
        for index in 0..Self::BYTES / size_of::<Unit>() {
            let at = index * size_of::<Unit>();
            // SAFETY: the callers' promises.
            unsafe { raw.set(at, arch::read_if::<Unit>(wanted, address.wrapping_add(at as u64))) };
        }
        raw
    }
}
