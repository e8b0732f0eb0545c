//! One reduction as the caller asked for it, whatever the shape of its input.

use crate::Plain;
use crate::ops::Reduction;
use crate::runtime::Call;
use warpfold_kernels::device::reduce::{Delivery, ReduceParams};
use warpfold_kernels::error::ErrorReporter;
use warpfold_kernels::io::Source;

/// A reduction, and where its results and errors go.
pub struct Request<R, Acc> {
    pub reduction: R,
    pub initial: Option<Acc>,
    /// The address of the results.
    pub output: u64,
    /// What is written there. Only flat inputs and matrices take anything but [`Delivery::Results`].
    pub delivery: Delivery,
    /// As in [`ReduceParams`].
    pub offset_bytes: u32,
    /// The offset of the first item. Only flat inputs take anything but 0.
    pub first_offset: u64,
    /// If set, a result that is empty or overflows raises this fallback flag, and is no error.
    pub raises: Option<ErrorReporter>,
    /// If set, the work is only done if this fallback flag has been raised.
    pub only_if: Option<ErrorReporter>,
    /// Whether the one segment is a counted input.
    pub counted: bool,
}

impl<R, Acc> Request<R, Acc> {
    pub fn new(reduction: R, initial: Option<Acc>, output: u64) -> Self {
        Self {
            reduction,
            initial,
            output,
            delivery: Delivery::Results,
            offset_bytes: 0,
            first_offset: 0,
            raises: None,
            only_if: None,
            counted: false,
        }
    }

    /// Asks for the accumulator in the host slot.
    pub fn to_host(call: &Call, reduction: R, first_offset: u64) -> Self {
        let request = Self::new(reduction, None, call.host_slot());
        Self { delivery: Delivery::ToHost, first_offset, ..request }
    }

    /// # Safety
    /// As for [`ReduceParams::new`].
    pub(super) unsafe fn params<S: Source, K: Plain>(
        self,
        call: &Call,
        source: S,
    ) -> ReduceParams<S, R, K>
    where
        R: Reduction<S::Item, K, Acc = Acc>,
    {
        let Self { reduction, initial, output, raises, only_if, counted, .. } = self;
        let reporter = if counted { call.reporter().counted() } else { call.reporter() };
        // SAFETY: the caller's promise.
        let mut params = unsafe {
            ReduceParams::new(source, reduction, initial, output, reporter, raises, only_if)
        };
        params.offset_bytes = self.offset_bytes;
        params
    }
}
