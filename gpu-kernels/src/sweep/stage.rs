//! What an operation tells the engine.

use super::strip::Strip;
use crate::Plain;
use crate::report::Report;
use crate::thread::Arrays;

/// What a sweep scans, and what it writes.
///
/// Each lane first summarises its strip. Once it knows what came before that, it emits the results.
pub trait Stage: Plain {
    /// What is read.
    type Source: Arrays;
    /// What may be written to the first output for an item.
    type First: Plain;
    /// The same for the second output, or `()`.
    type Second: Plain;
    /// The summary of a strip or more.
    type Carry: Plain;

    /// The fingerprint of the types that it reads and writes.
    const LAYOUT: u64;
    /// Whether it compares each item with the one before.
    const LOOKS_BEHIND: bool = false;

    fn source(&self) -> Self::Source;

    /// A bit for each item of the strip that has a result of its own, where only some do.
    #[inline]
    fn marks(&self, _strip: &Strip<Self>) -> u32 {
        0
    }

    /// The summary of a strip that has items.
    fn summarise(&self, strip: &Strip<Self>, marks: u32) -> Self::Carry;

    fn combine(&self, a: Self::Carry, b: Self::Carry) -> Self::Carry;

    /// # Safety
    /// All lanes call it. In those with items, `before` precedes the strip.
    unsafe fn emit(
        &self,
        strip: &Strip<Self>,
        marks: u32,
        before: Option<Self::Carry>,
        report: Report,
    );

    /// # Safety
    /// One thread calls it, with the summary of all `len` items.
    unsafe fn finish(&self, len: u64, total: Option<Self::Carry>, report: Report);
}
