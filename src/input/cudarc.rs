//! cudarc's slices and streams.
//!
//! cudarc orders all work on a slice through the slice's own stream and events. So warpfold's stream
//! waits for that one before a launch, and that one waits for warpfold's after it. When they are the
//! same stream, nothing is added.

use super::view::{Guard, Lender, Readable};
use super::{Items, ItemsMut, Origin, View, ViewMut};
use crate::backend::RawStream;
use crate::{Device, Plain, Result, Stream};
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
};
use std::sync::Arc;

fn origin<'a, T>(
    address: u64,
    len: usize,
    stream: &CudaStream,
    reads: Option<&'a dyn Readable>,
) -> Origin<'a> {
    let stream = RawStream(stream.cu_stream().expose_provenance());
    Origin::Lent { address, bytes: len * size_of::<T>(), lender: Some(Lender { stream, reads }) }
}

macro_rules! readable {
    ($($slice:ty),+) => {$(
        impl<T: Plain> Readable for $slice {
            fn begin_read(&self) -> Guard<'_> {
                Box::new(self.device_ptr(DeviceSlice::stream(self)).1)
            }
        }

        impl<'a, T: Plain> Items<'a> for &'a $slice {
            type Input = T;

            fn view(self) -> View<'a, T> {
                let (stream, len) = (DeviceSlice::stream(self), DeviceSlice::len(self));
                // Nothing is read yet, so the guard has nothing to record.
                let (address, guard) = self.device_ptr(stream);
                std::mem::forget(guard);
                View::new(address, len, origin::<T>(address, len, stream, Some(self)))
            }
        }
    )+};
}

macro_rules! writable {
    ($($slice:ty),+) => {$(
        impl<'a, T: Plain> ItemsMut<'a, T> for &'a mut $slice {
            fn view_mut(self) -> ViewMut<'a, T> {
                let (stream, len) = (Arc::as_ptr(DeviceSlice::stream(self)), DeviceSlice::len(self));
                // SAFETY: the slice keeps its stream alive, on the heap, for as long as it is borrowed.
                let stream = unsafe { &*stream };
                let (address, guard) = self.device_ptr_mut(stream);
                let mut view = ViewMut::new(address, len, origin::<T>(address, len, stream, None));
                view.guard = Some(Box::new(guard));
                view
            }
        }
    )+};
}

readable!(CudaSlice<T>, CudaView<'_, T>);
writable!(CudaSlice<T>, CudaViewMut<'_, T>);

impl Device {
    /// Queues on a cudarc stream.
    pub fn cudarc_stream(&self, stream: &Arc<CudaStream>) -> Result<Stream> {
        self.borrow_stream(stream.cu_stream().cast(), stream.clone())
    }
}
