//! Living beside cust and cudarc.
//!
//! cudarc's first stream waits for the whole context, which would spoil any capture in another test. So each test
//! of cudarc has a process of its own.

use crate::arguments::assert_refused;
use crate::common::*;
use cudarc::driver::{CudaContext, sys};
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::stream::{Stream, StreamFlags};
use std::sync::Arc;
use warpfold_tests::devices::{gpu, in_own_process};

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
fn page_locked_host_data_gpu() {
    let (gpu, _context, items) = (gpu(false), cust_context(), words(&mut rng(), 3_000_001));
    let locked = cust::memory::LockedBuffer::from_slice(&items).unwrap();
    for range in [0..items.len(), 3..2_000_000] {
        let expected = reference::arg(&items[range.clone()], MAX);
        assert_eq!(gpu.reduce_host(&locked[range], ArgMax), Ok(expected));
    }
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
    if !in_own_process() {
        return;
    }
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
    if !in_own_process() {
        return;
    }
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

#[test]
#[ignore = "needs a GPU"]
fn a_cust_buffer_is_freed_after_the_work_on_it_gpu() {
    let (gpu, _context) = (gpu(false), cust_context());
    let (ours, theirs) = (gpu.stream().unwrap(), Stream::new(StreamFlags::DEFAULT, None).unwrap());
    let mut total = gpu.zeros(1).unwrap();
    for from_pool in [false, true] {
        let items = vec![1_u32; 1 << 26];
        let x = match from_pool {
            // SAFETY: the stream is waited for before the buffer is used.
            true => unsafe { DeviceBuffer::from_slice_async(&items, &theirs) },
            false => DeviceBuffer::from_slice(&items),
        };
        let x = x.unwrap();
        theirs.synchronize().unwrap();
        (0..200).for_each(|_| ours.sum(&x, &mut total).unwrap());
        match from_pool {
            // `cuMemFree` waits for no stream when the memory is a pool's.
            true => drop(x),
            false => x.drop_async(&theirs).unwrap(),
        }
        theirs.synchronize().unwrap();
        assert_eq!(total.to_vec(), Ok(vec![1 << 26]));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cudarc_slices_in_a_capture_of_its_own_gpu() {
    if !in_own_process() {
        return;
    }
    let (gpu, context) = (gpu(false), CudaContext::new(0).unwrap());
    let theirs = context.new_stream().unwrap();
    let (x, mut out) =
        (theirs.clone_htod(&[1_u32, 2]).unwrap(), theirs.alloc_zeros::<u64>(1).unwrap());
    let ours = gpu.cudarc_stream(&theirs).unwrap();
    let (elsewhere, mut total) = (gpu.stream().unwrap(), gpu.zeros(1).unwrap());
    theirs.synchronize().unwrap();

    theirs.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    ours.sum(&x, &mut out).unwrap();
    assert_refused(elsewhere.sum(&x, &mut total), "input");
    // Another thread's graphs come and go, and its context stays unset.
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let (y, mut total) = (gpu.upload(&[1_u8]).unwrap(), gpu.zeros(1).unwrap());
            drop(gpu.stream().unwrap().capture(|stream| stream.sum(&y, &mut total)).unwrap());
            assert_eq!((x.view().len(), current_context()), (2, 0));
        });
    });
    let flags = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    theirs.end_capture(flags).unwrap().unwrap().launch().unwrap();
    assert_eq!(theirs.clone_dtoh(&out).unwrap(), [3]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_capture_that_has_failed_is_refused_gpu() {
    if !in_own_process() {
        return;
    }
    let (gpu, context) = (gpu(false), CudaContext::new(0).unwrap());
    let (theirs, x) = (context.new_stream().unwrap(), gpu.upload(&[1_u8]).unwrap());
    let (ours, mut total) = (gpu.cudarc_stream(&theirs).unwrap(), gpu.zeros(1).unwrap());
    theirs.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED).unwrap();
    assert!(theirs.synchronize().is_err());
    assert_refused(ours.sum(&x, &mut total), "stream");
    let flags = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    assert!(theirs.end_capture(flags).is_err());
}
