//! What the test suite is built from: devices, sample data, shapes, references and kernels.

#![allow(missing_docs, reason = "test support")]

pub mod case;
pub mod devices;
pub mod kernels;
#[cfg(all(doctest, feature = "sim"))]
mod manual;
#[cfg(all(doctest, feature = "sim"))]
mod misuse;
pub mod reference;
pub mod sample;

use std::fmt::Debug;

/// Asserts that two values print alike, which tells the zeros apart and takes all NaNs as one.
#[track_caller]
pub fn assert_same<T: Debug>(found: T, expected: T) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}
