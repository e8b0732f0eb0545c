//! Loads, stores and atomics.
//!
//! They are assembly so that each names its address space and keeps its memory ordering, and so that
//! no Rust reference ever points at memory that another thread writes.

use crate::arch::{AtomicOp, Space, Vector};
use crate::plain::Word;
use core::arch::asm;
use core::mem::MaybeUninit;

/// The widest access that `T`'s alignment allows.
const fn unit<T>() -> usize {
    if align_of::<T>() < 16 { align_of::<T>() } else { 16 }
}

/// Stamps out a load of one unit of `T`. In the template, operand 0 is the condition and 1 the address.
macro_rules! load {
    ($name:ident, $text:ident, $address:ty, $class:ident) => {
        #[inline]
        unsafe fn $name<T>(wanted: bool, address: $address, to: *mut u8) {
            macro_rules! one {
                ($kind:literal, $bits:literal, $t:ty, $out:ident) => {{
                    let value: MaybeUninit<$t>;
                    asm!(
                        $text!(concat!("mov.b", $bits, " {2}, 0;"), concat!($kind, " {2}, [{1}];")),
                        in(reg32) u32::from(wanted),
                        in($class) address,
                        out($out) value,
                        options(nostack, readonly),
                    );
                    value
                }};
            }
            // SAFETY: the caller's promise; `to` has room for one unit of `T`.
            unsafe {
                match const { unit::<T>() } {
                    1 => to.cast::<MaybeUninit<u8>>().write(*one!("u8", 16, u16, reg16).as_ptr().cast()),
                    2 => to.cast::<MaybeUninit<u16>>().write(one!("b16", 16, u16, reg16)),
                    4 => to.cast::<Word>().write(one!("b32", 32, u32, reg32)),
                    8 => to.cast::<MaybeUninit<u64>>().write(one!("b64", 64, u64, reg64)),
                    _ => {
                        let (a, b, c, d): (Word, Word, Word, Word);
                        asm!(
                            $text!(
                                "mov.b32 {2}, 0; mov.b32 {3}, 0; mov.b32 {4}, 0; mov.b32 {5}, 0;",
                                "v4.b32 {{{2}, {3}, {4}, {5}}}, [{1}];"
                            ),
                            in(reg32) u32::from(wanted),
                            in($class) address,
                            out(reg32) a,
                            out(reg32) b,
                            out(reg32) c,
                            out(reg32) d,
                            options(nostack, readonly),
                        );
                        to.cast::<Vector>().write(Vector([a, b, c, d]));
                    }
                }
            }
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
        unsafe fn $name<T>(address: $address, from: *const u8) {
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
            // SAFETY: the caller's promise; `from` holds one unit of `T`.
            unsafe {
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
            }
        }
    };
}

store!(store_global, "global", u64, reg64);
store!(store_shared, "shared", u32, reg32);

/// # Safety
/// `address` is aligned for `T` and readable, and no other thread is writing there.
#[inline]
pub unsafe fn read<T>(space: Space, address: u64) -> MaybeUninit<T> {
    let mut value = MaybeUninit::<T>::uninit();
    for index in 0..const { size_of::<T>() / unit::<T>() } {
        let at = index * const { unit::<T>() };
        // SAFETY: the caller's promise; the unit lies within `value`.
        unsafe {
            let to = value.as_mut_ptr().cast::<u8>().add(at);
            match space {
                Space::Global => load_global::<T>(true, address + at as u64, to),
                Space::Shared => load_shared::<T>(true, address as u32 + at as u32, to),
            }
        }
    }
    value
}

/// Reads global memory if `wanted`, and otherwise gives zeros. With no branch, many can be in flight.
///
/// # Safety
/// If `wanted`, as for [`read`].
#[inline]
pub unsafe fn read_if<T>(wanted: bool, address: u64) -> MaybeUninit<T> {
    let mut value = MaybeUninit::<T>::uninit();
    for index in 0..const { size_of::<T>() / unit::<T>() } {
        let at = index * const { unit::<T>() };
        // SAFETY: the caller's promise; the unit lies within `value`.
        unsafe {
            let to = value.as_mut_ptr().cast::<u8>().add(at);
            load_global_if::<T>(wanted, address.wrapping_add(at as u64), to);
        }
    }
    value
}

/// # Safety
/// `address` is aligned for `T` and writable, and no other thread is using it.
#[inline]
pub unsafe fn write<T>(space: Space, address: u64, value: T) {
    for index in 0..const { size_of::<T>() / unit::<T>() } {
        let at = index * const { unit::<T>() };
        // SAFETY: the caller's promise; the unit lies within `value`.
        unsafe {
            let from = (&raw const value).cast::<u8>().add(at);
            match space {
                Space::Global => store_global::<T>(address + at as u64, from),
                Space::Shared => store_shared::<T>(address as u32 + at as u32, from),
            }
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

/// Reads two words in one relaxed atomic access.
///
/// # Safety
/// `address` is 8-aligned global memory that others only access atomically.
#[inline]
pub unsafe fn load_relaxed(address: u64) -> [Word; 2] {
    let (low, high);
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "{{ .reg .b64 both; ld.relaxed.gpu.global.b64 both, [{}]; mov.b64 {{{}, {}}}, both; }}",
            in(reg64) address,
            out(reg32) low,
            out(reg32) high,
            options(nostack),
        );
    }
    [low, high]
}

/// Writes two words in one relaxed atomic access, which the host can observe too.
///
/// # Safety
/// As for [`load_relaxed`].
#[inline]
pub unsafe fn store_relaxed(address: u64, [low, high]: [Word; 2]) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "{{ .reg .b64 both; mov.b64 both, {{{}, {}}}; st.relaxed.sys.global.b64 [{}], both; }}",
            in(reg32) low,
            in(reg32) high,
            in(reg64) address,
            options(nostack),
        );
    }
}

