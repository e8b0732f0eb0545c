//! The public handle of a queue of work.

use super::call::State;
use super::faults::Faults;
use super::graph::Captured;
use super::{Call, Timeline};
use crate::backend::RawStream;
use crate::{Plain, Result};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, hint};

/// How long to poll for a result. After that, waiting on the stream adds little, and it notices a
/// kernel that has failed.
const POLLING_TIME: Duration = Duration::from_micros(100);

/// A queue of work on a device. Its methods return at once, and leave their results in device memory.
///
/// Clones are the same queue, and any thread may use one. A [`Buffer`](crate::Buffer) can go to any
/// stream at any time: work that would race with earlier work on it waits for that work on the device,
/// and its memory is freed only after its last use.
///
/// What a kernel finds wrong is reported by [`wait`](Self::wait). Dropping a stream neither waits nor
/// cancels anything, so such an error is then lost.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = Device::simulated();
/// let (x, mut total) = (gpu.upload(&[1_u8, 2, 3])?, gpu.zeros::<u64>(1)?);
/// let stream = gpu.stream()?;
/// stream.sum(&x, &mut total)?;
/// stream.wait()?;
/// assert_eq!(total.to_vec()?, [6]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream(pub(super) Arc<Queue>);

pub(super) struct Queue {
    pub timeline: Arc<Timeline>,
    pub state: Mutex<State>,
}

impl Stream {
    pub(crate) fn new(timeline: Timeline) -> Result<Self> {
        // The caller's stream may be busy or in a capture, so the record is set up on another.
        let aside = Timeline::create(&timeline.backend)?;
        let faults = Faults::new(&timeline.backend, aside.raw)?;
        Ok(Self::with_faults(timeline, Arc::new(faults)))
    }

    pub(super) fn with_faults(timeline: Timeline, faults: Arc<Faults>) -> Self {
        let state = State {
            faults,
            scratch: Default::default(),
            launches: 0,
            needs_recovery: false,
            capture: None,
        };
        Self(Arc::new(Queue { timeline: Arc::new(timeline), state: Mutex::new(state) }))
    }

    /// Waits for all queued work, and gives the first error that it ran into.
    ///
    /// After an error, the outputs of all work since the last wait hold unspecified values.
    pub fn wait(&self) -> Result<()> {
        self.wait_locked(&mut self.0.state.lock())
    }

    /// The `CUstream`, for queuing other libraries' work in order with this stream's.
    pub fn as_raw(&self) -> *mut std::ffi::c_void {
        std::ptr::with_exposed_provenance_mut(self.raw().0)
    }

    pub(crate) fn raw(&self) -> RawStream {
        self.0.timeline.raw
    }

    fn wait_locked(&self, state: &mut State) -> Result<()> {
        self.0.timeline.backend.synchronize(self.raw())?;
        self.note_idle(state);
        if std::mem::take(&mut state.needs_recovery) || state.faults.is_raised() {
            state.faults.recover(self.raw())?;
        }
        Ok(())
    }

    fn note_idle(&self, state: &mut State) {
        state.launches = 0;
        self.0.timeline.note_idle();
    }

    /// Locks the stream while `operation` queues its work.
    pub(crate) fn call<'a, R>(
        &self,
        operation: impl FnOnce(&mut Call<'_, 'a>) -> Result<R>,
    ) -> Result<R> {
        let mut state = self.0.state.lock();
        let mut call = self.begin(&mut state)?;
        let result = operation(&mut call);
        call.finish().and(result)
    }

    fn begin<'s, 'a>(&'s self, state: &'s mut State) -> Result<Call<'s, 'a>> {
        let timeline = &self.0.timeline;
        let captured = match timeline.backend.capture_id(timeline.raw)? {
            Some(id) => Some(Captured::of(timeline, state, id, false)?),
            None => None,
        };
        Ok(Call { timeline, state, captured, afterwards: Vec::new() })
    }

    /// Queues an operation, and waits for the value that it posts to the mailbox.
    ///
    /// # Safety
    /// Its last launch posts a `T` after all its reads, unless it reports a fault.
    pub(crate) unsafe fn receive<'a, T: Plain>(
        &self,
        operation: impl FnOnce(&mut Call<'_, 'a>) -> Result<()>,
    ) -> Result<T> {
        let queued = self.call(operation);
        let state = &mut *self.0.state.lock();
        if let Err(error) = queued {
            // Part of it may be running, on memory that is only borrowed.
            return self.wait_locked(state).and(Err(error));
        }
        let start = Instant::now();
        while !state.faults.is_raised() && start.elapsed() < POLLING_TIME {
            // SAFETY: the caller's promise.
            if let Some(result) = unsafe { state.faults.take() } {
                // A panic in one thread does not stop the others from posting, but it is flagged first.
                if state.faults.is_raised() {
                    self.wait_locked(state)?;
                }
                self.note_idle(state);
                return Ok(result);
            }
            hint::spin_loop();
        }
        self.0.timeline.backend.synchronize(self.raw())?;
        // SAFETY: the caller's promise.
        let result = unsafe { state.faults.take() };
        self.wait_locked(state)?;
        Ok(result.expect("a kernel ended with neither a result nor a fault"))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Stream").field(&self.as_raw()).finish()
    }
}
