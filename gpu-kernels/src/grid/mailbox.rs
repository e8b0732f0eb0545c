//! Passing a value to another block, or to the host, without a fence.
//!
//! Each word of the value travels beside a tag in one atomic 8-byte access. A reader that finds the
//! tag on every word has the whole value, in whatever order the words arrived.

use crate::plain::{Word, Words};
use crate::report::Report;
use crate::{Plain, arch};
use core::mem::MaybeUninit;

/// The tag of a mailbox that is emptied after each use.
pub const FULL: u32 = 1;

/// A waiting thread looks for a reported fault once in this many turns.
const TURNS_PER_FAULT_CHECK: u32 = 64;

/// The size of a mailbox for `T`.
pub const fn bytes<T: Plain>() -> u64 {
    8 * Words::<T>::COUNT as u64
}

/// Assembles a value from the words that `load` reads, and says whether all had the tag.
///
/// # Safety
/// The second word of each pair is initialised.
#[inline]
pub unsafe fn open<T: Plain>(tag: u32, load: impl Fn(u64) -> [Word; 2]) -> (MaybeUninit<T>, bool) {
    let mut words = Words::new(MaybeUninit::uninit());
    let mut arrived = true;
    for index in 0..Words::<T>::COUNT {
        let [word, found] = load(8 * index as u64);
        *words.word(index) = word;
        // SAFETY: the caller's promise.
        arrived &= unsafe { found.assume_init() } == tag;
    }
    (words.value(), arrived)
}

/// # Safety
/// There is a mailbox for `T` at `address`, and no other thread posts to it.
#[inline]
pub(super) unsafe fn post<T: Plain>(address: u64, value: T, tag: u32) {
    let mut words = Words::new(MaybeUninit::new(value));
    for index in 0..Words::<T>::COUNT {
        // SAFETY: the caller's promise.
        unsafe {
            arch::store_relaxed(address + 8 * index as u64, [*words.word(index), Word::new(tag)])
        };
    }
}

/// Waits for the first `count` of `N` consecutive mailboxes, polling them together.
///
/// After a fault the sender may be gone, so then the thread ends instead.
///
/// # Safety
/// There are mailboxes for `T` there, and their senders are running or have run.
#[inline]
pub(super) unsafe fn receive<T: Plain, const N: usize>(
    address: u64,
    count: u32,
    tag: u32,
    report: Report,
) -> [MaybeUninit<T>; N] {
    let mut values = [MaybeUninit::uninit(); N];
    let mut turn = 0_u32;
    loop {
        let mut all_arrived = true;
        for (nth, value) in values.iter_mut().enumerate() {
            // Polling the last mailbox again in place of a missing one saves a branch.
            let mailbox = address + u64::from((nth as u32).min(count - 1)) * bytes::<T>();
            // SAFETY: the caller's promise; mailboxes start out zeroed.
            let (contents, arrived) =
                unsafe { open(tag, |byte| arch::load_relaxed(mailbox + byte)) };
            *value = contents;
            all_arrived &= arrived;
        }
        if all_arrived {
            return values;
        }
        turn = turn.wrapping_add(1);
        if turn.is_multiple_of(TURNS_PER_FAULT_CHECK) && report.is_raised() {
            arch::exit();
        }
        arch::spin();
    }
}

/// Zeroes `words` 8-byte words, for the next launch.
///
/// # Safety
/// No other thread of this launch uses them any more.
#[inline]
pub(super) unsafe fn clear(address: u64, words: u64) {
    for index in 0..words {
        // SAFETY: the caller's promise.
        unsafe { arch::write(arch::Space::Global, address + 8 * index, 0_u64) };
    }
}
