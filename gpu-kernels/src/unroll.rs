//! Loops whose length is a constant of the types.
//!
//! Everything is inlined before it is optimised, so the compiler analyses and unrolls each copy of
//! each loop again. Writing the short ones out spares it most of that, and builds much faster.

use core::mem::MaybeUninit;

/// Runs the body with each index below `$count`, which is a constant.
macro_rules! unroll {
    ($index:ident < $count:expr => $body:expr) => {
        if const { $count <= 4 } {
            unroll!(@each $index, $count, $body, 0 1 2 3);
        } else {
            for $index in 0..const { $count } {
                $body;
            }
        }
    };
    (@each $index:ident, $count:expr, $body:expr, $($nth:literal)+) => {$(
        if const { $nth < $count } {
            let $index: usize = $nth;
            $body;
        }
    )+};
}

pub(crate) use unroll;

/// As [`core::array::from_fn`].
#[inline]
pub(crate) fn array_of<T: Copy, const N: usize>(item: impl Fn(usize) -> T) -> [T; N] {
    let mut array = MaybeUninit::<[T; N]>::uninit();
    // SAFETY: every item is written.
    unsafe {
        unroll!(index < N => array.as_mut_ptr().cast::<T>().add(index).write(item(index)));
        array.assume_init()
    }
}

/// A loop bound that the compiler only sees through for small values of `T`.
///
/// Unrolling a loop that combines large values gains little, and costs much code and build time.
#[inline]
pub(crate) fn rolled<T>(bound: u32) -> u32 {
    if size_of::<T>() > 16 { crate::arch::pin(bound) } else { bound }
}
