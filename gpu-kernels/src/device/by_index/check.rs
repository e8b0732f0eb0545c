//! Checking group numbers.

use crate::error::ErrorReporter;
use crate::io::Integer;
use crate::ops::Transform;
use crate::unroll::unroll;

/// What a bad index becomes. It is above every group, and the bits that say a bucket are 0.
pub const BAD_GROUP: u32 = 1 << 31;

/// Turns an index into its group, or into `BAD_GROUP`. Reporting that here would cost a sort many registers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CheckGroup {
    pub groups: u32,
}

impl<T: Integer> Transform<T> for CheckGroup {
    type Output = u32;

    #[inline]
    fn transform(&self, index: T, _: u64) -> u32 {
        if index.to_index() < self.groups.into() { index.to_index() as u32 } else { BAD_GROUP }
    }
}

/// Reports the first bad one of some groups, whose offsets do not fall.
#[inline]
pub fn report_bad<const N: usize>(
    groups: [u32; N],
    offset: impl Fn(usize) -> u64,
    report: ErrorReporter,
) {
    let mut bits = 0;
    unroll!(nth < N => bits |= groups[nth]);
    if bits >= BAD_GROUP {
        let mut first = 0;
        unroll!(nth < N => first = if groups[N - 1 - nth] == BAD_GROUP { offset(N - 1 - nth) } else { first });
        report.raise_bad_index(first);
    }
}
