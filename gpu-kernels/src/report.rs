//! How a kernel tells the host that something went wrong.

use crate::arch::{self, AtomicOp, Space};
use crate::plain::Word;
use core::mem::offset_of;
use core::panic::Location;

/// The room for each of a panic's two texts.
const TEXT_BYTES: usize = 120;

/// The bits of a fault that hold its index.
const INDEX_BITS: u32 = 44;

/// What a kernel can find wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// A segment ends before it begins.
    Backwards,
    /// A segment's begin or end is negative or past the input.
    OutOfRange,
    /// A length in device memory is larger than its input.
    TooLong,
    /// There are more results than the output holds. The index is how many.
    OutputTooSmall,
    /// A result has no items, and the reduction no identity.
    Empty,
    /// A result does not fit its type.
    Overflow,
}

impl Fault {
    const ALL: [Self; 6] = [
        Self::Backwards,
        Self::OutOfRange,
        Self::TooLong,
        Self::OutputTooSmall,
        Self::Empty,
        Self::Overflow,
    ];
}

/// The device memory that collects the faults of one stream.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Record {
    /// The complement of the most urgent fault's rank, or 0.
    worst: u64,
    /// The address of a word in host memory, which is set on any fault, or 0.
    flag: u64,
    line: u32,
    message: [u8; TEXT_BYTES],
    file: [u8; TEXT_BYTES],
}

/// What a [`Record`] says.
pub enum Finding<'a> {
    /// A fault, and the index of the result it concerns.
    Fault(Fault, u64),
    /// A panic. The message is empty if it needed formatting.
    Panic { message: &'a [u8], file: &'a [u8], line: u32 },
}

impl Record {
    /// A record of no faults.
    pub fn new(flag: u64) -> Self {
        Self { worst: 0, flag, line: 0, message: [0; TEXT_BYTES], file: [0; TEXT_BYTES] }
    }

    /// The most urgent finding.
    pub fn finding(&self) -> Option<Finding<'_>> {
        fn text(bytes: &[u8]) -> &[u8] {
            bytes.split(|&byte| byte == 0).next().unwrap_or_default()
        }
        match !self.worst {
            u64::MAX => None,
            0 => Some(Finding::Panic {
                message: text(&self.message),
                file: text(&self.file),
                line: self.line,
            }),
            rank => {
                let fault = Fault::ALL[((rank >> INDEX_BITS & 6) | (rank & 1)) as usize];
                Some(Finding::Fault(fault, rank >> 1 & ((1 << INDEX_BITS) - 1)))
            }
        }
    }
}

/// A launch's way to its stream's [`Record`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Report {
    record: u64,
    launch: u16,
}

impl Report {
    /// `launch` numbers the stream's launches since it last looked, so that the earliest fault wins.
    ///
    /// # Safety
    /// A [`Record`] and its flag stay at `record` while the launch runs.
    #[inline]
    pub unsafe fn new(record: u64, launch: u16) -> Self {
        Self { record, launch: launch.clamp(1, u16::MAX - 1) }
    }

    /// The record's address.
    #[inline]
    pub fn address(self) -> u64 {
        self.record
    }

    /// Reports a fault. The earliest launch wins, then the kind that causes others, then the least index.
    #[inline]
    pub(crate) fn raise(self, fault: Fault, index: u64) {
        // Kinds go in pairs that rank alike, so the lowest bit of the kind goes below the index.
        let launch = u64::from(self.launch);
        let kind = fault as u64;
        let index = index.min((1 << INDEX_BITS) - 1);
        self.record_rank(launch << 48 | (kind & 6) << INDEX_BITS | index << 1 | kind & 1);
    }

    /// Reports a panic, which outranks every fault. The first thread to panic leaves its text.
    #[cfg_attr(
        not(target_arch = "nvptx64"),
        expect(dead_code, reason = "the simulator catches panics")
    )]
    pub(crate) fn panic(self, message: &str, location: Option<&Location>) {
        if self.record_rank(0) == 0 {
            return;
        }
        let (file, line) = location.map_or(("", 0), |at| (at.file(), at.line()));
        let file = file.bytes().skip(file.len().saturating_sub(TEXT_BYTES));
        // SAFETY: only this thread writes these fields, and the texts are cut to fit.
        unsafe {
            arch::write(Space::Global, self.record + offset_of!(Record, line) as u64, line);
            for (at, byte) in (offset_of!(Record, file)..).zip(file) {
                arch::write(Space::Global, self.record + at as u64, byte);
            }
            for (at, byte) in (offset_of!(Record, message)..).zip(message.bytes().take(TEXT_BYTES))
            {
                arch::write(Space::Global, self.record + at as u64, byte);
            }
        }
    }

    /// Whether anything was reported, in which case what a thread waits for may never come.
    #[inline]
    pub(crate) fn is_raised(self) -> bool {
        // SAFETY: the record is there, and this field is always initialised.
        unsafe { arch::load_relaxed(self.record)[1].assume_init() != 0 }
    }

    /// Gives the most urgent rank before this one. The host sees the flag before any later write.
    #[inline]
    fn record_rank(self, rank: u64) -> u64 {
        // SAFETY: the constructor's promise.
        unsafe {
            let before = !arch::atomic(AtomicOp::Max, self.record, !rank);
            if rank <= before {
                let flag =
                    arch::read::<u64>(Space::Global, self.record + offset_of!(Record, flag) as u64);
                if flag.assume_init() != 0 {
                    arch::store_relaxed(flag.assume_init(), [Word::new(1), Word::new(0)]);
                    arch::fence_system();
                }
            }
            before
        }
    }
}
