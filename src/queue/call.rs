//! One operation being queued: what a launch plan works with.

use super::faults::Faults;
use super::graph::Captured;
use super::scratch::Scratch;
use super::{Access, Allocation, Region, Timeline};
use crate::backend::{Info, Launch};
use crate::error::{invalid, require};
use crate::input::Origin;
use crate::kernel::Kernel;
use crate::{Grid, Result};
use std::sync::Arc;
use warpfold_kernels::instance::{Arguments, Image};
use warpfold_kernels::report::{Record, Report};

/// What a stream remembers between operations.
pub struct State {
    pub faults: Arc<Faults>,
    pub scratch: Scratch,
    /// The launches since the stream was last seen idle.
    pub launches: u16,
    /// Set when a launch failed, perhaps half way.
    pub needs_recovery: bool,
    /// The latest capture that this stream took part in.
    pub capture: Option<(u64, std::sync::Weak<Captured>)>,
}

/// A stream, locked for one operation whose arguments live for `'a`.
pub struct Call<'s, 'a> {
    pub(super) timeline: &'s Arc<Timeline>,
    pub(super) state: &'s mut State,
    /// Set if the work goes into a graph instead of running.
    pub(super) captured: Option<Arc<Captured>>,
    /// What to do once the work is queued, for other libraries to learn of it.
    pub(super) afterwards: Vec<Box<dyn FnOnce() -> Result<()> + 'a>>,
}

impl<'a> Call<'_, 'a> {
    pub(crate) fn info(&self) -> &Info {
        self.timeline.backend.info()
    }

    /// How many of a kernel's largest blocks fit on the card at once.
    pub(crate) fn wave(&self, image: Image) -> Result<usize> {
        Ok((self.timeline.backend.resident_blocks(image)? * self.info().multiprocessors) as usize)
    }

    /// Declares an argument's memory, after checking that this device can use it.
    pub(crate) fn uses(
        &mut self,
        origin: Origin<'a>,
        access: Access,
        argument: &'static str,
    ) -> Result<()> {
        let backend = &self.timeline.backend;
        let (address, bytes) = match origin {
            Origin::Nothing => return Ok(()),
            Origin::Buffer(allocation) => {
                let (owner, own) = (allocation.backend.info(), backend.info());
                require!(
                    owner.identity == own.identity,
                    argument,
                    "it belongs to another device: {}",
                    owner.name
                );
                return self.acquire(allocation, access, argument);
            }
            Origin::Raw { address, bytes } => (address, bytes),
            #[cfg(feature = "cuda")]
            Origin::Lent { address, bytes, .. } => {
                let by_us = self.captured.as_ref().is_some_and(|captured| captured.by_warpfold);
                require!(
                    !by_us,
                    argument,
                    "a graph cannot keep another library's memory alive; use a raw view"
                );
                (address, bytes)
            }
        };
        if bytes > 0 {
            backend
                .check_foreign(address, bytes)
                .map_err(|cause| invalid(argument, format_args!("it {cause}")))?;
        }
        #[cfg(feature = "cuda")]
        if let Origin::Lent { lender: Some(lender), .. } = origin {
            let (home, guard) = lender.lend();
            let (backend, own) = (backend.clone(), self.timeline.raw);
            let order =
                move |first, then| if first == then { Ok(()) } else { backend.order(first, then) };
            order(home, own)?;
            self.afterwards.push(Box::new(move || order(own, home).map(|()| drop(guard))));
        }
        Ok(())
    }

    /// Runs `action` once the work is queued.
    pub(crate) fn afterwards(&mut self, action: impl FnOnce() -> Result<()> + 'a) {
        self.afterwards.push(Box::new(action));
    }

    pub(super) fn finish(self) -> Result<()> {
        self.afterwards.into_iter().try_for_each(|action| action())
    }

    pub(super) fn acquire(
        &self,
        allocation: &Arc<Allocation>,
        access: Access,
        argument: &'static str,
    ) -> Result<()> {
        match &self.captured {
            Some(captured) => {
                captured.hold(allocation, access);
                Ok(())
            }
            None => allocation.acquire(self.timeline, access, argument),
        }
    }

    /// The address of `bytes` bytes of scratch. A graph has its own, since it may run at any time.
    pub(crate) fn scratch(&mut self, region: Region, bytes: u64) -> Result<u64> {
        if bytes == 0 {
            return Ok(0);
        }
        let allocation = match &self.captured {
            Some(captured) => {
                captured.scratch.lock().reserve(region, bytes as usize, &self.state.faults)
            }
            None => self.state.scratch.reserve(region, bytes as usize, &self.state.faults),
        }?;
        self.acquire(&allocation, Access::Write, "stream")?;
        Ok(allocation.address)
    }

    /// Where the next launch reports its faults.
    pub(crate) fn report(&self) -> Report {
        // SAFETY: `launch` keeps the record alive, and the page lasts as long as the device.
        unsafe {
            Report::new(self.state.faults.record.address, self.state.launches.saturating_add(1))
        }
    }

    /// # Safety
    /// `image` is `K`'s, the kernel's own conditions hold, and its memory has been declared.
    pub(crate) unsafe fn launch<K: Kernel>(
        &mut self,
        image: Image,
        kernel: K,
        grid: Grid,
    ) -> Result<()> {
        #[cfg(feature = "sim")]
        unsafe fn entry<K: Kernel>(arguments: *const u8) {
            // SAFETY: they are a copy of the bytes below.
            let kernel = unsafe { arguments.cast::<Arguments<K>>().read_unaligned() }.kernel;
            kernel.warm_up();
            kernel.run();
        }
        let _ = image;
        let arguments = Arguments { report: self.report(), kernel };
        let launch = Launch {
            #[cfg(feature = "cuda")]
            image,
            #[cfg(feature = "sim")]
            entry: entry::<K>,
            // SAFETY: any bytes may be seen as `MaybeUninit`.
            arguments: unsafe {
                std::slice::from_raw_parts((&raw const arguments).cast(), size_of_val(&arguments))
            },
            grid,
        };
        // SAFETY: the caller's promise.
        self.submit(|call| unsafe { call.timeline.backend.launch(&launch, call.timeline.raw) })
    }

    /// Does the bookkeeping around a launch of a kernel or a graph.
    pub(super) fn submit(&mut self, launch: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        self.acquire(&self.state.faults.record, Access::Read, "stream")?;
        self.state.launches = self.state.launches.saturating_add(1);
        launch(self).inspect_err(|_| self.state.needs_recovery = true)
    }

    /// # Safety
    /// Both ranges stay valid until the stream has done it, and their memory has been declared.
    pub(crate) unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        if bytes == 0 {
            Ok(())
        } else {
            // SAFETY: the caller's promise.
            unsafe { self.timeline.backend.copy(to, from, bytes, self.timeline.raw) }
        }
    }

    /// A clean record for faults that only later launches are to see.
    pub(crate) fn report_aside(&mut self) -> Result<Report> {
        let record = self.scratch(Region::Aside, size_of::<Record>() as u64)?;
        // SAFETY: the scratch is that large, and zeros are a record with no flag.
        unsafe {
            self.timeline.backend.zero(record, size_of::<Record>(), self.timeline.raw)?;
            Ok(Report::new(record, 1))
        }
    }

    /// Where a kernel posts the result that [`Stream::receive`](super::Stream::receive) waits for.
    pub(crate) fn mailbox(&self) -> u64 {
        self.state.faults.mailbox()
    }
}
