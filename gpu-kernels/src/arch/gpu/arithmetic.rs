//! Instructions that LLVM does not pick by itself.
//!
//! Every minimum and maximum here orders `-0.0` below `0.0`. With `NAN` it is NaN if either operand
//! is; without, only if both are.

use core::arch::asm;
use half::f16;

/// Runs assembly that is a pure function from the registers `a` and `b` to `d`.
macro_rules! pure {
    ($class:ident, $a:expr, $b:expr, $($line:expr),+ $(,)?) => {{
        let d;
        // SAFETY: the assembly only computes its output.
        unsafe {
            asm!(
                $($line),+,
                d = out($class) d,
                a = in($class) $a,
                b = in($class) $b,
                options(pure, nomem, nostack),
            );
        }
        d
    }};
}

/// Expands `$body` for the instruction and NaN rule that the two constants name.
macro_rules! each_extreme {
    ($max:ident, $nan:ident, $body:ident) => {
        match ($max, $nan) {
            (true, true) => $body!("max", ".NaN", "nan"),
            (false, true) => $body!("min", ".NaN", "nan"),
            (true, false) => $body!("max", "", "none"),
            (false, false) => $body!("min", "", "none"),
        }
    };
}

/// The text of an f32 minimum or maximum in sm_75's instructions. It needs a predicate `p`.
macro_rules! old_extreme {
    ($op:literal, "nan", $d:literal, $a:literal, $b:literal) => {
        concat!(
            concat!("setp.nan.f32 p, ", $a, ", ", $b, "; "),
            old_extreme!($op, "none", $d, $a, $b),
            concat!("@p mov.b32 ", $d, ", 0x7fffffff; "),
        )
    };
    ($op:literal, "none", $d:literal, $a:literal, $b:literal) => {
        concat!($op, ".f32 ", $d, ", ", $a, ", ", $b, "; ")
    };
}

#[inline]
pub fn extreme_f32<const MAX: bool, const NAN: bool>(a: f32, b: f32) -> f32 {
    macro_rules! body {
        ($op:literal, $suffix:literal, $nan:tt) => {
            pure!(
                reg32,
                a,
                b,
                concat!(
                    "{{ .reg .pred p; ",
                    old_extreme!($op, $nan, "{d}", "{a}", "{b}"),
                    "}} //sm_80-"
                ),
                concat!("//sm_80+ ", $op, $suffix, ".f32 {d}, {a}, {b};"),
            )
        };
    }
    each_extreme!(MAX, NAN, body)
}

#[inline]
pub fn extreme_f64<const MAX: bool, const NAN: bool>(a: f64, b: f64) -> f64 {
    let number = match MAX {
        true => pure!(reg64, a, b, "max.f64 {d}, {a}, {b};"),
        false => pure!(reg64, a, b, "min.f64 {d}, {a}, {b};"),
    };
    if NAN && (a.is_nan() | b.is_nan()) { f64::NAN } else { number }
}

/// Works on both halves of a word.
#[inline]
pub fn extreme_f16x2<const MAX: bool, const NAN: bool>(a: u32, b: u32) -> u32 {
    macro_rules! body {
        ($op:literal, $suffix:literal, $nan:tt) => {
            pure!(
                reg32,
                a,
                b,
                concat!(
                    "{{ .reg .pred p; .reg .b16 h<4>; .reg .f32 f<4>; ",
                    "mov.b32 {{h0, h1}}, {a}; mov.b32 {{h2, h3}}, {b}; ",
                    "cvt.f32.f16 f0, h0; cvt.f32.f16 f1, h1; cvt.f32.f16 f2, h2; cvt.f32.f16 f3, h3; ",
                    old_extreme!($op, $nan, "f0", "f0", "f2"),
                    old_extreme!($op, $nan, "f1", "f1", "f3"),
                    "cvt.rn.f16.f32 h0, f0; cvt.rn.f16.f32 h1, f1; mov.b32 {d}, {{h0, h1}}; }} //sm_80-",
                ),
                concat!("//sm_80+ ", $op, $suffix, ".f16x2 {d}, {a}, {b};"),
            )
        };
    }
    each_extreme!(MAX, NAN, body)
}

