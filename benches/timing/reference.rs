//! What every timed reduction should give, worked out on the host in `f64`.

use rayon::prelude::*;

/// The base of the timed rolling hash.
pub const BASE: u32 = 0x0100_0193;

/// Longer lines are shared among threads.
const PIECE: usize = 1 << 16;

/// A value and its offset, which is infinite if there is none.
pub type Found = (f64, f64);

#[derive(Clone, Copy)]
pub struct Summary {
    pub len: f64,
    pub sum: f64,
    pub squares: f64,
    pub min: Found,
    pub max: Found,
    /// How many items are the wanted value.
    pub matches: f64,
    /// The hash, and the base to the power of the length.
    pub hash: (u32, u32),
}

impl Summary {
    const EMPTY: Self = Self {
        len: 0.0,
        sum: 0.0,
        squares: 0.0,
        min: (f64::INFINITY, f64::INFINITY),
        max: (f64::NEG_INFINITY, f64::INFINITY),
        matches: 0.0,
        hash: (0, 1),
    };

    pub fn of(len: usize, wanted: f64, item: impl Fn(usize) -> f64 + Sync) -> Self {
        let one = |at: usize| {
            let (x, at) = (item(at), at as f64);
            Self {
                len: 1.0,
                sum: x,
                squares: x * x,
                min: (x, at),
                max: (x, at),
                matches: f64::from(x == wanted),
                hash: (x as u32, BASE),
            }
        };
        let piece = |nth: usize| {
            (nth * PIECE..len.min((nth + 1) * PIECE)).map(one).fold(Self::EMPTY, Self::then)
        };
        if len <= PIECE {
            piece(0)
        } else {
            (0..len.div_ceil(PIECE)).into_par_iter().map(piece).reduce(|| Self::EMPTY, Self::then)
        }
    }

    fn then(self, next: Self) -> Self {
        let first = |a: Found, b: Found, b_wins: bool| {
            if b_wins || (b.0.is_nan() && !a.0.is_nan()) { b } else { a }
        };
        Self {
            len: self.len + next.len,
            sum: self.sum + next.sum,
            squares: self.squares + next.squares,
            min: first(self.min, next.min, next.min.0 < self.min.0),
            max: first(self.max, next.max, next.max.0 > self.max.0),
            matches: self.matches + next.matches,
            hash: (
                self.hash.0.wrapping_mul(next.hash.1).wrapping_add(next.hash.0),
                self.hash.1.wrapping_mul(next.hash.1),
            ),
        }
    }

    /// Whether `sum` is this line's, within what `f32` rounding explains.
    pub fn has_sum(&self, sum: f64) -> bool {
        same(sum, self.sum)
            || (sum - self.sum).abs() <= 1e-5 * (self.sum.abs() + self.squares.sqrt())
    }
}

pub fn same(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}
