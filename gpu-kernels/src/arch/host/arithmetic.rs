//! The GPU's arithmetic in plain Rust, so that functors also work in ordinary host code.

use crate::arch::{AtomicOp, Space};
use crate::plain::Word;
use half::{bf16, f16};
use num_traits::Float;

fn extreme<F: Float>(max: bool, nan: bool, a: F, b: F) -> F {
    match (a.is_nan(), b.is_nan()) {
        (false, false) if a == b && a.is_sign_positive() == max => a,
        (false, false) if a != b && (a > b) == max => a,
        (false, false) => b,
        (true, false) if !nan => b,
        (false, true) if !nan => a,
        _ => F::nan(),
    }
}

fn both_halves(a: u32, b: u32, op: impl Fn(u16, u16) -> u16) -> u32 {
    u32::from(op(a as u16, b as u16)) | u32::from(op((a >> 16) as u16, (b >> 16) as u16)) << 16
}

pub fn extreme_f32<const MAX: bool, const NAN: bool>(a: f32, b: f32) -> f32 {
    extreme(MAX, NAN, a, b)
}

pub fn extreme_f64<const MAX: bool, const NAN: bool>(a: f64, b: f64) -> f64 {
    extreme(MAX, NAN, a, b)
}

pub fn extreme_f16x2<const MAX: bool, const NAN: bool>(a: u32, b: u32) -> u32 {
    both_halves(a, b, |a, b| extreme(MAX, NAN, f16::from_bits(a), f16::from_bits(b)).to_bits())
}

pub fn extreme_bf16x2<const MAX: bool, const NAN: bool>(a: u32, b: u32) -> u32 {
    both_halves(a, b, |a, b| extreme(MAX, NAN, bf16::from_bits(a), bf16::from_bits(b)).to_bits())
}

pub fn extreme_i16x2<const MAX: bool, const SIGNED: bool>(a: u32, b: u32) -> u32 {
    let sign = u16::from(SIGNED) << 15;
    both_halves(a, b, |a, b| if (a ^ sign > b ^ sign) == MAX { a } else { b })
}

pub fn add_bytes<const SIGNED: bool>(total: u32, word: u32) -> u32 {
    let widen = |byte: u8| if SIGNED { byte as i8 as u32 } else { byte.into() };
    word.to_le_bytes().into_iter().map(widen).fold(total, u32::wrapping_add)
}

pub fn add_halves<const SIGNED: bool>(total: u32, word: u32) -> u32 {
    let widen = |half: u16| if SIGNED { half as i16 as u32 } else { half.into() };
    total.wrapping_add(widen(word as u16)).wrapping_add(widen((word >> 16) as u16))
}

pub fn f16_to_f32(value: f16) -> f32 {
    value.to_f32()
}

pub fn f32_to_f16(value: f32) -> f16 {
    f16::from_f32(value)
}

pub fn funnel(low: Word, high: Word, bytes: u32) -> Word {
    // SAFETY: four bytes from at most three bytes in lie within the pair.
    unsafe { [low, high].as_ptr().byte_add(bytes as usize % 4).read_unaligned() }
}

pub fn pin(value: u32) -> u32 {
    value
}

#[inline]
pub fn pin_position<T>(value: T) -> T {
    value
}

pub(super) fn atomic_result_64(op: AtomicOp, old: u64, new: u64) -> u64 {
    match op {
        AtomicOp::Add => old.wrapping_add(new),
        AtomicOp::AddFloat => (f64::from_bits(old) + f64::from_bits(new)).to_bits(),
        AtomicOp::Or => old | new,
        AtomicOp::Min => old.min(new),
        AtomicOp::Max => old.max(new),
        AtomicOp::MinSigned => (old as i64).min(new as i64) as u64,
        AtomicOp::MaxSigned => (old as i64).max(new as i64) as u64,
        AtomicOp::CompareAndSwap(expected) if expected != old => old,
        AtomicOp::Exchange | AtomicOp::CompareAndSwap(_) => new,
    }
}

/// In global memory, the addition of `f32` flushes subnormal operands and results to zero.
pub(super) fn atomic_result_32(space: Space, op: AtomicOp, old: u32, new: u32) -> u32 {
    let flush = |x: f32| if space == Space::Global && x.is_subnormal() { 0.0 * x } else { x };
    // Extending by the sign keeps both the signed and the unsigned order.
    let widen = |bits: u32| bits as i32 as u64;
    match op {
        AtomicOp::AddFloat => {
            flush(flush(f32::from_bits(old)) + flush(f32::from_bits(new))).to_bits()
        }
        AtomicOp::CompareAndSwap(expected) if expected as u32 != old => old,
        AtomicOp::CompareAndSwap(_) => new,
        _ => atomic_result_64(op, widen(old), widen(new)) as u32,
    }
}

#[inline]
pub fn keep_rolled() {}
