//! Loads and stores.
//!
//! They are assembly so that each names its address space, and so that no Rust reference ever points
//! at memory that another thread writes.

use crate::arch::{Space, Vector};
use crate::plain::Word;
use crate::unroll::unroll;
use core::arch::asm;
use core::mem::MaybeUninit;

/// The widest access that `T`'s alignment allows.
const fn unit<T>() -> usize {
    if align_of::<T>() < 16 { align_of::<T>() } else { 16 }
}

/// Stamps out a load of a `T`. In the template, operand 0 is the condition and 1 the address.
macro_rules! load {
    ($name:ident, $text:ident, $address:ty, $class:ident) => {
        #[inline]
        unsafe fn $name<T>(wanted: bool, address: $address) -> MaybeUninit<T> {
            let (wanted, mut value) = (u32::from(wanted), MaybeUninit::<T>::uninit());
            // SAFETY: the caller's promise; each unit lies within `value`.
            unroll!(index < size_of::<T>() / unit::<T>() => unsafe {
                let at = index * const { unit::<T>() };
                let to = (&raw mut value).cast::<u8>().add(at);
                let address = address.wrapping_add(at as $address);
                macro_rules! one {
                    ($kind:literal, $bits:literal, $t:ty, $out:ident) => {{
                        let value: MaybeUninit<$t>;
                        asm!(
                            $text!(concat!("mov.b", $bits, " {2}, 0;"), concat!($kind, " {2}, [{1}];")),
                            in(reg32) wanted,
                            in($class) address,
                            out($out) value,
                            options(nostack, readonly),
                        );
                        value
                    }};
                }
                match const { unit::<T>() } {
                    1 => {
                        let half = one!("u8", 16, u16, reg16);
                        *to.cast::<MaybeUninit<u8>>() = *half.as_ptr().cast();
                    }
                    2 => *to.cast::<MaybeUninit<u16>>() = one!("b16", 16, u16, reg16),
                    4 => *to.cast::<Word>() = one!("b32", 32, u32, reg32),
                    8 => *to.cast::<MaybeUninit<u64>>() = one!("b64", 64, u64, reg64),
                    _ => {
                        let (a, b, c, d): (Word, Word, Word, Word);
                        asm!(
                            $text!(
                                "mov.b32 {2}, 0; mov.b32 {3}, 0; mov.b32 {4}, 0; mov.b32 {5}, 0;",
                                "v4.b32 {{{2}, {3}, {4}, {5}}}, [{1}];"
                            ),
                            in(reg32) wanted,
                            in($class) address,
                            out(reg32) a,
                            out(reg32) b,
                            out(reg32) c,
                            out(reg32) d,
                            options(nostack, readonly),
                        );
                        *to.cast::<Vector>() = Vector([a, b, c, d]);
                    }
                }
            });
            value
        }
    };
}

macro_rules! global {
    ($clear:expr, $load:expr) => {
        concat!("/*{0}*/ ld.global.", $load)
    };
}

macro_rules! shared {
    ($clear:expr, $load:expr) => {
        concat!("/*{0}*/ ld.shared.", $load)
    };
}

/// A register that only a predicated load sets counts as live from the kernel's start, so it is
/// cleared first.
macro_rules! global_if {
    ($clear:expr, $load:expr) => {
        concat!("{{ .reg .pred p; setp.ne.u32 p, {0}, 0; ", $clear, " @p ld.global.", $load, " }}")
    };
}

load!(load_global, global, u64, reg64);
load!(load_global_if, global_if, u64, reg64);
load!(load_shared, shared, u32, reg32);

macro_rules! store {
    ($name:ident, $space:literal, $address:ty, $class:ident) => {
        #[inline]
        unsafe fn $name<T>(address: $address, value: T) {
            // SAFETY: the caller's promise; each unit lies within `value`.
            unroll!(index < size_of::<T>() / unit::<T>() => unsafe {
                let at = index * const { unit::<T>() };
                let (from, address) = ((&raw const value).cast::<u8>().add(at), address + at as $address);
                macro_rules! one {
                    ($kind:literal, $in:ident, $value:expr) => {
                        asm!(
                            concat!("st.", $space, $kind, " [{}], {};"),
                            in($class) address,
                            in($in) $value,
                            options(nostack),
                        )
                    };
                }
                match const { unit::<T>() } {
                    1 => one!(".u8", reg16, *from.cast::<MaybeUninit<u8>>()),
                    2 => one!(".b16", reg16, *from.cast::<MaybeUninit<u16>>()),
                    4 => one!(".b32", reg32, *from.cast::<Word>()),
                    8 => one!(".b64", reg64, *from.cast::<MaybeUninit<u64>>()),
                    _ => {
                        let Vector([a, b, c, d]) = *from.cast();
                        asm!(
                            concat!("st.", $space, ".v4.b32 [{}], {{{}, {}, {}, {}}};"),
                            in($class) address,
                            in(reg32) a,
                            in(reg32) b,
                            in(reg32) c,
                            in(reg32) d,
                            options(nostack),
                        );
                    }
                }
            });
        }
    };
}

store!(store_global, "global", u64, reg64);
store!(store_shared, "shared", u32, reg32);

/// # Safety
/// `address` is aligned for `T` and readable, and no other thread is writing there.
#[inline]
pub unsafe fn read<T>(space: Space, address: u64) -> MaybeUninit<T> {
    // SAFETY: the caller's promise.
    unsafe {
        match space {
            Space::Global => load_global(true, address),
            Space::Shared => load_shared(true, address as u32),
        }
    }
}

/// Reads global memory if `wanted`, and otherwise gives zeros. With no branch, many can be in flight.
///
/// # Safety
/// If `wanted`, as for [`read`].
#[inline]
pub unsafe fn read_if<T>(wanted: bool, address: u64) -> MaybeUninit<T> {
    // SAFETY: the caller's promise.
    unsafe { load_global_if(wanted, address) }
}

/// # Safety
/// `address` is aligned for `T` and writable, and no other thread is using it.
#[inline]
pub unsafe fn write<T>(space: Space, address: u64, value: T) {
    // SAFETY: the caller's promise.
    unsafe {
        match space {
            Space::Global => store_global(address, value),
            Space::Shared => store_shared(address as u32, value),
        }
    }
}

/// Starts moving the memory around `address` into the L2 cache, if `wanted`.
///
/// # Safety
/// If `wanted`, the byte there is readable.
#[inline]
pub unsafe fn prefetch(wanted: bool, address: u64) {
    // SAFETY: the caller's promise; a prefetch changes no value.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p prefetch.global.L2 [{}]; }}",
            in(reg32) u32::from(wanted),
            in(reg64) address,
            options(nostack, readonly),
        );
    }
}

/// Keeps the driver's compiler from using one earlier load before it has issued the others.
///
/// It does that to save predicate registers, and then waits for memory once for each. It moves nothing
/// across this instruction, which otherwise only signals to a profiler.
#[inline]
pub fn issue_loads() {
    // SAFETY: changes no value.
    unsafe { asm!("pmevent 0;", options(nostack)) }
}
