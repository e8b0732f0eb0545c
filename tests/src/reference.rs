//! The right answers, worked out one item at a time.

use crate::sample::Sample;
use std::cmp::Ordering;
use warpfold::ops::ItemOffsetPair;

pub const MAX: Ordering = Ordering::Greater;
pub const MIN: Ordering = Ordering::Less;

fn is_nan<T: Sample>(item: &T) -> bool {
    item.to_f64().is_nan()
}

/// The first winner among the items that are not NaN.
pub fn arg_skipping_nan<T: Sample>(items: &[T], wins: Ordering) -> Option<ItemOffsetPair<T>> {
    let numbers = items.iter().zip(0..).filter(|(item, _)| !is_nan(*item));
    let best = numbers
        .reduce(|best, next| if next.0.partial_cmp(best.0) == Some(wins) { next } else { best });
    best.map(|(&value, offset)| ItemOffsetPair { value, offset })
}

pub fn arg<T: Sample>(items: &[T], wins: Ordering) -> Option<ItemOffsetPair<T>> {
    let nan = items
        .iter()
        .position(is_nan)
        .map(|at| ItemOffsetPair { value: items[at], offset: at as u64 });
    nan.or_else(|| arg_skipping_nan(items, wins))
}

pub fn extreme_skipping_nan<T: Sample>(items: &[T], wins: Ordering) -> Option<T> {
    let order =
        |a: T, b: T| a.partial_cmp(&b).map(|order| order.then(a.to_f64().total_cmp(&b.to_f64())));
    let numbers = items.iter().copied().filter(|item| !is_nan(item));
    numbers.reduce(|best, next| if order(next, best) == Some(wins) { next } else { best })
}

pub fn extreme<T: Sample>(items: &[T], wins: Ordering) -> Option<T> {
    items.iter().copied().find(is_nan).or_else(|| extreme_skipping_nan(items, wins))
}

pub fn count<T: Copy>(items: &[T], passes: impl Fn(T) -> bool) -> u64 {
    items.iter().filter(|&&item| passes(item)).count() as u64
}

/// The sum of whole numbers.
pub fn sum<T: Sample>(items: &[T]) -> i128 {
    items.iter().map(|item| item.to_i128()).sum()
}