/// A relaxed read-modify-write that returns the old value.
///
/// # Safety
/// As for [`load_relaxed`].
#[inline]
pub unsafe fn atomic(op: AtomicOp, address: u64, operand: u64) -> u64 {
    let old;
    macro_rules! atomic {
        ($op:literal) => {
            asm!(
                concat!("atom.relaxed.gpu.global.", $op, ".u64 {}, [{}], {};"),
                out(reg64) old,
                in(reg64) address,
                in(reg64) operand,
                options(nostack),
            )
        };
    }
    // SAFETY: the caller's promise.
    unsafe {
        match op {
            AtomicOp::Add => atomic!("add"),
            AtomicOp::Max => atomic!("max"),
        }
    }
    old
}

/// Gives the next of the numbers from 0 to `last`, after which the counter is back at 0.
///
/// # Safety
/// `address` is a `u32` in global memory that only this function accesses meanwhile.
#[inline]
pub unsafe fn take_ticket(address: u64, last: u32) -> u32 {
    let ticket;
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "atom.relaxed.gpu.global.inc.u32 {}, [{}], {};",
            out(reg32) ticket,
            in(reg64) address,
            in(reg32) last,
            options(nostack),
        );
    }
    ticket
}

/// An acquire and release fence among the threads of the device.
#[inline]
pub fn fence() {
    // SAFETY: only orders accesses.
    unsafe { asm!("fence.acq_rel.gpu;", options(nostack)) }
}

/// An acquire and release fence that includes the host.
#[inline]
pub fn fence_system() {
    // SAFETY: only orders accesses.
    unsafe { asm!("fence.acq_rel.sys;", options(nostack)) }
}

/// The shared address of room for `COUNT` values of `T`, the same for every call in a kernel.
///
/// The builder declares the array, as large as the largest request that it finds in the kernel.
#[inline]
pub fn scratch<T, const COUNT: usize>() -> u64 {
    let address: u32;
    // SAFETY: only sets its output.
    unsafe {
        asm!(
            "mov.u32 {}, warpfold_scratch; //scratch {}",
            out(reg32) address,
            const COUNT * size_of::<T>(),
            options(pure, nomem, nostack),
        );
    }
    address.into()
}

/// The shared address and the size of the memory that the launch asked for.
#[inline]
pub fn dynamic_shared() -> (u64, u32) {
    let (address, bytes): (u32, u32);
    // SAFETY: only sets its outputs.
    unsafe {
        asm!(
            "mov.u32 {}, warpfold_dynamic; mov.u32 {}, %dynamic_smem_size;",
            out(reg32) address,
            out(reg32) bytes,
            options(pure, nomem, nostack),
        );
    }
    (address.into(), bytes)
}
