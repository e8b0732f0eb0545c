//! Checking group numbers.

use crate::error::ErrorReporter;
use crate::io::Integer;
use crate::ops::Transform;
use crate::unroll::{array_of, unroll};

/// Turns an index into its group. A bad one is reported, and counts as 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CheckGroup {
    pub groups: u32,
    pub report: ErrorReporter,
}

impl CheckGroup {
    /// The groups of some indices, whose offsets do not fall.
    #[inline]
    pub(super) fn all<T: Integer, const N: usize>(
        &self,
        indices: [T; N],
        offset: impl Fn(usize) -> u64,
    ) -> [u32; N] {
        let is_good = |nth: usize| indices[nth].to_index() < self.groups.into();
        let mut all_are_good = true;
        unroll!(nth < N => all_are_good &= is_good(nth));
        if !all_are_good {
            let mut first = 0;
            unroll!(nth < N => first = if is_good(N - 1 - nth) { first } else { offset(N - 1 - nth) });
            self.report.raise_bad_index(first);
        }
        array_of(|nth| if is_good(nth) { indices[nth].to_index() as u32 } else { 0 })
    }
}

impl<T: Integer> Transform<T> for CheckGroup {
    type Output = u32;

    #[inline]
    fn transform(&self, index: T, offset: u64) -> u32 {
        self.all([index], |_| offset)[0]
    }
}
