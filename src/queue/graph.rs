//! Recording queued work once, and replaying it.

use super::call::State;
use super::faults::Faults;
use super::scratch::Scratch;
use super::{Access, Allocation, Stream, Timeline};
use crate::Result;
use crate::backend::Executable;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// All the memory that the work in one graph uses.
pub struct Captured {
    /// Whether [`Stream::capture`] began it, whose graph outlives all borrows in safe code.
    #[cfg_attr(
        not(feature = "cuda"),
        expect(dead_code, reason = "only other libraries' memory is refused")
    )]
    pub by_warpfold: bool,
    pub scratch: Mutex<Scratch>,
    held: Mutex<HashMap<u64, (Arc<Allocation>, Access)>>,
    _faults: Arc<Faults>,
}

impl Captured {
    /// The memory of capture `id`, which the stream is in.
    pub fn of(
        timeline: &Timeline,
        state: &mut State,
        id: u64,
        by_warpfold: bool,
    ) -> Result<Arc<Self>> {
        let known = state.capture.as_ref().filter(|(latest, _)| *latest == id);
        if let Some(captured) = known.and_then(|(_, captured)| captured.upgrade()) {
            return Ok(captured);
        }
        let (scratch, held, _faults) = (Mutex::default(), Mutex::default(), state.faults.clone());
        let captured = Arc::new(Self { by_warpfold, scratch, held, _faults });
        if !by_warpfold {
            timeline.backend.keep_with_capture(timeline.raw, captured.clone())?;
        }
        state.capture = Some((id, Arc::downgrade(&captured)));
        Ok(captured)
    }

    pub fn hold(&self, allocation: &Arc<Allocation>, access: Access) {
        let mut held = self.held.lock();
        let (_, most) =
            held.entry(allocation.address).or_insert_with(|| (allocation.clone(), access));
        *most = access.max(*most);
    }
}

/// Work that was recorded by [`Stream::capture`], as a CUDA graph. It keeps its buffers alive.
pub struct Graph {
    executable: Box<dyn Executable>,
    captured: Arc<Captured>,
    stream: Stream,
}

impl Stream {
    /// Records what `work` queues on the stream that it is given, without running any of it.
    ///
    /// ```
    /// # use warpfold::prelude::*;
    /// # let gpu = Device::simulated();
    /// let (mut x, mut total) = (gpu.upload(&[1_u32; 4])?, gpu.zeros::<u64>(1)?);
    /// let stream = gpu.stream()?;
    /// let graph = stream.capture(|stream| stream.sum(&x, &mut total))?;
    ///
    /// x.copy_from(&[3; 4])?;
    /// graph.launch()?;
    /// stream.wait()?;
    /// assert_eq!(total.to_vec()?, [12]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn capture(&self, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        // A stream of its own leaves this one free for other threads meanwhile.
        let backend = &self.0.timeline.backend;
        let recorder =
            Stream::with_faults(Timeline::create(backend)?, self.0.state.lock().faults.clone());
        backend.begin_capture(recorder.raw())?;
        let id = backend.capture_id(recorder.raw())?.unwrap_or_default();
        let captured = Captured::of(&recorder.0.timeline, &mut recorder.0.state.lock(), id, true)?;
        let recorded = work(&recorder);
        let executable = backend.end_capture(recorder.raw());
        recorded?;
        Ok(Graph { executable: executable?, captured, stream: self.clone() })
    }
}

impl Graph {
    /// Queues the work on the stream that captured it, with whatever its buffers then hold.
    pub fn launch(&self) -> Result<()> {
        self.stream.call(|call| {
            for (allocation, access) in self.captured.held.lock().values() {
                call.acquire(allocation, *access, "graph")?;
            }
            call.submit(|call| self.executable.launch(call.timeline.raw))
        })
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Graph").field("stream", &self.stream).finish_non_exhaustive()
    }
}
