//! Passing a value to another block, or to the host, without a fence.
//!
//! Each word of the value travels beside a tag in one atomic 8-byte access. A reader that finds the
//! tag on every word has the whole value, in whatever order the words arrived.

use crate::plain::{Word, Words};
use crate::report::Report;
use crate::{Plain, arch};
use core::marker::PhantomData;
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
pub unsafe fn open<T: Plain>(
    tag: u32,
    load: impl Fn(usize) -> [Word; 2],
) -> (MaybeUninit<T>, bool) {
    let mut words = Words::new(MaybeUninit::uninit());
    let mut arrived = true;
    for index in 0..Words::<T>::COUNT {
        let [word, found] = load(index);
        *words.word(index) = word;
        // SAFETY: the caller's promise.
        arrived &= unsafe { found.assume_init() } == tag;
    }
    (words.value(), arrived)
}

/// Room for a `T` and its tags.
#[derive(Clone, Copy)]
pub(crate) struct Mailbox<T> {
    address: u64,
    /// The bytes from one word to the next.
    stride: u32,
    value: PhantomData<T>,
}

impl<T: Plain> Mailbox<T> {
    #[inline]
    pub fn new(address: u64, stride: u32) -> Self {
        Self { address, stride, value: PhantomData }
    }

    #[inline]
    fn word(self, index: usize) -> u64 {
        self.address + index as u64 * u64::from(self.stride)
    }

    /// # Safety
    /// The mailbox exists, and no other thread posts to it.
    #[inline]
    pub unsafe fn post(self, value: T, tag: u32) {
        let mut words = Words::new(MaybeUninit::new(value));
        for index in 0..Words::<T>::COUNT {
            // SAFETY: the caller's promise.
            unsafe { arch::store_relaxed(self.word(index), [*words.word(index), Word::new(tag)]) };
        }
    }

    /// # Safety
    /// The mailbox exists, and no other thread of this launch uses it any more.
    #[inline]
    pub unsafe fn clear(self) {
        for index in 0..Words::<T>::COUNT {
            // SAFETY: the caller's promise.
            unsafe { arch::write(arch::Space::Global, self.word(index), 0_u64) };
        }
    }
}

/// Waits for some mailboxes, polling them together.
///
/// After a fault a sender may be gone, so then the thread ends instead.
///
/// # Safety
/// They exist, started out zeroed, and their senders are running or have run.
#[inline]
pub(crate) unsafe fn receive<T: Plain, const N: usize>(
    mailboxes: &[Mailbox<T>; N],
    tag: u32,
    report: Report,
) -> [T; N] {
    let mut turn = 0_u32;
    loop {
        // SAFETY: the caller's promise.
        let found = mailboxes.map(|mailbox| unsafe {
            open::<T>(tag, |index| arch::load_relaxed(mailbox.word(index)))
        });
        if (0..N).fold(true, |all, nth| all & found[nth].1) {
            // SAFETY: all their words have arrived.
            return core::array::from_fn(|nth| unsafe { found[nth].0.assume_init() });
        }
        turn = turn.wrapping_add(1);
        if turn.is_multiple_of(TURNS_PER_FAULT_CHECK) && report.is_raised() {
            arch::exit();
        }
        arch::spin();
    }
}
