//! Streams and graphs. Every function needs the context to be current.

use super::context::{Context, RELAXED_CAPTURE};
use super::driver::{self, call};
use super::raw;
use crate::Result;
use crate::backend::{Executable, Keepsake, RawStream};
use cust::sys::{CUgraph, CUgraphExec};
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

const NON_BLOCKING: u32 = 1;
const EVENT_WITHOUT_TIMING: u32 = 2;
const USER_OBJECT_NO_DESTRUCTOR_SYNC: u32 = 1;
const USER_OBJECT_MOVE: u32 = 1;

pub fn create() -> Result<RawStream> {
    let mut stream = ptr::null_mut();
    // SAFETY: only creates a stream.
    unsafe { call!(cuStreamCreate(&mut stream, NON_BLOCKING)) }?;
    Ok(RawStream(stream.expose_provenance()))
}

pub fn order(first: RawStream, then: RawStream) -> Result<()> {
    let mut event = ptr::null_mut();
    // SAFETY: the driver keeps a destroyed event until the waits on it are over.
    unsafe {
        call!(cuEventCreate(&mut event, EVENT_WITHOUT_TIMING))?;
        let ordered = call!(cuEventRecord(event, raw(first)))
            .and_then(|()| call!(cuStreamWaitEvent(raw(then), event, 0)));
        call!(cuEventDestroy_v2(event)).and(ordered)
    }
}

/// The id and the graph of the capture that the stream is in.
pub fn capture(stream: RawStream) -> Result<Option<(u64, CUgraph)>> {
    let (mut status, mut id, mut graph) = (0, 0, ptr::null_mut());
    if stream != RawStream::DEFAULT {
        // SAFETY: the last two outputs are optional.
        unsafe {
            call!(cuStreamGetCaptureInfo_v2(
                raw(stream),
                &mut status,
                &mut id,
                &mut graph,
                ptr::null_mut(),
                ptr::null_mut()
            ))
        }?;
    }
    Ok((status != 0).then_some((id, graph)))
}

pub fn keep_with_capture(stream: RawStream, keepsake: Keepsake) -> Result<()> {
    unsafe extern "C" fn release(keepsake: *mut c_void) {
        // SAFETY: it is the box from below, and the driver calls this once.
        let keepsake = unsafe { Box::from_raw(keepsake.cast::<Keepsake>()) };
        crate::queue::drop_later(*keepsake);
    }
    let Some((_, graph)) = capture(stream)? else { return Ok(()) };
    let (mut object, keepsake) = (ptr::null_mut(), Box::into_raw(Box::new(keepsake)).cast());
    // SAFETY: the graph takes over the object's one reference.
    unsafe {
        call!(cuUserObjectCreate(
            &mut object,
            keepsake,
            release,
            1,
            USER_OBJECT_NO_DESTRUCTOR_SYNC
        ))?;
        call!(cuGraphRetainUserObject(graph, object, 1, USER_OBJECT_MOVE))
    }
}

pub fn begin_capture(stream: RawStream) -> Result<()> {
    // SAFETY: only changes the stream's mode. Relaxed, it restricts no other stream or thread.
    unsafe { call!(cuStreamBeginCapture_v2(raw(stream), RELAXED_CAPTURE)) }
}

pub fn end_capture(context: &Arc<Context>, stream: RawStream) -> Result<Box<dyn Executable>> {
    let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the executable does not need the graph that it was made from.
    unsafe {
        call!(cuStreamEndCapture(raw(stream), &mut graph))?;
        let made = call!(cuGraphInstantiateWithFlags(&mut executable, graph, 0));
        call!(cuGraphDestroy(graph)).and(made)?;
    }
    Ok(Box::new(Instantiated { executable, context: context.clone() }))
}

struct Instantiated {
    executable: CUgraphExec,
    context: Arc<Context>,
}

// SAFETY: any thread may use an executable graph.
unsafe impl Send for Instantiated {}
// SAFETY: its only user launches it under the stream's lock.
unsafe impl Sync for Instantiated {}

impl Executable for Instantiated {
    fn launch(&self, stream: RawStream) -> Result<()> {
        // SAFETY: the graph keeps all its memory alive.
        self.context.enter(|| unsafe { call!(cuGraphLaunch(self.executable, raw(stream))) })
    }
}

impl Drop for Instantiated {
    fn drop(&mut self) {
        // SAFETY: the driver lets running launches finish first.
        let _ = self.context.enter(|| Ok(unsafe { driver::cuGraphExecDestroy(self.executable) }));
    }
}
