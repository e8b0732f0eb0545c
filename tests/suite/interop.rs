//! Living beside cust and cudarc.

use crate::arguments::assert_refused;
use crate::common::*;
use cudarc::driver::{CudaContext, sys};
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::stream::{Stream, StreamFlags};
use std::sync::Arc;
use warpfold_tests::devices::gpu;

fn current_context() -> usize {
    let mut context = std::ptr::null_mut();
    // SAFETY: a plain query.
    unsafe { cust::sys::cuCtxGetCurrent(&mut context) };
    context.addr()
}

fn cust_context() -> cust::context::Context {
    cust::init(cust::CudaFlags::empty()).unwrap();
    cust::context::Context::new(cust::device::Device::get_device(0).unwrap()).unwrap()
}

/// This one needs no GPU: without one, it checks the reason.
#[test]
fn a_missing_gpu_is_explained() {
    let error = Device::new(9999).unwrap_err();
    assert!(matches!(error, Error::NoDriver | Error::NoDevice { ordinal: 9999, .. }), "{error}");
}

#[test]
#[ignore = "needs a GPU"]
fn cust_buffers_and_streams_gpu() {
    let (gpu, _context) = (gpu(false), cust_context());
    let (x, mut out) = (
        DeviceBuffer::from_slice(&[5_i32, 9, 2, 9]).unwrap(),
        DeviceBuffer::<i64>::zeroed(2).unwrap(),
    );
    assert_eq!(gpu.arg_max(Items::slice(&x, 2..).unwrap()), Ok(pair(9, 1)));
    assert_eq!(gpu.sum(&DeviceBuffer::<u8>::from_slice(&[]).unwrap()), Ok(0));

    let theirs = Arc::new(Stream::new(StreamFlags::DEFAULT, None).unwrap());
    let ours = gpu.cust_stream(theirs.clone()).unwrap();
    ours.sum(x.rows(2).unwrap(), &mut out).unwrap();
    theirs.synchronize().unwrap();
    let mut sums = [0; 2];
    out.copy_to(&mut sums).unwrap();
    assert_eq!(sums, [14, 11]);
    assert_refused(ours.capture(|stream| stream.sum(x.rows(2)?, &mut out)), "output");
}

#[test]
#[ignore = "needs a GPU"]
fn the_callers_context_is_left_alone_gpu() {
    use cust::context::legacy::{Context, ContextFlags, CurrentContext};
    let work = || {
        let gpu = Device::new(0).unwrap();
        let (x, mut out) = (gpu.upload(&[1_u8, 2]).unwrap(), gpu.zeros(1).unwrap());
        gpu.stream().unwrap().capture(|stream| stream.sum(&x, &mut out)).unwrap().launch().unwrap();
        assert_eq!((gpu.sum(&x), out.to_vec()), (Ok(3), Ok(vec![3])));
    };
    let gpu = gpu(false);
    work();
    assert_eq!(current_context(), 0);

    let flags = ContextFlags::SCHED_YIELD;
    let _own =
        Context::create_and_push(flags, cust::device::Device::get_device(0).unwrap()).unwrap();
    let before = current_context();
    work();
    assert_eq!(current_context(), before);
    assert!(CurrentContext::get_flags().unwrap().contains(flags));
    assert_refused(gpu.sum(&DeviceBuffer::from_slice(&[1_u8]).unwrap()), "input");
    assert_refused(gpu.cust_stream(Stream::new(StreamFlags::DEFAULT, None).unwrap()), "stream");
}

#[test]
#[ignore = "needs a GPU"]
fn cudarc_slices_stay_in_order_on_any_stream_gpu() {
    let (gpu, context) = (gpu(false), CudaContext::new(0).unwrap());
    let theirs = context.new_stream().unwrap();
    let len = 1 << 24;
    let sources = [1_u32, 2].map(|value| theirs.clone_htod(&vec![value; len]).unwrap());
    let mut out = theirs.alloc_zeros::<u64>(1).unwrap();
    for ours in [gpu.cudarc_stream(&theirs).unwrap(), gpu.stream().unwrap()] {
        for (source, value) in sources.iter().zip(1..).cycle().take(10) {
            let x = theirs.clone_dtod(source).unwrap();
            ours.sum(&x, &mut out).unwrap();
            assert_eq!(gpu.sum(&x.slice(1..)), Ok(value * (len as u64 - 1)));
            drop(x);
            assert_eq!(theirs.clone_dtoh(&out).unwrap(), [value * len as u64]);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_capture_begun_by_another_library_gpu() {
    let (gpu, context) = (Device::new(0).unwrap(), CudaContext::new(0).unwrap());
    let theirs = context.new_stream().unwrap();
    let (mut x, mut out) = (gpu.upload(&vec![1_u32; 1 << 20]).unwrap(), gpu.zeros(1).unwrap());

    // The kernel is loaded and its scratch allocated within the capture, and the handle is dropped.
    theirs.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    gpu.cudarc_stream(&theirs).unwrap().sum(&x, &mut out).unwrap();
    let flags = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = theirs.end_capture(flags).unwrap().unwrap();

    for value in [1, 3] {
        x.copy_from(&vec![value; 1 << 20]).unwrap();
        graph.launch().unwrap();
        theirs.synchronize().unwrap();
        assert_eq!(out.to_vec().unwrap(), [u64::from(value) << 20]);
    }
}
