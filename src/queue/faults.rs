//! Hearing from kernels: the faults they report, and the results they post to the host.

use super::Allocation;
use crate::backend::{Backend, PAGE_BYTES, RawStream};
use crate::error::invalid;
use crate::{Error, MAX_VALUE_BYTES, Plain, Result, SegmentFault};
use parking_lot::Mutex;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, Weak};
use warpfold_kernels::grid::mailbox;
use warpfold_kernels::report::{Fault, Finding, Record};

/// The flag starts the page, and the mailbox follows it.
const MAILBOX_OFFSET: u64 = 64;

const _: () =
    assert!(MAILBOX_OFFSET + mailbox::bytes::<[u8; MAX_VALUE_BYTES]>() <= PAGE_BYTES as u64);

/// One stream's fault record on the device, and its page of host memory that kernels write.
pub struct Faults {
    pub record: Arc<Allocation>,
    page: u64,
    /// The scratch that a launch which ended early may have left in disorder.
    scratch: Mutex<Vec<Weak<Allocation>>>,
}

fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Faults {
    /// `stream` is idle and is not being captured.
    pub fn new(backend: &Arc<dyn Backend>, stream: RawStream) -> Result<Self> {
        let record = Allocation::new(backend, size_of::<Record>(), false)?;
        let faults = Self { record, page: backend.take_page()?, scratch: Mutex::default() };
        faults.exchange_record(stream)?;
        Ok(faults)
    }

    pub fn zero_on_recovery(&self, scratch: &Arc<Allocation>) {
        let mut all = self.scratch.lock();
        all.retain(|old| old.strong_count() > 0);
        all.push(Arc::downgrade(scratch));
    }

    pub fn is_raised(&self) -> bool {
        fence(Ordering::Acquire);
        // SAFETY: the page is ours, and the device only writes whole words.
        unsafe { pointer::<u64>(self.page).read_volatile() != 0 }
    }

    /// The address to which a kernel posts a result for [`take`](Self::take).
    pub fn mailbox(&self) -> u64 {
        self.page + MAILBOX_OFFSET
    }

    /// Empties the mailbox, if a whole value has arrived.
    ///
    /// # Safety
    /// Only a `T` is being posted.
    pub unsafe fn take<T: Plain>(&self) -> Option<T> {
        // SAFETY: the caller's promise. Each pair of words is read in one access, as it was written.
        unsafe {
            let read =
                |index| pointer::<MaybeUninit<u64>>(self.mailbox()).add(index).read_volatile();
            let load = |index: usize| std::mem::transmute([read(index), read(index + 1)]);
            let (value, true) = mailbox::open::<T>(mailbox::FULL, load) else { return None };
            pointer::<u8>(self.mailbox()).write_bytes(0, mailbox::bytes::<T>() as usize);
            Some(value.assume_init())
        }
    }

    /// Puts everything back in order after a fault, and gives the fault. `stream` is idle.
    pub fn recover(&self, stream: RawStream) -> Result<()> {
        let backend = &self.record.backend;
        for scratch in self.scratch.lock().iter().filter_map(Weak::upgrade) {
            // SAFETY: only this stream uses it, and the exchange below waits.
            unsafe { backend.zero(scratch.address, scratch.bytes, stream) }?;
        }
        let record = self.exchange_record(stream)?;
        // SAFETY: no kernel is running, and the record was initialised by `new`.
        let record = unsafe {
            pointer::<u8>(self.page).write_bytes(0, PAGE_BYTES);
            record.assume_init()
        };
        record.finding().map_or(Ok(()), |finding| Err(explain(finding)))
    }

    /// Reads the record, and writes a clean one.
    fn exchange_record(&self, stream: RawStream) -> Result<MaybeUninit<Record>> {
        let Allocation { backend, address, bytes, .. } = &*self.record;
        let (mut old, clean) = (MaybeUninit::<Record>::uninit(), Record::new(self.page));
        // SAFETY: both values outlive the wait.
        let queued = unsafe {
            let read =
                backend.copy(old.as_mut_ptr().expose_provenance() as u64, *address, *bytes, stream);
            read.and_then(|()| {
                backend.copy(
                    *address,
                    (&raw const clean).expose_provenance() as u64,
                    *bytes,
                    stream,
                )
            })
        };
        backend.synchronize(stream).and(queued).map(|()| old)
    }
}

impl Drop for Faults {
    fn drop(&mut self) {
        // A kernel still in flight may set the flag for the page's next owner, who then finds no fault.
        self.record.backend.return_page(self.page);
    }
}

fn explain(finding: Finding) -> Error {
    match finding {
        Finding::Fault(fault, index) => match fault {
            Fault::Backwards => Error::BadSegment { index, fault: SegmentFault::Backwards },
            Fault::OutOfRange => Error::BadSegment { index, fault: SegmentFault::OutOfRange },
            Fault::TooLong => invalid("count", "it is more than the input's length"),
            Fault::OutputTooSmall => Error::OutputTooSmall { needed: index },
            Fault::Empty => Error::Empty { index },
            Fault::Overflow => Error::Overflow { index },
        },
        Finding::Panic { message, file, line } => {
            let (message, file) = (String::from_utf8_lossy(message), String::from_utf8_lossy(file));
            let message = if message.is_empty() {
                "a formatted message, which the simulator can show"
            } else {
                &message
            };
            Error::Panic(format!("{message}, at {file}:{line}"))
        }
    }
}
