//! How a kernel tells the host that something went wrong.

use crate::arch::{self, AtomicOp, Space};
use crate::plain::Word;
use core::mem::offset_of;
use core::panic::Location;

/// The room for each of a panic's two texts.
const TEXT_BYTES: usize = 120;

/// The bits of a fault that hold its index.
const INDEX_BITS: u32 = 44;

/// The bit of a fault's rank which says that its launch [is counted](Report::counted). The launch is above it.
const COUNTED: u64 = 1 << 47;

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
    /// Not 0 after a panic or a bad segment, either of which may leave scratch in disorder.
    disturbed: u64,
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
        let (message, file) = ([0; TEXT_BYTES], [0; TEXT_BYTES]);
        Self { worst: 0, disturbed: 0, flag, line: 0, message, file }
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
                let fault = match Fault::ALL[((rank >> INDEX_BITS & 6) | (rank & 1)) as usize] {
                    Fault::OutOfRange if rank & COUNTED != 0 => Fault::TooLong,
                    fault => fault,
                };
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
    /// What the launch contributes to the upper half of a rank.
    launch: u32,
}

impl Report {
    /// `launch` numbers the stream's launches since it last looked, so that the earliest fault wins.
    /// The last that fits, and all after it, rank alike.
    ///
    /// # Safety
    /// A [`Record`] and its flag stay at `record` while the launch runs.
    #[inline]
    pub unsafe fn new(record: u64, launch: u16) -> Self {
        Self { record, launch: u32::from(launch.clamp(1, u16::MAX - 1)) << 16 }
    }

    /// The same for a launch whose one segment is a counted input, so that a bad end is a bad count.
    ///
    /// Only the host looks at this, which spares every kernel the question.
    pub fn counted(self) -> Self {
        Self { launch: self.launch | (COUNTED >> 32) as u32, ..self }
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
        self.record_rank(launch << 32 | (kind & 6) << INDEX_BITS | index << 1 | kind & 1);
    }

    /// [`raise`](Self::raise) for a bad segment.
    #[inline]
    pub(crate) fn raise_disturbing(self, fault: Fault, index: u64) {
        self.disturb();
        self.raise(fault, index);
    }

    /// Reports a panic, which outranks every fault. The first thread to panic leaves its text.
    #[cfg_attr(
        not(target_arch = "nvptx64"),
        expect(dead_code, reason = "the simulator catches panics")
    )]
    pub(crate) fn panic(self, message: &str, location: Option<&Location>) {
        self.disturb();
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

    /// Whether anything was reported.
    #[inline]
    pub(crate) fn is_raised(self) -> bool {
        self.top_of(offset_of!(Record, worst)) != 0
    }

    /// Whether a thread has panicked, in which case what another waits for may never come.
    #[inline]
    pub(crate) fn has_panicked(self) -> bool {
        self.top_of(offset_of!(Record, worst)) == u32::MAX
    }

    /// Not 0 if the scratch may be in disorder. It stays so until the host has seen the fault.
    #[inline]
    pub(crate) fn disturbance(self) -> u32 {
        self.top_of(offset_of!(Record, disturbed))
    }

    #[inline]
    fn disturb(self) {
        let field = self.record + offset_of!(Record, disturbed) as u64;
        // SAFETY: the constructor's promise.
        unsafe { arch::store_relaxed(field, [Word::new(1); 2]) }
    }

    /// The upper half of a field.
    #[inline]
    fn top_of(self, field: usize) -> u32 {
        // SAFETY: the record is there, and its fields are always initialised.
        unsafe { arch::load_relaxed(self.record + field as u64)[1].assume_init() }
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