/// Works on both halves of a word.
#[inline]
pub fn extreme_bf16x2<const MAX: bool, const NAN: bool>(a: u32, b: u32) -> u32 {
    macro_rules! body {
        ($op:literal, $suffix:literal, $nan:tt) => {
            pure!(
                reg32,
                a,
                b,
                concat!(
                    "{{ .reg .pred p; .reg .b32 f<4>; ",
                    "shl.b32 f0, {a}, 16; and.b32 f1, {a}, 0xffff0000; ",
                    "shl.b32 f2, {b}, 16; and.b32 f3, {b}, 0xffff0000; ",
                    old_extreme!($op, $nan, "f0", "f0", "f2"),
                    old_extreme!($op, $nan, "f1", "f1", "f3"),
                    "prmt.b32 {d}, f0, f1, 0x7632; }} //sm_80-",
                ),
                concat!("//sm_80+ ", $op, $suffix, ".bf16x2 {d}, {a}, {b};"),
            )
        };
    }
    each_extreme!(MAX, NAN, body)
}

/// Works on both halves of a word, as 16-bit integers.
#[inline]
pub fn extreme_i16x2<const MAX: bool, const SIGNED: bool>(a: u32, b: u32) -> u32 {
    macro_rules! body {
        ($op:literal) => {
            pure!(
                reg32,
                a,
                b,
                concat!(
                    "{{ .reg .b32 low, other, high; shl.b32 low, {a}, 16; shl.b32 other, {b}, 16; ",
                    concat!($op, "32 low, low, other; ", $op, "32 high, {a}, {b}; "),
                    "prmt.b32 {d}, low, high, 0x7632; }} //sm_90-",
                ),
                concat!("//sm_90+ ", $op, "16x2 {d}, {a}, {b};"),
            )
        };
    }
    match (MAX, SIGNED) {
        (true, true) => body!("max.s"),
        (true, false) => body!("max.u"),
        (false, true) => body!("min.s"),
        (false, false) => body!("min.u"),
    }
}

/// Adds the four bytes of `word` to `total`.
#[inline]
pub fn add_bytes<const SIGNED: bool>(total: u32, word: u32) -> u32 {
    match SIGNED {
        true => pure!(reg32, word, total, "dp4a.s32.s32 {d}, {a}, 0x01010101, {b};"),
        false => pure!(reg32, word, total, "dp4a.u32.u32 {d}, {a}, 0x01010101, {b};"),
    }
}

/// Adds the two halves of `word` to `total`.
#[inline]
pub fn add_halves<const SIGNED: bool>(total: u32, word: u32) -> u32 {
    match SIGNED {
        true => pure!(reg32, word, total, "dp2a.lo.s32.s32 {d}, {a}, 0x0101, {b};"),
        false => pure!(reg32, word, total, "dp2a.lo.u32.u32 {d}, {a}, 0x0101, {b};"),
    }
}

#[inline]
pub fn f16_to_f32(value: f16) -> f32 {
    let wide;
    // SAFETY: only computes its output.
    unsafe {
        asm!(
            "cvt.f32.f16 {}, {};",
            out(reg32) wide,
            in(reg16) value.to_bits(),
            options(pure, nomem, nostack),
        );
    }
    wide
}

#[inline]
pub fn f32_to_f16(value: f32) -> f16 {
    let bits;
    // SAFETY: only computes its output.
    unsafe {
        asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) value, options(pure, nomem, nostack));
    }
    f16::from_bits(bits)
}

/// The four bytes that start `bytes` bytes into the pair `low`, `high`.
#[inline]
pub fn funnel(low: crate::plain::Word, high: crate::plain::Word, bytes: u32) -> crate::plain::Word {
    let word;
    // SAFETY: only computes its output.
    unsafe {
        asm!(
            "shf.r.wrap.b32 {}, {}, {}, {};",
            out(reg32) word,
            in(reg32) low,
            in(reg32) high,
            in(reg32) bytes * 8,
            options(pure, nomem, nostack),
        );
    }
    word
}

/// Makes the compiler compute a value here, instead of keeping all its inputs until it is used.
#[inline]
pub fn pin(mut value: u32) -> u32 {
    // SAFETY: does nothing.
    unsafe { asm!("/*{}*/", inout(reg32) value, options(nomem, nostack)) };
    value
}

/// [`pin`] for a small source or sink. Then each item's address is one addition to it.
#[inline]
pub fn pin_position<T: Copy>(value: T) -> T {
    use crate::plain::Words;
    if const { size_of::<T>() > 48 } {
        return value;
    }
    let mut words = Words::new(core::mem::MaybeUninit::new(value));
    // SAFETY: the assembly does nothing, and those words exist.
    unsafe {
        for index in 0..Words::<T>::COUNT {
            asm!("/*{}*/", inout(reg32) * words.word(index), options(pure, nomem, nostack));
        }
        words.value().assume_init()
    }
}

/// Keeps ptxas from unrolling the `loop` that it is the first statement of.
#[inline]
pub fn keep_rolled() {
    // SAFETY: does nothing.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) };
}
